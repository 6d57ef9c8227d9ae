"""Factor stochastic volatility: error_t = loadings' factor_t + shock_t + noise_t.

Loadings are unrestricted, under a horseshoe for each factor, so the order of the series does not
matter. Only their products are identified, and only those are used. The noise puts a floor under
each series' own variance.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.floors import Floors, update_floored_variance
from rollcast.sampling.horseshoe import Horseshoe, new_horseshoe, update_horseshoe
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.linalg import draw_gaussian
from rollcast.sampling.metropolis import accept
from rollcast.sampling.residuals import Residuals, integrate_factors, new_residuals
from rollcast.sampling.volatility import Volatility, level_evidence, update_volatility


class Errors(NamedTuple):
    volatility: Volatility  # of each series' own shock, then of each factor
    floors: Floors
    residuals: Residuals  # the errors, and the precision of shock plus noise
    loadings: Floats  # (factors, series)
    factors: Floats  # (factors, periods)
    shrinkage: Horseshoe
    precision: Floats  # (factors, factors): scratch, like the rest
    score: Floats  # (factors,)
    sums: Floats  # (factors, factors + 1, periods)
    shocks: Floats  # (periods,)


def new_errors(errors: Floats, volatility: Volatility, floors: Floors, rng: Generator) -> Errors:
    """From the errors at the start, (series, periods)."""
    series, periods = errors.shape
    factors = volatility.level.size - series
    loadings = rng.normal(0, 0.3, (factors, series))
    weights = 1 / (1 / volatility.precision[:series] + floors.variance[:, None])
    return Errors(
        volatility=volatility,
        floors=floors,
        residuals=new_residuals(errors.copy(), weights, loadings, volatility.precision[series:]),
        loadings=loadings,
        factors=np.zeros((factors, periods)),
        shrinkage=new_horseshoe(factors, series),
        precision=np.zeros((factors, factors)),
        score=np.zeros(factors),
        sums=np.zeros((factors, factors + 1, periods)),
        shocks=np.zeros(periods),
    )


@kernel
def update_errors(state: Errors, rng: Generator) -> None:
    """One Gibbs sweep given the residuals."""
    factors, series = state.loadings.shape
    errors, weights = state.residuals.values, state.residuals.weights
    _draw_factors(state, errors, rng)
    for i in range(series):
        _draw_loadings(state, i, errors[i], rng)
        update_floored_variance(state.floors, state.volatility, i, state.shocks, weights[i], rng)
    for j in range(factors):
        update_horseshoe(state.shrinkage, j, state.loadings[j], rng)
        update_volatility(state.volatility, series + j, state.factors[j], rng)
        if state.volatility.prior.stochastic:
            _rescale_factor(state, j, rng)
    integrate_factors(state.residuals)


@step
def _draw_factors(state: Errors, errors: Floats, rng: Generator) -> None:
    (factors, series), periods = state.loadings.shape, errors.shape[1]
    weights, sums = state.residuals.weights, state.sums
    # The sums over series come first, with time innermost, so that they vectorise.
    for j in range(factors):
        for t in range(periods):
            sums[j, factors, t] = 0.0
        for i in range(series):
            loading = state.loadings[j, i]
            for t in range(periods):
                sums[j, factors, t] += loading * weights[i, t] * errors[i, t]
        for k in range(j + 1):
            for t in range(periods):
                sums[j, k, t] = state.volatility.precision[series + j, t] if k == j else 0.0
            for i in range(series):
                product = state.loadings[j, i] * state.loadings[k, i]
                for t in range(periods):
                    sums[j, k, t] += product * weights[i, t]
    for t in range(periods):
        for j in range(factors):
            state.score[j] = sums[j, factors, t]
            for k in range(j + 1):
                state.precision[j, k] = sums[j, k, t]
        draw_gaussian(state.precision, state.score, rng)
        for j in range(factors):
            state.factors[j, t] = state.score[j]


@step
def _draw_loadings(state: Errors, i: int, errors: Floats, rng: Generator) -> None:
    """Leaves the series' own errors in `shocks`."""
    factors, weights, prior = state.factors, state.residuals.weights[i], state.shrinkage
    for j in range(len(factors)):
        state.score[j] = _weighted_product(weights, factors[j], errors)
        for k in range(j + 1):
            state.precision[j, k] = _weighted_product(weights, factors[j], factors[k])
        state.precision[j, j] += 1 / (prior.local[j, i] * prior.shared[j])
    draw_gaussian(state.precision, state.score, rng)
    for t in range(errors.size):
        state.shocks[t] = errors[t]
    for j in range(len(factors)):
        loading = state.loadings[j, i] = state.score[j]
        for t in range(errors.size):
            state.shocks[t] -= loading * factors[j, t]


@step
def _weighted_product(weights: Floats, left: Floats, right: Floats) -> float:
    product = 0.0
    for t in range(weights.size):
        product += weights[t] * left[t] * right[t]
    return product


@step
def _rescale_factor(state: Errors, j: int, rng: Generator) -> None:
    """Deep interweaving (Kastner, Fruehwirth-Schnatter and Lopes 2017), with no leading series.

    Scale moves between a factor and its loadings, and the errors' law stays as it is.
    """
    volatility, prior, series = state.volatility, state.shrinkage, state.loadings.shape[1]
    precision, score = level_evidence(volatility, series + j)
    shift = score / precision + rng.standard_normal() / math.sqrt(precision)
    squares = 0.0
    for i in range(series):
        squares += state.loadings[j, i] ** 2 / (prior.local[j, i] * prior.shared[j])
    if accept(0.5 * (series * shift - squares * math.expm1(shift)), rng):
        scale = math.exp(shift / 2)
        for i in range(series):
            state.loadings[j, i] *= scale
        for t in range(state.shocks.size):
            state.factors[j, t] /= scale
            volatility.log_variance[series + j, t] -= shift
            volatility.precision[series + j, t] *= scale**2
