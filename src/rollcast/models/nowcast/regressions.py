"""The equations' parameters, given a complete grid.

Each is then a regression with stochastic volatility. As in `ar_sv`, its intercept is c + w * walk_t
with a standard random walk, so that w is one more coefficient.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.nowcast import Nowcast
from rollcast.models.nowcast.equations import Equation, Terms
from rollcast.models.nowcast.smoother import Smoother
from rollcast.models.scales import least_variance, winsorised
from rollcast.sampling.autoregression import draw_path
from rollcast.sampling.floors import Floors, new_floors, update_floored_variance
from rollcast.sampling.jit import index, step
from rollcast.sampling.regression import (
    Regressions,
    draw_coefficients,
    new_regressions,
    predictor_cell,
)
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import Volatility, VolatilityPrior, new_volatility

# Columns of a regression: these two, any bridge, then the other predictors.
INTERCEPT, DRIFT, FIRST_PREDICTOR = range(3)
LEFT_SIDE = -1  # in place of a predictor's number, for a term of the dependent variable
# Floors on a shock's sd, as shares of its equation's `size`. An indicator's stops a factor from
# becoming a copy of it. A pegged series has at least PEG_FLOOR of its typical move.
INDICATOR_FLOOR, QUARTERLY_FLOOR, PEG_FLOOR = 0.2, 0.01, 0.25
BRIDGE_DOF = 10  # the factor on a bridge's stated variance is dof / chi^2(dof)
YEARLY_VOLATILITY_SCALE = 0.6  # of the prior on the sd of a log variance's change


class Roles(NamedTuple):
    """What each of the terms is part of."""

    predictor: Integers  # (terms,), like the next
    weight: Floats


class Block(NamedTuple):
    """Equations of one kind: the factors', the indicators' or the quarterly series'."""

    first_column: int
    months: Integers  # (periods,): of the grid
    regression: Regressions
    bridge_variance: Floats  # (equations, bridge predictors): as stated
    walks: Floats  # (equations, periods), like the next two
    shocks: Floats
    precision: Floats
    volatility: Volatility
    floors: Floors
    scratch: Floats  # (3, periods)


def new_terms(equations: list[Equation]) -> tuple[Terms, Roles]:
    """An equation's terms are in the order of their predictors."""
    starts, rows = [0], []
    for own, equation in enumerate(equations):
        rows.append((own, 0, LEFT_SIDE, 1.0))
        if equation.is_persistent:
            rows.append((own, equation.step, LEFT_SIDE, -1.0))
        for number, one in enumerate([*equation.bridge, *equation.predictors], FIRST_PREDICTOR):
            rows += [(one.column, one.lag + k, number, w) for k, w in enumerate(one.weights)]
        starts.append(len(rows))
    column, lag, predictor, weight = map(np.array, zip(*rows, strict=True))
    return Terms(np.array(starts), column, lag), Roles(predictor, weight)


def new_block(
    model: Nowcast, equations: list[Equation], columns: range, months: Integers, observed: Floats
) -> Block:
    """A factor has no observed value, and so no intercept, no floor, and a fixed scale."""
    own, values = equations[columns.start : columns.stop], observed[columns][:, months]
    is_factors, year = bool(np.isnan(values).all()), 12 // int(months[1] - months[0])
    sizes = np.array([equation.size for equation in own])
    widest = max((len(one.bridge) + len(one.predictors) for one in own), default=0)
    sds = np.zeros((len(own), FIRST_PREDICTOR + widest))  # a coefficient with none stays at zero
    for row, equation in zip(sds, own, strict=True):
        stated = [one.sd for one in [*equation.bridge, *equation.predictors]]
        row[FIRST_PREDICTOR : FIRST_PREDICTOR + len(stated)] = stated
    floor = np.zeros(len(own))
    if not is_factors:
        sds[:, INTERCEPT], sds[:, DRIFT] = sizes, model.drift * sizes / np.sqrt(year)
        pegged = [least_variance(y[~np.isnan(y)], PEG_FLOOR) for y in values]
        floor = np.maximum(
            pegged, (sizes * (QUARTERLY_FLOOR if year == 4 else INDICATOR_FLOOR)) ** 2
        )
    bridged = len(own[0].bridge) if own else 0
    prior = VolatilityPrior(
        persistence_a=20.0, shock_scale=float(YEARLY_VOLATILITY_SCALE / np.sqrt(year))
    )
    tails = new_tails(model.tails, len(own), months.size, year)
    volatility = new_volatility(prior, tails, free_levels=0 if is_factors else len(own))
    volatility.level[:] = np.log(sizes**2) if is_factors else np.log(sizes**2 / 2)
    volatility.log_variance[:] = volatility.level[:, None]
    volatility.persistence[:], volatility.shock_sd[:] = 0.95, prior.shock_scale / 2
    return Block(
        first_column=columns.start,
        months=months,
        regression=new_regressions(np.ones((months.size, sds.shape[1])), sds**2),
        bridge_variance=sds[:, FIRST_PREDICTOR : FIRST_PREDICTOR + bridged] ** 2,
        walks=np.zeros(values.shape),
        shocks=np.zeros(values.shape),
        precision=np.ones(values.shape) / sizes[:, None] ** 2,
        volatility=volatility,
        floors=new_floors(floor, floor),
        scratch=np.zeros((3, months.size)),
    )


