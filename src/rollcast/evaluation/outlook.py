"""What the latest forecast says of whole years and of events, from its joint paths."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.data.transforms import TRANSFORMS
from rollcast.evaluation.forecasts import QUANTILES
from rollcast.evaluation.predictive import Predictive
from rollcast.planning.plan import Plan

Rows = Iterator[dict[str, Any]]
TWO_FALLS = "falls twice in a row"
# By table, for a series that is modelled in logs and for one that is not.
GROWTH = {"annual": "growth of the average, %", "year_end": "growth to the last period, %"}
LEVEL = {"annual": "average level", "year_end": "level in the last period"}


class Year(NamedTuple):
    table: str  # annual, for the year's average; or year_end, as in Q4 over Q4
    year: int
    measure: str
    values: Floats  # one for each path


def calendar_years(levels: Floats, last: pd.Period, transform: str, year: int) -> Iterator[Year]:
    """Each year that `levels`, which are (period, path) and end at `last`, hold all that it needs.

    Growth is a plain per cent change, as statistical offices publish it.
    """
    years, grows = (
        pd.period_range(end=last, periods=len(levels)).year,
        TRANSFORMS[transform].takes_logs,
    )
    for number in range(years[0], years[-1] + 1):
        before, during = levels[years == number - 1], levels[years == number]
        if len(during) < year or (grows and len(before) < year):
            continue
        for table, part in [("annual", slice(None)), ("year_end", slice(-1, None))]:
            values = during[part].mean(axis=0)
            if grows:
                values = 100 * (values / before[part].mean(axis=0) - 1)
            if not np.isnan(values).any() and (table == "annual" or year > 1):
                yield Year(table, number, (GROWTH if grows else LEVEL)[table], values)


def outlook_rows(
    plan: Plan, variable: str, origin: str, draws: Predictive
) -> Iterator[tuple[str, dict[str, Any]]]:
    """The rows of the tables annual, year_end and events, each with its table's name."""
    if variable in plan.targets:
        now, levels = pd.Period(origin, plan.frequency), draws.levels.reshape(len(draws.levels), -1)
        transform, per_year = plan.transforms[variable], PER_YEAR[plan.frequency]
        for found in calendar_years(levels, now + plan.horizons, transform, per_year):
            if found.year >= (now + 1).year:
                yield found.table, {"year": found.year, "measure": found.measure} | _summary(found)
    if draws.size > 1:
        yield from (("events", row) for row in _chances(plan, variable, draws))


def _summary(year: Year) -> dict[str, float]:
    quantiles = np.quantile(year.values, list(QUANTILES.values()))
    if year.values.size == 1:  # a point forecast has no band
        quantiles[np.array(list(QUANTILES)) != "median"] = np.nan
    return dict(zip(QUANTILES, quantiles, strict=True)) | {"mean": float(year.values.mean())}


def _chances(plan: Plan, variable: str, draws: Predictive) -> Rows:
    """Of each event: at each horizon, and at least once by then."""
    happens = {}
    if variable in plan.targets and TRANSFORMS[plan.transforms[variable]].takes_logs:
        falls = np.diff(draws.levels[-plan.horizons - 2 :], axis=0) < 0  # from the origin itself
        happens[TWO_FALLS] = falls[1:] & falls[:-1]
    asked = plan.scoring.thresholds.get(variable, [])
    for ends in asked if isinstance(asked, list) else [{"above": asked}]:  # as older plans have it
        low, high = ends.get("above", -np.inf), ends.get("below", np.inf)
        happens[_range_name(low, high)] = (low < draws.value) & (draws.value < high)
    for event, cases in happens.items():
        by_then = np.logical_or.accumulate(cases).mean(axis=(1, 2))
        for step in np.flatnonzero(~np.isnan(draws.value[:, 0, 0].cumsum())):
            chances = {"at_horizon": cases[step].mean(), "by_horizon": by_then[step]}
            yield {"event": event, "horizon": step + 1, **chances}


def _range_name(low: float, high: float) -> str:
    if np.isinf(high):
        return f"above {low:g}"
    return f"below {high:g}" if np.isinf(low) else f"between {low:g} and {high:g}"
