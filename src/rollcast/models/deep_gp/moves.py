"""Metropolis moves of a deep GP, with its outer layer integrated out.

Each step of `walk` makes one of these proposals:

1. A random walk on the outer layer's log theta and log g.
2. A random walk on a latent layer's log theta.
3. A preconditioned Crank-Nicolson (pCN) step on a latent layer's knots (Cotter, Roberts, Stuart
   and White 2013). For a monotone warp it may move just two neighbours.
4. For a folding warp, which the data hold too tightly for 2 and 3: draw surrogate data on the layer
   beneath, walk with that layer integrated out against them, and draw it again.

So `walk` calls itself, and there is a *level* for each layer that it can integrate out. Step sizes
are drawn over orders of magnitude, since what suits differs from mode to mode.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.kalman import Kalman, draw_knots, new_kalman, regress
from rollcast.models.deep_gp.layers import (
    CAPACITY,
    MAX_DEPTH,
    Layers,
    copy_draw,
    copy_layers,
    place,
    propagate,
)
from rollcast.models.deep_gp.noise import Noise, observations, outer_log_likelihood, regress_outer
from rollcast.models.deep_gp.posterior import Posterior, log_prior, log_tilt, new_state
from rollcast.models.deep_gp.surrogate import (
    Surrogate,
    draw_surrogate,
    new_surrogate,
    surrogate_data,
    surrogate_density,
)
from rollcast.sampling.jit import inline, step
from rollcast.sampling.metropolis import accept, log_uniform

OWN_HYPERPARAMETERS, LATENT_THETA, PCN, SURROGATE = range(4)
SURROGATE_STEPS = 2  # of the walk against surrogate data, for each layer that it can move


class Level(NamedTuple):
    state: Layers
    trial: Layers  # scratch, like the rest
    kalman: Kalman
    surrogate: Surrogate  # on this level's layer, if it is latent


Levels = tuple[Level, ...]


def new_levels(posterior: Posterior) -> Levels:
    """Always as many as the deepest model has, so that one compiled kernel serves all depths."""
    points = posterior.periods
    return tuple(
        Level(
            state=new_state(posterior),
            trial=new_state(posterior),
            kalman=new_kalman(posterior.filter, points, CAPACITY),
            surrogate=new_surrogate(points),
        )
        for _ in range(MAX_DEPTH)
    )


@step
def log_likelihood(
    posterior: Posterior, level: Level, noise: Noise, state: Layers, layer: int
) -> float:
    """With that layer integrated out: of the series for the outer one, else of surrogate data."""
    if not place(posterior.filter, state, layer, posterior.max_knots):
        return -math.inf
    if layer < posterior.outer_layer:
        data = surrogate_data(posterior, state, layer, level.surrogate)
        squares, log_det = regress(posterior.filter, level.kalman, data)
        return -0.5 * (log_det + squares)
    if posterior.power == 0:  # it would count for nothing
        return 0.0
    squares, log_det = regress_outer(posterior, level.kalman, observations(posterior, noise, state))
    return outer_log_likelihood(squares, log_det, posterior.y.size)


@step
def walk(
    posterior: Posterior,
    levels: Levels,
    noise: Noise,
    layer: int,
    likelihood: float,
    steps: int,
    rng: Generator,
) -> float:
    """Move a level's state, given its log likelihood. Returns the log likelihood where it ends."""
    level, is_outer = levels[layer], layer == posterior.outer_layer
    state, trial = level.state, level.trial
    for _ in range(steps):
        copy_layers(state, trial, layer)
        move = _choose_move(posterior, layer, rng)
        if move == SURROGATE:
            below, variance = levels[layer - 1], _draw_surrogate_variance(posterior, layer, rng)
            surrogate, thinned = below.surrogate, below.state
            log_count = draw_surrogate(state, layer, variance, surrogate, thinned, rng)
            start = log_likelihood(posterior, below, noise, thinned, layer - 1)
            walk(posterior, levels, noise, layer - 1, start, SURROGATE_STEPS * layer, rng)
            fits = _redraw_layer(posterior, below, trial, layer - 1, rng)
            drawn = (layer, variance, surrogate, thinned.used[0], log_count)
            log_ratio = surrogate_density(trial, *drawn) - surrogate_density(state, *drawn)
        else:
            fits = True
            if move == OWN_HYPERPARAMETERS:
                _propose_own(trial.hyper, layer, is_outer, rng)
            elif posterior.is_monotone:
                fits = _propose_monotone(posterior, trial, move, rng)
            else:
                fits = _propose_folding(posterior, trial, layer, move, rng)
            log_ratio = log_prior(posterior, trial.hyper) - log_prior(posterior, state.hyper)
        if fits and is_outer:
            log_ratio += log_tilt(posterior, trial) - log_tilt(posterior, state)
        if not fits or log_ratio == -math.inf:
            continue
        found = log_likelihood(posterior, level, noise, trial, layer)
        log_ratio += (posterior.power if is_outer else 1.0) * (found - likelihood)
        if accept(log_ratio, rng):
            copy_layers(trial, state, layer)
            likelihood = found
    return likelihood


