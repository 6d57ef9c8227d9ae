"""A forecast round as a committee sees it: one forecast a variable, beside the last round's."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from rollcast.errors import InputError
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.outlook import Outlook
from rollcast.report.summary.stored import records
from rollcast.report.words import Name, Sentence, listed, say


class Cause(NamedTuple):
    """A part of the change in a mean forecast."""

    target: str  # a period or a year
    cause: str
    series: str
    change: float
    old: float
    new: float
    within_noise: bool
    unit: str


class Earlier(NamedTuple):
    """A variable in the previous round."""

    seen: pd.Series  # the data as it stood then
    outlook: Outlook
    causes: list[Cause]

    def value(self, period: str) -> float:
        """What that round had for a period: its forecast, or else its data."""
        if point := self.outlook.at(period):
            return point.mean
        return float(self.seen.get(period, float("nan")))


class Entry(NamedTuple):
    variable: Variable
    outlook: Outlook
    earlier: Earlier | None


@dataclass(frozen=True)
class Round:
    summary: Summary
    previous: Summary | None
    entries: list[Entry]
    model: str | None  # if one was asked for
    notes: list[Sentence]

    @property
    def only_model(self) -> str | None:
        """That of every variable, if they have the same."""
        first, *others = {entry.outlook.model for entry in self.entries}
        return None if others else first

    def under(self, scenario: str, entry: Entry) -> Outlook | None:
        """The forecast that shows a scenario: the entry's own model's, if it could take it."""
        if scenario in entry.outlook.scenarios:
            return entry.outlook
        return None if self.model else entry.variable.taking(scenario)


def forecast_round(
    summary: Summary,
    model: str | None = None,
    previous: Summary | None = None,
    *,
    revisions: pd.DataFrame | None = None,
) -> Round:
    """Without a `model`, each variable has the one with the best record."""
    plan = summary.plan
    if previous and previous.plan.frequency != plan.frequency:
        raise InputError("the two runs have different frequencies, so they cannot be compared.")
    causes = {} if revisions is None else records(revisions, Cause, ["variable", "model"])
    before = {variable.name: variable for variable in previous.variables} if previous else {}
    entries, absent, unmatched = [], [], []
    for variable in summary.variables:
        if not (outlook := variable.outlooks.get(model) if model else variable.lead):
            absent.append(variable.label)
            continue
        old, earlier = before.get(variable.name), None
        if previous and old and outlook.model in old.outlooks and _is_alike(summary, previous, old):
            own = causes.get((variable.name, outlook.model), [])
            earlier = Earlier(old.seen, old.outlooks[outlook.model], own)
        elif previous:
            unmatched.append(say("{} by {}", variable.label, Name(outlook.model)))
        entries.append(Entry(variable, outlook, earlier))
    if not entries:
        raise InputError(f"{model or 'every model'} lacks a forecast from {plan.origins[-1]}.")
    notes = [say("Left out, for lack of a forecast: {}.", listed(absent))] if absent else []
    if unmatched:
        notes.append(say("The previous round has no forecast to match {}.", listed(unmatched)))
    return Round(summary, previous, entries, model, notes)


def _is_alike(summary: Summary, previous: Summary, variable: Variable) -> bool:
    """Whether a name means the same in both runs."""
    now, then = (
        (each.run.outcomes.sources[variable.name], each.plan.variables[variable.name])
        for each in (summary, previous)
    )
    return now == then
