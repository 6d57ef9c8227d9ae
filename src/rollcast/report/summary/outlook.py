"""What each model forecasts from one origin."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from rollcast.report.summary.flags import flagged_at
from rollcast.report.summary.stored import ScoredRun, records
from rollcast.report.words import dated

BY = ["variable", "model"]


class Point(NamedTuple):
    """The forecast of one period. A point forecast has only its mean."""

    target: str
    horizon: int
    mean: float
    q05: float
    q25: float
    median: float
    q75: float
    q95: float
    known: bool  # already published, so no forecast
    # From the plain forecast, under a scenario.
    difference: float
    difference_q05: float
    difference_q95: float


class Year(NamedTuple):
    year: int
    measure: str
    mean: float
    median: float
    q05: float
    q95: float


class Chance(NamedTuple):
    event: str
    horizon: int
    at_horizon: float
    by_horizon: float


class Check(NamedTuple):
    """Whether a model could take a scenario."""

    scenario: str
    model: str
    status: str
    reason: str
    effective_paths: float
    tail_probability: float


@dataclass(frozen=True)
class Outlook:
    model: str
    origin: str
    as_of: int
    points: list[Point]
    flag: str = ""  # why it is not to be relied on
    averages: list[Year] = field(default_factory=list)
    year_ends: list[Year] = field(default_factory=list)  # a gap can leave one without an average
    chances: list[Chance] = field(default_factory=list)
    scenarios: dict[str, list[Point]] = field(default_factory=dict)

    @property
    def when(self) -> str:
        return dated(self.origin, self.as_of) if self.as_of else f"from {self.origin}"

    def at(self, period: str) -> Point | None:
        return next((point for point in self.points if point.target == period), None)

    def mean_at(self, period: str) -> float:
        point = self.at(period)
        return point.mean if point else math.nan

    @property
    def next_point(self) -> Point:
        """The first that is not published yet."""
        return next((point for point in self.points if not point.known), self.points[0])


Outlooks = dict[tuple[str, str], Outlook]  # by variable and model


def current_outlooks(run: ScoredRun) -> Outlooks:
    origin, as_of = run.plan.origins[-1], run.plan.current_fits[0].as_of
    flags = flagged_at(run, origin, as_of)
    averages, year_ends = (_years(_newest(run.table(name))) for name in ("annual", "year_end"))
    chances = records(_newest(run.table("events")), Chance, BY)
    scenarios: dict[tuple[str, str], dict[str, list[Point]]] = {}
    for (variable, model, name), points in _points(run.table("scenarios"), "scenario").items():
        scenarios.setdefault((variable, model), {})[name] = points
    return {
        (variable, model): Outlook(
            model,
            origin,
            as_of,
            points,
            flags.get((model, variable), ""),
            averages.get((variable, model), []),
            year_ends.get((variable, model), []),
            chances.get((variable, model), []),
            scenarios.get((variable, model), {}),
        )
        for (variable, model), points in _points(run.table("current")).items()
    }


def past_outlooks(run: ScoredRun, origin: str, as_of: int) -> Outlooks:
    rows, flags = run.table("forecasts"), flagged_at(run, origin, as_of)
    rows = rows[(rows["origin"] == origin) & (rows["as_of"] == as_of)]
    return {
        (variable, model): Outlook(model, origin, as_of, points, flags.get((model, variable), ""))
        for (variable, model), points in _points(rows).items()
    }


def previous_outlooks(run: ScoredRun) -> Outlooks:
    """The backtest's last forecasts before the current ones."""
    rounds = sorted({(fit.origin, fit.as_of) for fit in run.plan.fits})
    return past_outlooks(run, *rounds[-2]) if len(rounds) > 1 else {}


def scenario_checks(run: ScoredRun) -> list[Check]:
    by_scenario = records(run.table("scenario_checks"), Check, ["scenario"])
    return [check for checks in by_scenario.values() for check in checks]


def _newest(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["as_of"] == table["as_of"].max()]


def _points(table: pd.DataFrame, *also_by: str) -> dict[tuple[str, ...], list[Point]]:
    known = table["known"].eq(True) if "known" in table else False
    return records(table.assign(known=known), Point, [*BY, *also_by])


def _years(table: pd.DataFrame) -> dict[tuple[str, str], list[Year]]:
    if "median" in table and "mean" not in table:  # an older run's
        table = table.assign(mean=table["median"])
    return records(table, Year, BY)
