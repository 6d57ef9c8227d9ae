"""The Gibbs sampler of `ar_sv`.

The intercept is c + w * walk_t, with a standard random walk from 0, so that w is one more
regression coefficient (Fruehwirth-Schnatter and Wagner 2010). The first `lags` values are taken as
given. One of them that is drawn has a standard normal prior about its guess.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.ar_sv import ArSv
from rollcast.models.driver import Arrays
from rollcast.models.latent import Latent, draw_latent, new_latent
from rollcast.models.scales import centre_and_unit, least_variance
from rollcast.models.window import Window
from rollcast.sampling.autoregression import draw_path
from rollcast.sampling.floors import Floors, new_floors, update_floored_variance
from rollcast.sampling.future import RECORDED, record_volatility
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.regression import (
    Regressions,
    draw_coefficients,
    new_regressions,
    predictor_cell,
)
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import (
    Volatility,
    VolatilityPrior,
    new_volatility,
)

INTERCEPT, DRIFT, FIRST_LAG = range(3)  # columns of the regression
PEG_FLOOR = 0.25  # the least sd of a pegged series' errors, as a share of its typical move


class State(NamedTuple):
    latent: Latent  # its series is the first `lags` values, and then y
    presample: Floats  # (lags,): the prior mean of those first values
    y: Floats  # (periods,)
    walk: Floats  # (periods,)
    regression: Regressions
    volatility: Volatility
    floors: Floors
    precision: Floats  # (periods,): of each error
    scratch: Floats  # (2, lags + periods)


def new_state(model: ArSv, latent: Latent, floor: float, periods_per_year: int) -> State:
    y = latent.series
    periods, lags = y.size - model.lags, np.arange(1, model.lags + 1)
    lagged = [y[model.lags - lag : -lag] for lag in lags]
    predictors = np.column_stack([np.ones(periods), np.zeros(periods), *lagged])
    variances = np.r_[1.0, model.drift**2 / periods_per_year, (model.coefficient_sd / lags) ** 2]
    a, b = model.persistence_prior
    tails = new_tails(model.tails, 1, periods, periods_per_year)
    return State(
        latent=latent,
        presample=y[: model.lags].copy(),
        y=y[model.lags :],
        walk=np.zeros(periods),
        regression=new_regressions(predictors, variances[None]),
        volatility=new_volatility(VolatilityPrior(persistence_a=a, persistence_b=b), tails, 1),
        floors=new_floors(np.array([floor]), np.array([floor])),
        precision=np.ones(periods),
        scratch=np.zeros((2, y.size)),
    )


class ArSampler:
    def __init__(self, model: ArSv, window: Window) -> None:
        self.centre, self.unit = map(float, centre_and_unit(window.known_y))
        self.column = window.data.columns.get_indexer(window.targets[:1])
        floor = least_variance((window.known_y - self.centre) / self.unit, PEG_FLOOR)
        latent = new_latent(window, self.centre, self.unit)
        self.state = new_state(model, latent, floor, window.periods_per_year)

    def constants(self) -> Arrays:
        return {
            "column": self.column,
            "centre": np.array(self.centre),
            "unit": np.array(self.unit),
            "floor": np.array(self.state.floors.variance[0]),
            "is_drawn": self.state.latent.is_drawn[self.state.y.size :],
        }

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        coefficients = np.empty((gaps.size, self.state.regression.coefficients.size))
        volatility = np.empty((gaps.size, 1, len(RECORDED)))
        recent = np.empty((gaps.size, self.state.presample.size))
        _sample(self.state, gaps, coefficients, volatility, recent, rng)
        return {
            "last_intercept": coefficients[:, INTERCEPT],
            "drift": coefficients[:, DRIFT],
            "slopes": coefficients[:, FIRST_LAG:],
            "volatility": volatility[:, 0],
            "recent": recent,
        }


@kernel
def _sample(
    state: State,
    gaps: Integers,
    coefficients: Floats,
    volatility: Floats,
    recent: Floats,
    rng: Generator,
) -> None:
    """The intercept that is recorded is the last period's."""
    for draw, gap in enumerate(gaps):
        for _ in range(gap):
            _sweep(state, rng)
        for j in range(coefficients.shape[1]):
            coefficients[draw, j] = state.regression.coefficients[0, j]
        coefficients[draw, INTERCEPT] += coefficients[draw, DRIFT] * state.walk[-1]
        record_volatility(state.volatility, volatility[draw])
        for j in range(recent.shape[1]):
            recent[draw, j] = state.latent.series[state.y.size + j]


@step
def _sweep(state: State, rng: Generator) -> None:
    regression, volatility, shocks = (
        state.regression,
        state.volatility,
        state.scratch[0, : state.y.size],
    )
    _draw_walk(state, rng)
    draw_coefficients(regression, 0, state.y, state.precision, rng)
    if state.latent.first.size:
        _draw_cells(state, rng)
    for t in range(shocks.size):
        shocks[t] = state.y[t] - regression.fit[0, t]
    update_floored_variance(state.floors, volatility, 0, shocks, state.precision, rng)


@step
def _draw_walk(state: State, rng: Generator) -> None:
    regression, walk = state.regression, state.walk
    precision, score = state.scratch[0], state.scratch[1]
    loading = regression.coefficients[0, DRIFT]
    for t in range(walk.size):
        weight = state.precision[t] * loading
        precision[t] = weight * loading
        score[t] = weight * (state.y[t] - regression.fit[0, t] + loading * walk[t])
    draw_path(1.0, 1.0, precision, score, walk, rng)
    for t in range(walk.size):
        regression.gram.panels[predictor_cell(regression, t, DRIFT)] = walk[t]


@step
def _draw_cells(state: State, rng: Generator) -> None:
    """Draw the gaps and shadow values, and put them into the regression."""
    regression, series, lags = state.regression, state.latent.series, state.presample.size
    errors, precision = state.scratch[0], state.scratch[1]
    for t in range(lags):
        errors[t], precision[t] = series[t] - state.presample[t], 1.0
    for t in range(state.y.size):
        errors[lags + t] = state.y[t] - regression.fit[0, t]
        precision[lags + t] = state.precision[t]
    draw_latent(state.latent, regression.coefficients[0, FIRST_LAG:], errors, precision, rng)
    for t in range(state.y.size):
        regression.fit[0, t] = state.y[t] - errors[lags + t]
        for j in range(lags):
            cell = predictor_cell(regression, t, FIRST_LAG + j)
            regression.gram.panels[cell] = series[lags + t - 1 - j]
