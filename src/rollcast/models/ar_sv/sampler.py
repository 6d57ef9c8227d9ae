"""The Gibbs sampler of `ar_sv`.

The intercept is c + w * walk_t, with a standard random walk from 0, so that w is one more
regression coefficient (Fruehwirth-Schnatter and Wagner 2010).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.ar_sv import ArSv
from rollcast.sampling.autoregression import draw_path
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.regression import (
    Regressions,
    new_regressions,
    predictor_cell,
    update_regressions,
)
from rollcast.sampling.tails import STUDENT, new_tails
from rollcast.sampling.volatility import (
    Volatility,
    VolatilityPrior,
    new_volatility,
    simulate_variances,
    update_volatility,
)

INTERCEPT, DRIFT, FIRST_LAG = range(3)  # columns of the regression
TRACED = ("sum_of_lags", "last_intercept", "last_log_variance", "persistence", "volatility_sd")


class State(NamedTuple):
    y: Floats  # (1, periods)
    recent: Floats  # (lags + horizons,): the last observations, then a simulated path
    walk: Floats  # (periods,)
    regression: Regressions
    volatility: Volatility
    scratch: Floats  # (2, the larger of periods and horizons)


def new_state(model: ArSv, y: Floats, periods_per_year: int, horizons: int) -> State:
    periods, lags = y.size - model.lags, np.arange(1, model.lags + 1)
    lagged = [y[model.lags - lag : -lag] for lag in lags]
    predictors = np.column_stack([np.ones(periods), np.zeros(periods), *lagged])
    variances = np.r_[1.0, model.drift**2 / periods_per_year, (model.coefficient_sd / lags) ** 2]
    a, b = model.persistence_prior
    tails = new_tails(model.tails, 1, periods, periods_per_year)
    return State(
        y=y[None, model.lags :].copy(),
        recent=np.r_[y[periods:], np.zeros(horizons)],
        walk=np.zeros(periods),
        regression=new_regressions(predictors, variances[None]),
        volatility=new_volatility(VolatilityPrior(persistence_a=a, persistence_b=b), tails, 1),
        scratch=np.zeros((2, max(periods, horizons))),
    )


@kernel
def run_chain(
    state: State, warmup: int, thin: int, paths: Floats, traces: Floats, rng: Generator
) -> None:
    """Fill `paths`, (draws, 4, horizons), with values, locations, scales and degrees of freedom."""
    regression, volatility = state.regression, state.volatility
    shocks = state.scratch[0, : state.y.size]
    for sweeps in range(1 - warmup, 1 + thin * len(paths)):
        _draw_walk(state, rng)
        update_regressions(regression, state.y, volatility.precision, rng)
        for t in range(shocks.size):
            shocks[t] = state.y[0, t] - regression.fit[0, t]
        update_volatility(volatility, 0, shocks, rng)
        if sweeps > 0 and sweeps % thin == 0:
            _simulate(state, paths[sweeps // thin - 1], rng)
            _trace(state, traces[sweeps // thin - 1])


@step
def _draw_walk(state: State, rng: Generator) -> None:
    regression, walk = state.regression, state.walk
    precision, score = state.scratch[0], state.scratch[1]
    loading = regression.coefficients[0, DRIFT]
    for t in range(walk.size):
        weight = state.volatility.precision[0, t] * loading
        precision[t] = weight * loading
        score[t] = weight * (state.y[0, t] - regression.fit[0, t] + loading * walk[t])
    draw_path(1.0, 1.0, precision, score, walk, rng)
    for t in range(walk.size):
        regression.gram.panels[predictor_cell(regression, t, DRIFT)] = walk[t]


@step
def _last_intercept(state: State) -> float:
    coefficients = state.regression.coefficients[0]
    return coefficients[INTERCEPT] + coefficients[DRIFT] * state.walk[-1]


@step
def _simulate(state: State, path: Floats, rng: Generator) -> None:
    coefficients, tails = state.regression.coefficients[0], state.volatility.tails
    horizons = path.shape[1]
    lags, intercept, dof = coefficients.size - FIRST_LAG, _last_intercept(state), tails.dof[0]
    ordinary, inflated = state.scratch[0, :horizons], state.scratch[1, :horizons]
    simulate_variances(state.volatility, 0, ordinary, inflated, rng)
    for ahead in range(horizons):
        intercept += coefficients[DRIFT] * rng.standard_normal()
        location = intercept
        for lag in range(lags):
            location += coefficients[FIRST_LAG + lag] * state.recent[lags + ahead - 1 - lag]
        value = location + math.sqrt(inflated[ahead]) * rng.standard_normal()
        variance = ordinary[ahead] * (1 - 2 / dof) if tails.kind == STUDENT else inflated[ahead]
        state.recent[lags + ahead] = path[0, ahead] = value
        path[1, ahead], path[2, ahead], path[3, ahead] = location, math.sqrt(variance), dof


@step
def _trace(state: State, traced: Floats) -> None:
    volatility = state.volatility
    traced[0] = state.regression.coefficients[0, FIRST_LAG:].sum()
    traced[1], traced[2] = _last_intercept(state), volatility.log_variance[0, -1]
    traced[3], traced[4] = volatility.persistence[0], volatility.shock_sd[0]
