"""Pins: made-up, noisy readings of how fast a layer's input moves.

Given the pins, the layer beneath can be integrated out, its length scale and amplitude moved, and
its knots drawn again. The new input then has nearly the old speeds, which is all that the
likelihood sees. This is the surrogate data of Murray and Adams (2010), on slopes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.kalman import Data
from rollcast.models.deep_gp.layers import Layers, copy_draw, per_length_scale, travelled
from rollcast.models.deep_gp.posterior import Posterior
from rollcast.sampling.jit import step

FEWEST_PINS, PINS_A_KNOT = 6, 0.6
COUNT_SD = 0.5  # of the log of their number
SLOWEST = 0.05  # length scales a period: a pin on a slower input is no tighter


class Pins(NamedTuple):
    """Each array is (points,), and in use as far as the pinned layers have points."""

    rows: Integers  # which points of the level above are pinned
    sharpness: Floats  # one over a reading's sd
    readings: Floats  # times their sharpness
    gains: Floats


def new_pins(points: int) -> Pins:
    return Pins(np.zeros(points, np.int64), *np.zeros((3, points)))


@step
def draw_pins(
    posterior: Posterior,
    state: Layers,
    layer: int,
    looseness: float,
    pins: Pins,
    pinned: Layers,
    rng: Generator,
) -> float:
    """Pin a layer's input, and give `pinned` the state at those points. Returns their log number.

    The noise adds up to a random walk, of variance `looseness` for each length scale travelled.
    So it is small where the warp dwells, which is where the data hold it tightest.
    """
    log_count = _usual_log_count(posterior, state, layer) + COUNT_SD * rng.standard_normal()
    points, offset = state.used[0], rng.random()
    count = pinned.used[0] = min(max(int(math.exp(log_count)), 2), points)
    scale, share = per_length_scale(state, layer), count / posterior.y.size
    for j in range(count):
        i = pins.rows[j] = int((j + offset) * points / count)
        for earlier in range(layer):
            pinned.values[earlier, j] = state.values[earlier, i]
            pinned.rates[earlier, j] = state.rates[earlier, i]
        speed = scale * state.rates[layer, i]
        variance = looseness * share * (abs(speed) + SLOWEST) / rng.standard_exponential()
        pins.sharpness[j] = 1 / math.sqrt(variance)
        pins.readings[j] = speed * pins.sharpness[j] + rng.standard_normal()
    copy_draw(state, pinned, layer - 1)
    return log_count


@step
def pin_density(
    posterior: Posterior,
    state: Layers,
    layer: int,
    looseness: float,
    pins: Pins,
    count: int,
    log_count: float,
) -> float:
    """The log density with which a state would have drawn that number and those sharpnesses."""
    density = -0.5 * ((log_count - _usual_log_count(posterior, state, layer)) / COUNT_SD) ** 2
    scale, share = per_length_scale(state, layer), count / posterior.y.size
    for j in range(count):
        speed = scale * state.rates[layer, pins.rows[j]]
        exponential = looseness * share * (abs(speed) + SLOWEST) * pins.sharpness[j] ** 2
        density += math.log(exponential) - exponential
    return density


@step
def pins_as_data(posterior: Posterior, pinned: Layers, layer: int, pins: Pins) -> Data:
    """What the pins say of the layer whose output they read, by the chain rule."""
    count = pinned.used[0]
    scale = per_length_scale(pinned, layer + 1) * per_length_scale(pinned, layer)
    for j in range(count):
        moving = scale * pinned.rates[layer, j] / posterior.filter.spacing
        pins.gains[j] = pins.sharpness[j] * moving
    return Data(pinned.positions[layer, :count], pins.readings[:count], pins.gains, 1.0, True)


@step
def _usual_log_count(posterior: Posterior, state: Layers, layer: int) -> float:
    knots = 0.0
    for earlier in range(layer):
        knots += travelled(state, earlier, posterior.y.size) / posterior.filter.spacing
    return math.log(FEWEST_PINS + PINS_A_KNOT * knots)
