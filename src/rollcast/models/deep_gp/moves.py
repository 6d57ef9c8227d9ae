"""Metropolis moves of a deep GP, with its outer layer integrated out.

There is a *level* for each layer. At its level a layer is integrated out, and what lies beneath it
moves: against the data for the outer layer, and against pins for a latent one. Step sizes are drawn
over orders of magnitude, since what suits differs from mode to mode.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.kalman import Data, Kalman, draw_knots, new_kalman, regress
from rollcast.models.deep_gp.layers import (
    CAPACITY,
    MAX_DEPTH,
    Layers,
    copy_draw,
    copy_layers,
    new_layers,
    place,
    propagate,
)
from rollcast.models.deep_gp.pins import Pins, draw_pins, new_pins, pin_density, pins_as_data
from rollcast.models.deep_gp.posterior import Posterior, log_prior, roughness
from rollcast.sampling.jit import inline, step
from rollcast.sampling.metropolis import accept, log_uniform

PINNED_STEPS = 2  # in a pinned move, for each layer beneath the pins


class Level(NamedTuple):
    state: Layers
    trial: Layers  # scratch, like the rest
    kalman: Kalman
    pins: Pins
    ones: Floats  # (points,)


Levels = tuple[Level, ...]


def new_levels(posterior: Posterior, time: Floats) -> Levels:
    """Always as many as the deepest model has, so that one compiled kernel serves all depths."""
    depth, points = posterior.rates.size - 1, time.size
    return tuple(
        Level(
            state=new_layers(depth, time),
            trial=new_layers(depth, time),
            kalman=new_kalman(posterior.filter, points, CAPACITY),
            pins=new_pins(points),
            ones=np.ones(points),
        )
        for _ in range(MAX_DEPTH)
    )


@step
def level_data(posterior: Posterior, level: Level, state: Layers, layer: int) -> Data:
    """What a layer is regressed on, once its inputs are placed."""
    if layer < posterior.rates.size - 2:
        return pins_as_data(posterior, state, layer, level.pins)
    positions = state.positions[layer, : posterior.y.size]
    return Data(positions, posterior.y, level.ones, math.exp(state.hyper[-1]), False)


@step
def log_likelihood(posterior: Posterior, level: Level, state: Layers, layer: int) -> float:
    """Of a level's data. For the outer layer, tau is integrated out too."""
    if not place(posterior.filter, state, layer, posterior.max_knots):
        return -math.inf
    data = level_data(posterior, level, state, layer)
    if posterior.power == 0 and not data.of_slope:  # it would count for nothing
        return 0.0
    squares, log_det = regress(posterior.filter, level.kalman, data)
    return -0.5 * (log_det + (squares if data.of_slope else data.y.size * math.log(squares)))


@step
def walk(posterior: Posterior, levels: Levels, layer: int, steps: int, rng: Generator) -> float:
    """Move a level's state. Returns the log likelihood where it ends."""
    level, is_outer = levels[layer], layer == posterior.rates.size - 2
    state, trial = level.state, level.trial
    own_share, pinned_share = _shares(posterior, is_outer)
    likelihood = log_likelihood(posterior, level, state, layer)
    for _ in range(steps):
        copy_layers(state, trial, layer)
        kind = rng.random() if layer else 0.0
        if kind < 1 - pinned_share:
            if kind < own_share:
                _move_own(trial.hyper, layer, is_outer, rng)
            fits = kind < own_share or _shake_earlier(posterior, trial, layer, rng)
            log_ratio = log_prior(posterior, trial.hyper) - log_prior(posterior, state.hyper)
        else:
            below, looseness = levels[layer - 1], _draw_looseness(posterior, is_outer, rng)
            pins, pinned = below.pins, below.state
            log_count = draw_pins(posterior, state, layer, looseness, pins, pinned, rng)
            walk(posterior, levels, layer - 1, PINNED_STEPS * layer, rng)
            fits = _redraw_pinned(posterior, below, trial, layer - 1, rng)
            law = (layer, looseness, pins, pinned.used[0], log_count)
            log_ratio = pin_density(posterior, trial, *law) - pin_density(posterior, state, *law)
        if not fits or log_ratio == -math.inf:
            continue
        found = log_likelihood(posterior, level, trial, layer)
        if is_outer:
            rougher = roughness(posterior, trial) - roughness(posterior, state)
            log_ratio += posterior.power * (found - likelihood) + posterior.tilt * rougher
        else:
            log_ratio += found - likelihood
        if accept(log_ratio, rng):
            copy_layers(trial, state, layer)
            likelihood = found
    return likelihood


@inline
def _shares(posterior: Posterior, is_outer: bool) -> tuple[float, float]:
    """Of moves that change a level's own hyperparameters, and that use pins. The rest shake.

    Shaking is best at finding a warp, and pins at moving one that the data hold tight.
    """
    return (0.16, 0.2 + 0.3 * posterior.power) if is_outer else (0.65, 0.18)


@step
def _move_own(hyper: Floats, layer: int, is_outer: bool, rng: Generator) -> None:
    """A layer's theta; and with it g, or the next theta, which is the amplitude that pins see."""
    shift = log_uniform(0.25, 7.5, rng) if is_outer else log_uniform(0.1, 2.0, rng)
    shift *= rng.standard_normal()
    hyper[layer] += shift
    hyper[layer + 1] += log_uniform(0.2, 2.0, rng) * rng.standard_normal()
    if not is_outer:  # a smoother layer needs a larger amplitude to follow the same pins
        hyper[layer + 1] -= 2.5 * rng.random() * shift


@step
def _shake_earlier(posterior: Posterior, trial: Layers, layer: int, rng: Generator) -> bool:
    """Trade an earlier theta for this one, or turn its knots towards a fresh draw (pCN)."""
    earlier = int(layer * rng.random())
    if rng.random() < 0.25:
        shift = log_uniform(0.1, 3.0, rng) * rng.standard_normal()
        trial.hyper[earlier] += shift
        trial.hyper[layer] -= shift
    else:
        angle = log_uniform(0.05, math.pi / 2, rng) / (1 + 1.5 * posterior.power)
        keep, renew, knots = math.cos(angle), math.sin(angle), trial.knots[earlier]
        for k in range(trial.span[earlier, 0], trial.span[earlier, 1]):
            knots[k] = keep * knots[k] + renew * rng.standard_normal()
    return propagate(posterior.filter, trial, earlier, layer, posterior.max_knots, rng)


@inline
def _draw_looseness(posterior: Posterior, is_outer: bool, rng: Generator) -> float:
    if is_outer:
        return log_uniform(1e-3, 0.7, rng) / max(posterior.power, 0.01)
    return log_uniform(3e-5, 0.3, rng)


@step
def _redraw_pinned(
    posterior: Posterior, level: Level, trial: Layers, layer: int, rng: Generator
) -> bool:
    """Take a pinned level's state into `trial`, and draw the layer that it had integrated out."""
    filter = posterior.filter
    place(filter, level.state, layer, posterior.max_knots)
    copy_draw(level.state, trial, layer)
    data = level_data(posterior, level, level.state, layer)
    draw_knots(filter, level.kalman, data, 1.0, trial.knots[layer], trial.span[layer], rng)
    return propagate(filter, trial, 0, layer + 1, posterior.max_knots, rng)