def mark_outliers(block: Block, values: Floats) -> None:
    """They start out as such, or the first draws would bend everything else to fit them."""
    for row in range(len(block.walks)):
        own = values[block.first_column + row, block.months]
        inflation = 1 + (own - winsorised(own)) ** 2 * block.precision[row]
        block.precision[row] /= inflation
        block.volatility.precision[row] = block.precision[row]
        if block.volatility.tails.kind:
            block.volatility.tails.inflation[row] = inflation


@step
def update_means(
    block: Block, roles: Roles, grid: Smoother, walks_too: bool, rng: Generator
) -> None:
    """Draw the coefficients, and hand them to the smoother."""
    regression, months, y = block.regression, block.months, block.scratch[0, : block.months.size]
    for row, coefficients in enumerate(regression.coefficients):
        column, walk, shocks = block.first_column + row, block.walks[row], block.shocks[row]
        _lay_out(block, roles, grid, row)
        draw_coefficients(regression, row, y, block.precision[row], rng)
        for t in range(y.size):
            shocks[t] = y[t] - regression.fit[row, t]
        if walks_too and regression.prior_variance[row, DRIFT] > 0:
            _draw_walk(block, row, rng)
        if block.bridge_variance.shape[1]:
            _shrink_bridge(block, row, rng)
        for t in range(y.size):
            intercept = coefficients[INTERCEPT] + coefficients[DRIFT] * walk[t]
            grid.intercepts[column, months[t]] = intercept
        for n in range(grid.terms.starts[column], grid.terms.starts[column + 1]):
            number = roles.predictor[n]
            grid.slopes[n] = roles.weight[n] * (1 if number == LEFT_SIDE else -coefficients[number])


@step
def update_variances(block: Block, grid: Smoother, rng: Generator) -> None:
    """Draw the volatilities of the shocks that `update_means` left, and hand them on too."""
    for row, precision in enumerate(block.precision):
        shocks = block.shocks[row]
        update_floored_variance(block.floors, block.volatility, row, shocks, precision, rng)
        for t in range(precision.size):
            grid.precisions[block.first_column + row, block.months[t]] = precision[t]


@step
def _lay_out(block: Block, roles: Roles, grid: Smoother, row: int) -> None:
    """Put an equation's predictors in the regression, and its left side in the first scratch row.

    Columns that it does not use keep another equation's, which its zero coefficients ignore.
    """
    regression, terms, months = block.regression, grid.terms, block.months
    panels, column, sums = regression.gram.panels, block.first_column + row, block.scratch[1]
    periods, stride, end = months.size, months[1] - months[0], terms.starts[column + 1]
    for t in range(periods):
        panels[predictor_cell(regression, t, DRIFT)] = block.walks[row, t]
        sums[t] = 0.0
    for n in range(terms.starts[column], end):
        number, weight = roles.predictor[n], roles.weight[n]
        cells = grid.values[terms.column[n]][months[0] - terms.lag[n] :]
        for t in range(periods):
            sums[t] += weight * cells[index(stride * t)]
        if n + 1 < end and roles.predictor[n + 1] == number:
            continue
        for t in range(periods):
            if number == LEFT_SIDE:
                block.scratch[0, t] = sums[t]
            else:
                panels[predictor_cell(regression, t, number)] = sums[t]
            sums[t] = 0.0


@step
def _draw_walk(block: Block, row: int, rng: Generator) -> None:
    walk, shocks = block.walks[row], block.shocks[row]
    precision, score = block.scratch[1], block.scratch[2]
    loading = block.regression.coefficients[row, DRIFT]
    for t in range(walk.size):
        shocks[t] += loading * walk[t]
        weight = block.precision[row, t] * loading
        precision[t], score[t] = weight * loading, weight * shocks[t]
    draw_path(1.0, 1.0, precision, score, walk, rng)
    for t in range(walk.size):
        shocks[t] -= loading * walk[t]


@step
def _shrink_bridge(block: Block, row: int, rng: Generator) -> None:
    stated, regression = block.bridge_variance[row], block.regression
    squares = float(BRIDGE_DOF)
    for j in range(stated.size):
        squares += regression.coefficients[row, FIRST_PREDICTOR + j] ** 2 / stated[j]
    factor = squares / (2 * rng.standard_gamma((BRIDGE_DOF + stated.size) / 2))
    for j in range(stated.size):
        regression.prior_variance[row, FIRST_PREDICTOR + j] = factor * stated[j]
