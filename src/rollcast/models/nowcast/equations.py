"""The model's equations, one for each column of the grid, and their priors.

    factor      f_t = a VAR in f + shock
    indicator   x_t = c_t + its own lags + loadings on f_t and f_t-1 + shock
    quarterly   y_q = c_q + the quarter's indicators + lags of y + the y before it in q + shock

Every predictor is a weighted sum of earlier cells, so one table of terms describes them all.
"""

import math
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.models.mixed import quarterly_weights
from rollcast.models.nowcast import Nowcast
from rollcast.models.nowcast.grid import Layout
from rollcast.models.scales import PERSISTENT, winsorised

QUARTERLY_LAGS = 2
# Prior sds. Those of a lag are divided by its number.
MONTHLY_LAG_SD, QUARTERLY_LAG_SD, OTHER_LAG_SD = 0.5, 0.2, 0.1
LOADING_SD, LAGGED_LOADING_SD = 0.5, 0.25
CHANGE_IN_MEAN = np.array([1, 1, 1, -1, -1, -1]) / 3


class Predictor(NamedTuple):
    """The sum over k of weights[k] * cell[column, t - lag - k]. Its coefficient has mean 0."""

    column: int
    lag: int
    weights: Floats
    sd: float


class Equation(NamedTuple):
    predictors: list[Predictor]  # besides the intercept and its drift
    size: float  # of the errors of the series' own AR(1), which scales the priors
    step: int  # months between its periods
    is_persistent: bool = False  # if so, the equation is of its change
    bridge: tuple[Predictor, ...] = ()  # their `sd` is multiplied by one factor, which is learned


class Terms(NamedTuple):
    """Cells in the equations: a shock is the sum of slope * cell, less the intercept.

    An equation's first term is its own cell.
    """

    starts: Integers  # (columns + 1,): where each equation's terms begin
    column: Integers  # (terms,), like the next
    lag: Integers


def presample_months(lags: int) -> int:
    """Whole quarters before the first equation, enough for every lag in it."""
    return 3 * max(QUARTERLY_LAGS, math.ceil(lags / 3))


def new_equations(
    model: Nowcast, layout: Layout, observed: Floats, transforms: dict[str, str]
) -> list[Equation]:
    factors, indicators = range(layout.factors), range(layout.factors, layout.monthly)
    quarterly = range(layout.monthly, layout.names.size)
    equations = [_factor(model, layout, column) for column in factors]
    equations += [_indicator(model, layout, column, observed[column]) for column in indicators]
    aggregates = _aggregates(layout, observed, transforms)
    fits = {column: _autoregression(observed[column, 2::3]) for column in quarterly}
    for column in quarterly:
        size, is_persistent = fits[column]
        predictors = _quarterly_predictors(layout, column, size)
        if (name := layout.names[column]) in layout.names[: layout.monthly]:
            # Its own months give it exactly, however the study aggregates them.
            months = quarterly_weights(transforms.get(name, "level")).size
            own = layout.names.tolist().index(name)
            predictors += [_cell(own, lag, 1.0) for lag in range(months)]
        sd = model.bridge * size / math.sqrt(len(aggregates))
        bridge = tuple(one._replace(sd=sd) for one in aggregates)
        equations.append(Equation(predictors, size, 3, is_persistent, bridge))
    return equations


def _factor(model: Nowcast, layout: Layout, column: int) -> Equation:
    predictors = [
        _cell(other, lag, (MONTHLY_LAG_SD if other == column else OTHER_LAG_SD) / lag)
        for lag in range(1, model.lags + 1)
        for other in range(layout.factors)
    ]
    return Equation(predictors, size=1.0, step=1)


def _indicator(model: Nowcast, layout: Layout, column: int, values: Floats) -> Equation:
    size, is_persistent = _autoregression(values)
    predictors = [_cell(column, lag, MONTHLY_LAG_SD / lag) for lag in range(1, model.lags + 1)]
    for factor in range(layout.factors):
        predictors.append(_cell(factor, 0, LOADING_SD * size))
        predictors.append(_cell(factor, 1, LAGGED_LOADING_SD * size))
    return Equation(predictors, size, 1, is_persistent)


def _quarterly_predictors(layout: Layout, column: int, size: float) -> list[Predictor]:
    predictors = [
        _cell(other, 3 * lag, (QUARTERLY_LAG_SD if other == column else OTHER_LAG_SD * size) / lag)
        for lag in range(1, QUARTERLY_LAGS + 1)
        for other in range(layout.monthly, layout.names.size)
    ]
    return predictors + [_cell(one, 0, LOADING_SD * size) for one in range(layout.monthly, column)]


def _aggregates(layout: Layout, observed: Floats, transforms: dict[str, str]) -> list[Predictor]:
    """Each indicator's quarterly value, then its change for each that is not differenced.

    They are scaled to an sd of 1.
    """
    values, changes = [], []
    for column in range(layout.factors, layout.monthly):
        weights = quarterly_weights(transforms.get(layout.names[column], "level"))
        values.append(_standardised(column, weights, observed[column]))
        if weights.size == 3:
            changes.append(_standardised(column, CHANGE_IN_MEAN, observed[column]))
    return values + changes


def _standardised(column: int, weights: Floats, values: Floats) -> Predictor:
    sums = np.convolve(values, weights, "valid")
    sums = sums[~np.isnan(sums)]
    sd = winsorised(sums).std() if sums.size > 2 else 0.0
    # A series that is steady, or too patchy to tell, is scaled as if it were noise.
    return Predictor(column, 0, weights / (sd if sd > 1e-6 else np.linalg.norm(weights)), sd=1.0)


def _cell(column: int, lag: int, sd: float) -> Predictor:
    return Predictor(column, lag, np.ones(1), sd)


def _autoregression(values: Floats) -> tuple[float, bool]:
    """The sd of a standardised series' errors in an AR(1), and whether it is persistent."""
    clipped, is_out = values.copy(), ~np.isnan(values)
    clipped[is_out] = winsorised(values[is_out])
    has_pair = is_out[1:] & is_out[:-1]
    if has_pair.sum() < 4:
        return 1.0, False
    now, last = (part[has_pair] - part[has_pair].mean() for part in (clipped[1:], clipped[:-1]))
    slope = now @ last / max(float(last @ last), 1e-12)
    return max(float(np.std(now - slope * last)), 1e-3), bool(slope > PERSISTENT)
