"""One sweep of the deep GP sampler.

Every layer is updated the same way. Given noisy values of its output, its knots integrate out,
so its length scale and all layers before it can move freely; then its knots are drawn again.
The outer layer's noisy values are the data. A latent layer's are made up from the likelihood's
gradient, and the whole move is accepted or rejected (Titsias and Papaspiliopoulos 2018).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.bias import bias_at, new_bias
from rollcast.models.deep_gp.lattice import Filter, Regression, draw_knots, new_regression, regress
from rollcast.models.deep_gp.layers import (
    CAPACITY,
    Layers,
    copy_layers,
    new_layers,
    place,
    propagate,
)
from rollcast.sampling.jit import step
from rollcast.sampling.metropolis import accept, log_uniform

OUTER_STEPS = 4  # Metropolis steps a sweep with the outer layer integrated out
MIN_NOISE = 1e-6  # below this g, rounding would show in the likelihood


class Posterior(NamedTuple):
    filter: Filter
    y: Floats  # (points,)
    shape: float  # of every Gamma prior
    rates: Floats  # (depth + 1,): of each theta's prior, then g's
    max_knots: int


class Chain(NamedTuple):
    current: Layers
    trial: Layers  # scratch, like the next four
    saved: Layers
    fit: Regression
    spare_fit: Regression
    surrogate: Floats  # (points,)
    bias: Floats


def new_chain(posterior: Posterior, time: Floats) -> Chain:
    current, trial, saved = (new_layers(posterior.rates.size - 1, time) for _ in range(3))
    fit, spare = (new_regression(posterior.filter, time.size, CAPACITY) for _ in range(2))
    return Chain(current, trial, saved, fit, spare, np.zeros(time.size), new_bias(time.size))


@step
def sweep(posterior: Posterior, chain: Chain, rng: Generator) -> None:
    depth = posterior.rates.size - 1
    _update_outer(posterior, chain, depth - 1, rng)
    for layer in range(depth - 2, -1, -1):
        _update_latent(posterior, chain, layer, rng)


@step
def _update_outer(posterior: Posterior, chain: Chain, layer: int, rng: Generator) -> None:
    state, y = chain.current, posterior.y
    fit, squares = _walk_collapsed(posterior, chain, layer, y, math.nan, rng)
    tau = math.sqrt(squares / (2 * rng.standard_gamma(y.size / 2)))
    state.scales[0], state.scales[1] = tau, tau * math.exp(0.5 * state.hyper[-1])
    _redraw(posterior, state, layer, fit, tau, state.scales[1], rng)


@step
def _update_latent(posterior: Posterior, chain: Chain, layer: int, rng: Generator) -> None:
    state, depth = chain.current, posterior.rates.size - 1
    # The noise is a share of what the data would say of one output at a typical slope.
    variance = math.exp(state.hyper[-1]) * log_uniform(0.02, 1.0, rng)
    for later in range(layer + 1, depth):
        variance *= math.exp(state.hyper[later]) / 2
    for i in range(posterior.y.size):
        _, mean, share = _surrogate_law(posterior, state, layer, variance, i)
        chain.surrogate[i] = mean + math.sqrt(share * variance) * rng.standard_normal()
    before = _surrogate_weight(posterior, chain, layer, variance)
    copy_layers(state, chain.saved, depth)
    fit, _ = _walk_collapsed(posterior, chain, layer, chain.surrogate, variance, rng)
    fits = _redraw(posterior, state, layer, fit, 1.0, math.sqrt(variance), rng)
    if not (fits and accept(_surrogate_weight(posterior, chain, layer, variance) - before, rng)):
        copy_layers(chain.saved, state, depth)


@step
def _surrogate_law(
    posterior: Posterior, state: Layers, layer: int, variance: float, i: int
) -> tuple[float, float, float]:
    """Point i's standardised residual; its surrogate's mean, and share of `variance`.

    Were the later layers linear, this law would make the move a Gibbs step.
    """
    tau, noise_sd = state.scales[0], state.scales[1]
    residual = (posterior.y[i] - tau * state.values[-1, i]) / noise_sd
    slope = tau / noise_sd
    for later in range(layer + 1, state.slopes.shape[0]):
        slope *= state.slopes[later, i]
    curvature = variance * slope * slope
    mean = state.values[layer + 1, i] + variance * slope * residual / max(curvature, 1.0)
    return residual, mean, max(1 - curvature, 0.25)


@step
def _surrogate_weight(posterior: Posterior, chain: Chain, layer: int, variance: float) -> float:
    """Log of the likelihood times the surrogate's law, over the Gaussian that replaces both."""
    state, squares, log_shares, shares = chain.current, 0.0, 0.0, 1.0
    for i in range(posterior.y.size):
        residual, mean, share = _surrogate_law(posterior, state, layer, variance, i)
        law = (chain.surrogate[i] - mean) ** 2 / share
        stand_in = (chain.surrogate[i] - state.values[layer + 1, i]) ** 2
        squares += residual**2 + (law - stand_in) / variance
        shares *= share
        if shares < 1e-200:
            log_shares, shares = log_shares + math.log(shares), 1.0
    return -0.5 * (squares + log_shares + math.log(shares))


