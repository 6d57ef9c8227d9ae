"""One typed summary of a run, which every format is written from."""

import math
from dataclasses import dataclass
from functools import cached_property
from statistics import median

import pandas as pd

from rollcast.evaluation.comparisons import OVERALL
from rollcast.planning.plan import WHOLE, Plan
from rollcast.planning.units import label_of, unit_of
from rollcast.report.summary.flags import flag_sentences
from rollcast.report.summary.outlook import (
    Check,
    Outlook,
    Outlooks,
    current_outlooks,
    previous_outlooks,
    scenario_checks,
)
from rollcast.report.summary.record import Board, View, boards
from rollcast.report.summary.stored import ScoredRun
from rollcast.report.summary.verdict import Verdict, verdict
from rollcast.report.words import Digits, Sentence


@dataclass(frozen=True)
class Variable:
    """A target, or a quantity derived from one."""

    name: str
    label: str
    unit: str
    history: pd.Series  # by period, in the latest vintage
    seen: pd.Series  # as the current forecast had it
    outlooks: dict[str, Outlook]  # the current forecasts, by model; the best record first
    previous: dict[str, Outlook]  # from the origin before
    boards: dict[View, Board]
    verdicts: dict[View, Verdict]

    @property
    def title(self) -> str:
        return f"{self.label}, {self.unit}"

    @cached_property
    def lead(self) -> Outlook | None:
        """The forecast that is shown first: the best record among those that go furthest."""
        return max(self.outlooks.values(), key=lambda outlook: len(outlook.points), default=None)

    @cached_property
    def digits(self) -> Digits:
        """Enough to show a small part of the narrowest usual band."""
        firsts = [outlook.next_point for outlook in self.outlooks.values()]
        widths = [point.q95 - point.q05 for point in firsts if point.q95 > point.q05]
        spread = median(widths) if widths else self.history.diff().std()
        return Digits(spread if 0 < spread < math.inf else 1)

    def taking(self, scenario: str) -> Outlook | None:
        """The model with the best record that could take a scenario."""
        return next((one for one in self.outlooks.values() if scenario in one.scenarios), None)


@dataclass(frozen=True)
class Summary:
    run: ScoredRun
    variables: list[Variable]
    view: View  # the one that a reader starts in
    checks: list[Check]
    flags: list[Sentence]

    @property
    def plan(self) -> Plan:
        return self.run.plan

    @property
    def baseline(self) -> str:
        return self.plan.scoring.baselines[0]

    @cached_property
    def periods(self) -> list[str]:
        """Those that the current forecast is of."""
        first = pd.Period(self.plan.origins[-1], self.plan.frequency) + 1
        return [str(first + step) for step in range(self.plan.horizons)]

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys(check.scenario for check in self.checks))


def summarise(run: ScoredRun) -> Summary:
    plan, view = run.plan, View(WHOLE, OVERALL, run.month)
    current, previous = current_outlooks(run), previous_outlooks(run)
    variables, now = [], plan.current_fits[0]
    for name, by_view in boards(run).items():
        models = list(dict.fromkeys([*by_view[view].ranking, *plan.models, *plan.scoring.pools]))
        variable = Variable(
            name=name,
            label=label_of(plan, name),
            unit=unit_of(plan, name),
            history=run.outcomes.history(name),
            seen=run.seen_at(name, now.origin, now.as_of),
            outlooks=_of_variable(current, name, models),
            previous=_of_variable(previous, name, models),
            boards=by_view,
            verdicts={each: verdict(plan, board) for each, board in by_view.items()},
        )
        variables.append(variable)
    flags = flag_sentences(run.tables["convergence"])
    return Summary(run, variables, view, scenario_checks(run), flags)


def _of_variable(outlooks: Outlooks, name: str, models: list[str]) -> dict[str, Outlook]:
    return {model: outlooks[name, model] for model in models if (name, model) in outlooks}