@inline
def _choose_move(posterior: Posterior, layer: int, rng: Generator) -> int:
    """pCN is best at finding a warp, and surrogate data at moving one that the data hold tight."""
    if layer == 0:
        return OWN_HYPERPARAMETERS
    if posterior.is_monotone:
        own_share, surrogate_share = 0.3, 0.0
    elif layer == posterior.outer_layer:
        own_share, surrogate_share = 0.16, 0.2 + 0.3 * posterior.power
    else:
        own_share, surrogate_share = 0.65, 0.18
    chance = rng.random()
    if chance < own_share:
        return OWN_HYPERPARAMETERS
    if chance < own_share + surrogate_share:
        return SURROGATE
    return LATENT_THETA if rng.random() < 0.25 else PCN


@step
def _propose_own(hyper: Floats, layer: int, is_outer: bool, rng: Generator) -> None:
    """A layer's theta; and with it g, or the next theta, which scales the surrogate data."""
    shift = log_uniform(0.2, 4.0, rng) if is_outer else log_uniform(0.1, 2.0, rng)
    shift *= rng.standard_normal()
    hyper[layer] += shift
    hyper[layer + 1] += log_uniform(0.2, 2.0, rng) * rng.standard_normal()
    if not is_outer:  # a smoother layer needs a larger amplitude to follow the same slopes
        hyper[layer + 1] -= 2.5 * rng.random() * shift


@step
def _propose_monotone(posterior: Posterior, trial: Layers, move: int, rng: Generator) -> bool:
    """Change one of the latent layers; false if the result does not fit its lattice."""
    outer = posterior.outer_layer
    latent = int(outer * rng.random())
    knots = trial.knots[latent, trial.span[latent, 0] : trial.span[latent, 1]]
    if move == LATENT_THETA:
        trial.hyper[latent] += log_uniform(0.1, 3.0, rng) * rng.standard_normal()
    elif rng.random() < 0.3:
        margin = posterior.filter.taps // 3  # the knots at either end have next to no weight
        first = margin + int((knots.size - 2 * margin - 1) * rng.random())
        _pcn_step(knots[first : first + 2], log_uniform(0.4, math.pi / 2, rng), rng)
    else:
        _pcn_step(knots, log_uniform(0.12, 1.1, rng), rng)

    # The warp keeps its length, so to hasten one stretch is to slow all others. Half of the time
    # the outer theta makes up for that, as seen at one random period.
    anchor = int(trial.window * rng.random())
    rate_before = trial.rates[outer, anchor]
    fits = propagate(posterior.filter, trial, latent, outer, posterior.max_knots, rng)
    if rng.random() < 0.5:
        trial.hyper[outer] += 2 * math.log(trial.rates[outer, anchor] / rate_before)
    return fits


@step
def _propose_folding(
    posterior: Posterior, trial: Layers, layer: int, move: int, rng: Generator
) -> bool:
    """Change one of the layers beneath this one; false if the result does not fit its lattice."""
    latent = int(layer * rng.random())
    if move == LATENT_THETA:
        shift = log_uniform(0.1, 3.0, rng) * rng.standard_normal()
        trial.hyper[latent] += shift
        trial.hyper[layer] -= shift  # a smoother warp also travels less far
    else:
        angle = log_uniform(0.05, math.pi / 2, rng) / (1 + 1.5 * posterior.power)
        _pcn_step(trial.knots[latent, trial.span[latent, 0] : trial.span[latent, 1]], angle, rng)
    return propagate(posterior.filter, trial, latent, layer, posterior.max_knots, rng)


@inline
def _pcn_step(knots: Floats, angle: float, rng: Generator) -> None:
    """Turn them towards a fresh draw, which leaves their prior as it is."""
    keep, renew = math.cos(angle), math.sin(angle)
    for k in range(knots.size):
        knots[k] = keep * knots[k] + renew * rng.standard_normal()


@inline
def _draw_surrogate_variance(posterior: Posterior, layer: int, rng: Generator) -> float:
    if layer == posterior.outer_layer:
        return log_uniform(1e-3, 0.7, rng) / max(posterior.power, 0.01)
    return log_uniform(3e-5, 0.3, rng)


@step
def _redraw_layer(
    posterior: Posterior, level: Level, trial: Layers, layer: int, rng: Generator
) -> bool:
    """Take a latent level's state into `trial`, and draw the layer that it had integrated out."""
    filter = posterior.filter
    place(filter, level.state, layer, posterior.max_knots)
    copy_draw(level.state, trial, layer)
    data = surrogate_data(posterior, level.state, layer, level.surrogate)
    draw_knots(filter, level.kalman, data, 1.0, trial.knots[layer], trial.span[layer], rng)
    return propagate(filter, trial, 0, layer + 1, posterior.max_knots, rng)
