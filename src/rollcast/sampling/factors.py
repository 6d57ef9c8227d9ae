"""Factor stochastic volatility: error_t = loadings' factor_t + shock_t + noise_t.

Loadings are unrestricted, under a horseshoe for each factor, so the order of the series does not
matter. Only their products are identified, and only those are used. The noise has a small fixed
variance, a floor under each series' own.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.horseshoe import Horseshoe, new_horseshoe, update_horseshoe
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.linalg import draw_gaussian
from rollcast.sampling.metropolis import accept
from rollcast.sampling.volatility import (
    Volatility,
    level_evidence,
    update_volatility,
)


class Errors(NamedTuple):
    volatility: Volatility  # of each series' own shock, then of each factor
    floor: Floats  # (series,): the noise's variance
    weights: Floats  # (series, periods): the precision of shock plus noise
    loadings: Floats  # (factors, series)
    factors: Floats  # (factors, periods)
    common: Floats  # (series, periods): loadings' factors
    shrinkage: Horseshoe
    precision: Floats  # (factors, factors): scratch, like the rest
    score: Floats  # (factors,)
    sums: Floats  # (factors, factors + 1, periods)
    shocks: Floats  # (periods,)


def new_errors(volatility: Volatility, floor: Floats, rng: Generator) -> Errors:
    series, periods = volatility.free_levels, volatility.precision.shape[1]
    factors = volatility.level.size - series
    return Errors(
        volatility=volatility,
        floor=floor,
        weights=1 / (1 / volatility.precision[:series] + floor[:, None]),
        loadings=rng.normal(0, 0.3, (factors, series)),
        factors=np.zeros((factors, periods)),
        common=np.zeros((series, periods)),
        shrinkage=new_horseshoe(factors, series),
        precision=np.zeros((factors, factors)),
        score=np.zeros(factors),
        sums=np.zeros((factors, factors + 1, periods)),
        shocks=np.zeros(periods),
    )


@kernel
def update_errors(state: Errors, errors: Floats, rng: Generator) -> None:
    """One Gibbs sweep given the errors, (series, periods)."""
    factors, series = state.loadings.shape
    _draw_factors(state, errors, rng)
    for i in range(series):
        _draw_loadings(state, i, errors[i], rng)
        _update_own_variance(state, i, errors[i], rng)
    for j in range(factors):
        update_horseshoe(state.shrinkage, j, state.loadings[j], rng)
        update_volatility(state.volatility, series + j, state.factors[j], rng)
        if state.volatility.prior.stochastic:
            _rescale_factor(state, j, rng)


@step
def _draw_factors(state: Errors, errors: Floats, rng: Generator) -> None:
    (factors, series), periods = state.loadings.shape, errors.shape[1]
    weights, sums = state.weights, state.sums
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
    factors, weights, prior = state.factors, state.weights[i], state.shrinkage
    for j in range(len(factors)):
        state.score[j] = _weighted_product(weights, factors[j], errors)
        for k in range(j + 1):
            state.precision[j, k] = _weighted_product(weights, factors[j], factors[k])
        state.precision[j, j] += 1 / (prior.local[j, i] * prior.shared[j])
    draw_gaussian(state.precision, state.score, rng)
    for t in range(errors.size):
        state.common[i, t] = 0.0
    for j in range(len(factors)):
        loading = state.loadings[j, i] = state.score[j]
        for t in range(errors.size):
            state.common[i, t] += loading * factors[j, t]


@step
def _update_own_variance(state: Errors, i: int, errors: Floats, rng: Generator) -> None:
    """Part the shock from the noise, for as long as it takes to draw the shock's volatility."""
    floor, precision = state.floor[i], state.volatility.precision[i]
    for t in range(errors.size):
        state.shocks[t] = errors[t] - state.common[i, t]
    if floor > 0:
        for t in range(errors.size):
            share = 1 / (1 + floor * precision[t])
            spread = math.sqrt(share * floor)
            state.shocks[t] = share * state.shocks[t] + spread * rng.standard_normal()
    update_volatility(state.volatility, i, state.shocks, rng)
    for t in range(errors.size):
        state.weights[i, t] = precision[t] / (1 + floor * precision[t])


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
