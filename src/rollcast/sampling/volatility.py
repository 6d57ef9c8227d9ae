"""The variances of several independent series of shocks.

shock_t = exp(h_t / 2) sqrt(inflation_t) N(0, 1), where h is constant or a stationary AR(1), and
`tails` draws the inflation. The AR(1) is sampled as in Kastner and Fruehwirth-Schnatter (2014).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.autoregression import draw_path
from rollcast.sampling.elementary import WIDTH, exp, log
from rollcast.sampling.jit import index, step
from rollcast.sampling.lanes import load, store
from rollcast.sampling.metropolis import accept
from rollcast.sampling.mixture import Mixture, draw_components, log_chi_square
from rollcast.sampling.tails import Tails, update_tails

# Added to a squared shock before its logarithm. Shocks are in units of their series' sd, so this
# matters only where one is exactly zero, as when a policy rate stays put.
LOG_GUARD = 1e-8


class VolatilityPrior(NamedTuple):
    stochastic: bool = True
    level_sd: float = 10.0  # level ~ N(0, level_sd^2)
    persistence_a: float = 5.0  # (persistence + 1) / 2 ~ Beta(a, b)
    persistence_b: float = 1.5
    shock_scale: float = 1.0  # the sd of h's shocks is |N(0, shock_scale^2)|
    # A constant variance is dof * scale / chi^2(dof). As in BART, 90% of this lies below 1.
    constant_dof: float = 3.0
    constant_scale: float = 0.1948
    random_walk: bool = False  # whether h starts a step from the level, with persistence 1


class Volatility(NamedTuple):
    prior: VolatilityPrior
    tails: Tails
    free_levels: int  # series from this one on have their level fixed at 0
    level: Floats  # (series,)
    persistence: Floats  # (series,)
    shock_sd: Floats  # (series,)
    log_variance: Floats  # (series, periods): h
    precision: Floats  # (series, periods): of each shock, inflation included
    mixture: Mixture
    scratch: Floats  # (4, periods + WIDTH)


def new_volatility(prior: VolatilityPrior, tails: Tails, free_levels: int) -> Volatility:
    series, periods = tails.inflation.shape
    return Volatility(
        prior=prior,
        tails=tails,
        free_levels=free_levels,
        level=np.zeros(series),
        persistence=np.full(series, 1.0 if prior.random_walk else 0.8 * prior.stochastic),
        shock_sd=np.full(series, 0.3 * prior.stochastic),
        log_variance=np.zeros((series, periods)),
        precision=np.ones((series, periods)),
        mixture=log_chi_square(),
        scratch=np.zeros((4, periods + WIDTH)),
    )


@step
def update_volatility(state: Volatility, row: int, shocks: Floats, rng: Generator) -> None:
    """One Gibbs sweep for one series."""
    h = state.log_variance[row]
    if state.prior.stochastic:
        _draw_log_variances(state, row, shocks, rng)
        _redraw_level_and_scale(state, row, rng)
        if not state.prior.random_walk:
            _draw_parameters(state, row, rng)
    elif row < state.free_levels:
        _draw_constant(state, row, shocks, rng)
    ordinary = state.scratch[0]
    for t in range(ordinary.size):
        ordinary[t] = -h[t] if t < h.size else 0.0
    for t in range(0, h.size, WIDTH):
        store(ordinary, t, exp(load(ordinary, t, WIDTH)))
    update_tails(state.tails, row, shocks, ordinary, rng)
    for t in range(h.size):
        state.precision[row, t] = ordinary[t] / state.tails.inflation[row, t]


@step
def _draw_constant(state: Volatility, row: int, shocks: Floats, rng: Generator) -> None:
    squares = state.prior.constant_dof * state.prior.constant_scale
    for t in range(shocks.size):
        squares += shocks[t] ** 2 / state.tails.inflation[row, t]
    chi_square = 2 * rng.standard_gamma((state.prior.constant_dof + shocks.size) / 2)
    state.level[row] = math.log(squares / chi_square)
    for t in range(shocks.size):
        state.log_variance[row, t] = state.level[row]


@step
def _draw_log_variances(state: Volatility, row: int, shocks: Floats, rng: Generator) -> None:
    """Draw the mixture's components, then (h - level) / shock_sd, which is left in h's place.

    The first two scratch rows keep the Gaussian observations of h, and their precisions.
    """
    observed, weight = state.scratch[0], state.scratch[1]
    precision, score = state.scratch[2], state.scratch[3]
    h, level, sd = state.log_variance[row], state.level[row], state.shock_sd[row]
    for t in range(h.size):
        observed[t] = shocks[t] ** 2 / state.tails.inflation[row, t]
    for t in range(0, h.size, WIDTH):
        store(observed, t, log(load(observed, t, WIDTH) + LOG_GUARD))
    for t in range(h.size):
        weight[t] = observed[t] - h[t]
    draw_components(state.mixture, weight, h.size, rng)
    for t in range(h.size):
        component = index(weight[t])
        observed[t] -= state.mixture.mean[component]
        weight[t] = state.mixture.precision[component]
        precision[t], score[t] = weight[t] * sd * sd, weight[t] * sd * (observed[t] - level)
    persistence = state.persistence[row]
    first_precision = 1.0 if state.prior.random_walk else 1 - persistence**2
    draw_path(persistence, first_precision, precision, score, h, rng)


@step
def _redraw_level_and_scale(state: Volatility, row: int, rng: Generator) -> None:
    """The non-centred half: regress the observations on a constant and the standardised path."""
    observed, weight, path = state.scratch[0], state.scratch[1], state.log_variance[row]
    ones, squares = state.prior.level_sd**-2, state.prior.shock_scale**-2
    cross = on_ones = on_path = 0.0
    for t in range(path.size):
        ones, cross = ones + weight[t], cross + weight[t] * path[t]
        squares += weight[t] * path[t] ** 2
        on_ones += weight[t] * observed[t]
        on_path += weight[t] * observed[t] * path[t]
    level = 0.0
    if row < state.free_levels:
        precision = ones - cross**2 / squares
        level = (on_ones - cross * on_path / squares) / precision
        level += rng.standard_normal() / math.sqrt(precision)
    sd = (on_path - cross * level) / squares + rng.standard_normal() / math.sqrt(squares)
    for t in range(path.size):
        path[t] = level + sd * path[t]
    state.level[row], state.shock_sd[row] = level, abs(sd)


@step
def _draw_parameters(state: Volatility, row: int, rng: Generator) -> None:
    """The centred half: shock sd, persistence and level given h, through its sums of products."""
    h, prior = state.log_variance[row], state.prior
    level, phi, sd = state.level[row], state.persistence[row], state.shock_sd[row]
    first, lagged, cross = (h[0] - level) ** 2, 0.0, 0.0
    for t in range(h.size - 1):
        lagged += (h[t] - level) ** 2
        cross += (h[t] - level) * (h[t + 1] - level)
    current = lagged - first + (h[h.size - 1] - level) ** 2
    for _ in range(3):  # cheap, and they depend strongly on each other
        squares = (1 - phi**2) * first + current - 2 * phi * cross + phi**2 * lagged
        variance = squares / (2 * rng.standard_gamma((h.size - 1) / 2))
        if accept((sd**2 - variance) / (2 * prior.shock_scale**2), rng):
            sd = math.sqrt(variance)
        proposed = cross / lagged + sd / math.sqrt(lagged) * rng.standard_normal()
        gain = _persistence_weight(prior, proposed, first / sd**2)
        if abs(proposed) < 1 and accept(gain - _persistence_weight(prior, phi, first / sd**2), rng):
            phi = proposed
    state.persistence[row], state.shock_sd[row] = phi, sd
    if row < state.free_levels:
        precision, score = level_evidence(state, row)
        precision += prior.level_sd**-2
        state.level[row] = score / precision + rng.standard_normal() / math.sqrt(precision)


@step
def _persistence_weight(prior: VolatilityPrior, phi: float, first_square: float) -> float:
    """Log of the Beta prior times the stationary density of the first h."""
    beta = (prior.persistence_a - 0.5) * math.log1p(phi)
    return beta + (prior.persistence_b - 0.5) * math.log1p(-phi) + 0.5 * phi**2 * first_square


@step
def level_evidence(state: Volatility, row: int) -> tuple[float, float]:
    """The precision with which h tells its level, and that times the estimate."""
    h, phi = state.log_variance[row], state.persistence[row]
    score = (1 - phi**2) * h[0]
    for t in range(h.size - 1):
        score += (1 - phi) * (h[t + 1] - phi * h[t])
    precision = 1 - phi**2 + (h.size - 1) * (1 - phi) ** 2
    return precision / state.shock_sd[row] ** 2, score / state.shock_sd[row] ** 2
