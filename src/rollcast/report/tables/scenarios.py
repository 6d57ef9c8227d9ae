"""Tables of the forecasts under scenarios."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rollcast.errors import some
from rollcast.planning.plan import Plan
from rollcast.planning.units import label_of, unit_of
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.outlook import Outlook
from rollcast.report.tables import (
    Cell,
    Column,
    Row,
    Table,
    number,
    share,
    whole,
    without_empty_columns,
    words,
)
from rollcast.report.tables.forecasts import known_notes, mean_cell, some_periods
from rollcast.report.words import Name, Sentence, Text, listed, names, say

MOST_STATED = 8  # of a series' assumptions, in a sentence
NO_EXPERIMENT = (
    "A scenario shows what usually goes with the assumed values, not what they would cause."
)


def assumed(plan: Plan, scenario: str) -> Sentence:
    parts = []
    ordered = sorted(plan.scenarios[scenario], key=lambda one: (one.variable, one.period))
    for variable, each in groupby(ordered, lambda one: one.variable):
        values = some([f"{one.stated} in {one.period}" for one in each], MOST_STATED)
        parts.append(f"{label_of(plan, variable)} ({unit_of(plan, variable)}) is {values}")
    return say("{} assumes that {}", Name(scenario), listed(parts))


def scenario_notes(summary: Summary, shown: Mapping[str, str]) -> Iterator[Text]:
    """What each assumes, and how likely that is by the model that `shown` gives for it."""
    chances = {(check.scenario, check.model): check.tail_probability for check in summary.checks}
    for name in summary.scenarios:
        if model := shown.get(name):
            chance = _tail(chances[name, model]).text
            ending = say("{} gives anything as extreme a chance of {}", Name(model), chance)
        else:
            ending = say("it was refused or not supported, and has no forecast here")
        yield say("{}; {}.", assumed(summary.plan, name), ending)
    yield NO_EXPERIMENT


def scenario_rows(
    variable: Variable, outlook: Outlook, name: str, periods: Sequence[str], label: Text
) -> list[Row]:
    """The forecast under it, its difference from the plain one, and that difference's band."""
    points = {point.target: point for point in outlook.scenarios[name]}
    each, digits = [points.get(period) for period in periods], variable.digits
    difference, low, high = (
        [number(getattr(point, field, math.nan), digits, signed=True) for point in each]
        for field in ("difference", "difference_q05", "difference_q95")
    )
    means = [mean_cell(point, digits) for point in each]
    return [
        Row(label, means, style="main", is_flagged=bool(outlook.flag)),
        Row("less the plain forecast", difference, style="minor"),
        Row("its 90% band, from", low, style="minor"),
        Row("to", high, style="minor"),
    ]


def under_scenarios(summary: Summary, variable: Variable) -> Table | None:
    periods, rows, shown = some_periods(summary.periods), list[Row](), {}
    for name in summary.scenarios:
        if outlook := variable.taking(name):
            shown[name] = outlook.model
            label = say("{}, by {}", Name(name), Name(outlook.model))
            rows += scenario_rows(variable, outlook, name, periods, label)
    title, columns = f"{variable.label}: mean forecasts under scenarios", list(map(Column, periods))
    notes = [*scenario_notes(summary, shown), *known_notes(rows)]
    return Table(title, variable.unit, "Scenario", columns, rows, notes) if rows else None


def checks(summary: Summary) -> Table:
    """A row for each model that was tried. The others are named once."""
    rows, untried = [], dict[str, list[str]]()
    for check in summary.checks:
        if (check.scenario, check.model) in summary.plan.scenario_jobs:
            outcome = check.status.capitalize() + (f": {check.reason}" if check.reason else "")
            cells = [_tail(check.tail_probability), whole(check.effective_paths), words(outcome)]
            rows.append(Row(say("{}, by {}", Name(check.scenario), Name(check.model)), cells))
        else:
            untried.setdefault(check.model, []).append(check.scenario)
    by_scenarios: dict[tuple[str, ...], list[str]] = {}
    for model, scenarios in untried.items():
        by_scenarios.setdefault(tuple(scenarios), []).append(model)
    notes: list[Text] = [
        say("{} cannot take {}.", names(models, 12), names(scenarios, 12))
        for scenarios, models in by_scenarios.items()
    ]
    if notes:
        notes.append("Only a VAR that sees the assumed series can.")
    columns = [Column("Chance", "of anything as extreme"), Column("Effective paths")]
    columns.append(Column("Outcome", style="words"))
    title = "How likely each scenario is, and which models could take it"
    return without_empty_columns(Table(title, "", "Scenario", columns, rows, notes))


def _tail(chance: float) -> Cell:
    return share(chance)._replace(text="under 1%") if chance < 0.005 else share(chance)
