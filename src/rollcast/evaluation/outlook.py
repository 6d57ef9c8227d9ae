"""What the latest forecast says of whole years and of events, from its joint paths."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rollcast.data.frequencies import PER_YEAR
from rollcast.data.transforms import TRANSFORMS
from rollcast.evaluation.forecasts import QUANTILES
from rollcast.evaluation.predictive import Predictive
from rollcast.planning.plan import Plan

Rows = Iterator[dict[str, Any]]


def annual_averages(plan: Plan, variable: str, origin: str, draws: Predictive) -> Rows:
    """For each year that the paths complete: growth of the average level, or that level."""
    if variable not in plan.targets:
        return
    levels, year = draws.levels.reshape(len(draws.levels), -1), PER_YEAR[plan.frequency]
    now, grows = pd.Period(origin, plan.frequency), TRANSFORMS[plan.transforms[variable]].takes_logs
    years = pd.period_range(end=now + plan.horizons, periods=len(levels)).year
    for number in range((now + 1).year, years[-1] + 1):
        before, during = levels[years == number - 1], levels[years == number]
        average = 100 * (during.mean(0) / before.mean(0) - 1) if grows else during.mean(0)
        if len(during) == year and not np.isnan(average).any():
            quantiles = np.quantile(average, list(QUANTILES.values()))
            if draws.size == 1:
                quantiles[np.array(list(QUANTILES)) != "median"] = np.nan
            measure = "growth of the average, %" if grows else "average level"
            yield {
                "year": number,
                "measure": measure,
                **dict(zip(QUANTILES, quantiles, strict=True)),
            }


def events(plan: Plan, variable: str, draws: Predictive) -> Rows:
    """The chance that each has happened by each horizon."""
    happens = {}
    if variable in plan.targets and TRANSFORMS[plan.transforms[variable]].takes_logs:
        falls = np.diff(draws.levels[-plan.horizons - 2 :], axis=0) < 0  # from the origin itself
        happens["falls twice in a row"] = falls[1:] & falls[:-1]
    if variable in plan.scoring.thresholds:
        threshold = plan.scoring.thresholds[variable]
        happens[f"above {threshold:g}"] = draws.value > threshold
    for event, cases in happens.items() if draws.size > 1 else []:
        by_then = np.logical_or.accumulate(cases).mean(axis=(1, 2))
        for step in np.flatnonzero(~np.isnan(draws.value[:, 0, 0].cumsum())):
            chances = {"at_horizon": cases[step].mean(), "by_horizon": by_then[step]}
            yield {"event": event, "horizon": step + 1, **chances}
