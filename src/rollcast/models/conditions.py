"""What is known or assumed of a series' future, as limits on weighted sums of its modelled values.

A growth rate over a year is the sum of four quarters', and a log level is the sum of all since the
origin. So a value or a range in almost any unit takes this form.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.levels import CUMULATIVE, extend_levels
from rollcast.data.transforms import TRANSFORMS
from rollcast.models.bounds import find_shadows
from rollcast.models.window import Window


class Condition(NamedTuple):
    """low <= sum of weights * the series' values from the first period ahead <= high."""

    series: str
    weights: tuple[float, ...]  # the last is 1
    low: float
    high: float


def on_cell(series: str, step: int, low: float, high: float) -> Condition:
    """In modelled units. The first period ahead is step 0."""
    return Condition(series, (*[0.0] * step, 1.0), low, high)


def on_quantity(
    window: Window, series: str, step: int, quantity: str, low: float, high: float
) -> Condition | None:
    """In the units of any transform. None if that is no weighted sum, or needs a missing level."""
    if quantity == window.as_published(series)[1]:
        return on_cell(series, step, low, high)
    # Earlier values to try: a usual path, that with each period raised, and with all lowered.
    values = window.data[series].dropna()
    usual, size = values.tail(3).median(), values.diff().abs().mean()
    moves = np.column_stack([np.zeros(step), np.eye(step), -np.ones(step)])
    weights, ends = [], []
    for end in (low, high):
        if np.isfinite(end):
            needed = _value_needed(window, series, usual + size * moves, quantity, end)
            weights.append((needed[0] - needed[1:-1]) / size)
            if not abs(needed[-1] - needed[0] - size * weights[-1].sum()) < 1e-6 * size:
                return None
            end = needed[0] + usual * weights[-1].sum()
        ends.append(float(end))
    if not np.allclose(weights[0], weights[-1], atol=1e-6):
        return None
    return Condition(series, (*weights[0].tolist(), 1.0), *ends)


def _value_needed(
    window: Window, series: str, earlier: Floats, quantity: str, wanted: float
) -> Floats:
    """For each path of `earlier` values, the next one that gives the quantity its wanted value."""
    (published, modelled), year = window.as_published(series), window.periods_per_year
    levels = extend_levels(published.to_numpy(float), earlier, modelled, year)
    wanted_by_path = np.full(earlier.shape[1], wanted)
    with np.errstate(all="ignore"):
        if quantity == CUMULATIVE:
            change = TRANSFORMS["growth" if TRANSFORMS[modelled].takes_logs else "diff"]
            level = change.undo(wanted_by_path, levels[: len(published)], year)
        else:
            level = TRANSFORMS[quantity].undo(wanted_by_path, levels, year)
        needed: Floats = TRANSFORMS[modelled].apply(np.vstack([levels, level]), year)[-1]
    return needed


def edge_conditions(window: Window, horizons: int) -> list[Condition]:
    """All that the ragged edge says. A value at a floor says only that its shadow is no higher."""
    if window.edge.empty:
        return []
    periods = pd.period_range(window.data.index[-1] + 1, periods=min(len(window.edge), horizons))
    edge = window.edge.reindex(index=periods, columns=window.data.columns).astype(float)
    levels = window.published.reindex(index=periods, columns=edge.columns).to_numpy(float)
    low, high = edge.to_numpy(copy=True), edge.to_numpy(copy=True)
    shadows = find_shadows(replace(window, data=pd.concat([window.data, edge])))
    for name, shadow in shadows.items():
        steps, column = shadow.rows - len(window.data), list(edge).index(name)
        low[steps[steps >= 0], column] = shadow.lower[steps >= 0]
        high[steps[steps >= 0], column] = shadow.upper[steps >= 0]
    found: list[Condition | None] = []
    for (step, column), level in np.ndenumerate(levels):
        name = edge.columns[column]
        if not np.isnan(low[step, column]):
            found.append(on_cell(name, step, low[step, column], high[step, column]))
        elif not np.isnan(level):  # it follows a missing one, so only a sum of changes is known
            found.append(on_quantity(window, name, step, "level", level, level))
    return [condition for condition in found if condition]