@step
def _redraw(
    posterior: Posterior,
    state: Layers,
    layer: int,
    fit: Regression,
    scale: float,
    noise_sd: float,
    rng: Generator,
) -> bool:
    draw_knots(posterior.filter, fit, scale, noise_sd, state.knots[layer], state.span[layer], rng)
    depth = posterior.rates.size - 1
    return propagate(posterior.filter, state, layer, depth, posterior.max_knots, rng)


@step
def _walk_collapsed(
    posterior: Posterior, chain: Chain, layer: int, data: Floats, noise: float, rng: Generator
) -> tuple[Regression, float]:
    """Metropolis steps with a layer integrated out. NaN for `noise` means g and tau are unknown.

    Returns the layer's regression where the steps end, and its quadratic form.
    """
    state, trial, outer = chain.current, chain.trial, math.isnan(noise)
    fit, spare = chain.fit, chain.spare_fit
    level, squares = _collapsed_density(posterior, chain.bias, state, layer, fit, data, noise)
    for _ in range(OUTER_STEPS if outer else 1):
        copy_layers(state, trial, layer)
        moved = _propose(trial, layer, outer, rng)
        if propagate(posterior.filter, trial, moved, layer, posterior.max_knots, rng):
            found = _collapsed_density(posterior, chain.bias, trial, layer, spare, data, noise)
            if accept(found[0] - level, rng):
                copy_layers(trial, state, layer)
                (level, squares), fit, spare = found, spare, fit
    return fit, squares


@step
def _collapsed_density(
    posterior: Posterior,
    bias: Floats,
    state: Layers,
    layer: int,
    fit: Regression,
    data: Floats,
    noise: float,
) -> tuple[float, float]:
    """The log density with the layer's knots integrated out, and the data's quadratic form."""
    g, outer = math.exp(state.hyper[-1]), math.isnan(noise)
    if g < MIN_NOISE or not place(posterior.filter, state, layer, posterior.max_knots):
        return -math.inf, math.nan
    positions = state.positions[layer]
    squares, log_det = regress(posterior.filter, fit, positions, data, g if outer else noise)
    misfit = data.size * math.log(squares) if outer else squares
    return _log_prior(posterior, bias, state) - 0.5 * (misfit + log_det), squares


@step
def _propose(trial: Layers, layer: int, outer: bool, rng: Generator) -> int:
    """A symmetric move of log hyperparameters, or a prior-preserving one of earlier knots.

    Step sizes are drawn over orders of magnitude: what suits differs from mode to mode.
    Returns the first layer whose output changes.
    """
    kind = rng.random()
    if layer == 0 or kind < 0.5:
        trial.hyper[layer] += log_uniform(0.2, 6.0, rng) * rng.standard_normal()
        if outer:
            trial.hyper[-1] += log_uniform(0.2, 2.0, rng) * rng.standard_normal()
        return layer
    earlier = int(layer * rng.random())
    if kind < 0.65:
        shift = log_uniform(0.02, 3.0, rng) * rng.standard_normal()
        trial.hyper[earlier] += shift
        trial.hyper[layer] -= shift  # keeps the slope of the warp
    else:
        angle = log_uniform(0.01, math.pi / 2, rng)
        keep, renew, knots = math.cos(angle), math.sin(angle), trial.knots[earlier]
        for k in range(trial.span[earlier, 0], trial.span[earlier, 1]):
            knots[k] = keep * knots[k] + renew * rng.standard_normal()
    return earlier


@step
def _log_prior(posterior: Posterior, bias: Floats, state: Layers) -> float:
    density = bias_at(bias, state.hyper)
    for j in range(state.hyper.size):
        density += posterior.shape * state.hyper[j] - posterior.rates[j] * math.exp(state.hyper[j])
    return density
