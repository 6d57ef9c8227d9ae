"""Surrogate data (Murray and Adams 2010): made-up, noisy readings of a latent layer's slope.

Given them, that layer can be integrated out, its length scale and amplitude moved, and its knots
drawn again. The warp then has nearly its old speeds, which is all that the likelihood sees.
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

FEWEST_READINGS, READINGS_A_LENGTH_SCALE = 6, 1.5
COUNT_SD = 0.5  # of the log of their number
SLOWEST = 0.05  # length scales a period: a reading of a slower input is no more precise


class Surrogate(NamedTuple):
    """Each array is (points,), and in use as far as there are readings."""

    rows: Integers  # which points of the level above are read
    readings: Floats  # in the next layer's length scales a period
    variance: Floats
    gains: Floats


def new_surrogate(points: int) -> Surrogate:
    return Surrogate(np.zeros(points, np.int64), *np.zeros((3, points)))


@step
def draw_surrogate(
    state: Layers,
    layer: int,
    variance: float,
    surrogate: Surrogate,
    thinned: Layers,
    rng: Generator,
) -> float:
    """Read the speed of a layer's input at some points, and give `thinned` the state at those.

    The errors add up to a random walk, of that `variance` for each length scale travelled. So they
    are small where the warp dwells, which is where the data hold it tightest. Returns the log of
    the number of readings, before rounding.
    """
    log_count = _usual_log_count(state, layer) + COUNT_SD * rng.standard_normal()
    points, offset = state.used[0], rng.random()
    count = thinned.used[0] = min(max(int(math.exp(log_count)), 2), points)
    scale, share = per_length_scale(state, layer), count / state.window
    for j in range(count):
        i = surrogate.rows[j] = int((j + offset) * points / count)
        for earlier in range(layer):
            thinned.values[earlier, j] = state.values[earlier, i]
            thinned.rates[earlier, j] = state.rates[earlier, i]
        speed = scale * state.rates[layer, i]
        own = variance * share * (abs(speed) + SLOWEST) / rng.standard_exponential()
        surrogate.variance[j] = own
        surrogate.readings[j] = speed + math.sqrt(own) * rng.standard_normal()
    copy_draw(state, thinned, layer - 1)
    return log_count


@step
def surrogate_density(
    state: Layers, layer: int, variance: float, surrogate: Surrogate, count: int, log_count: float
) -> float:
    """The log density with which a state would have drawn that number and those variances."""
    density = -0.5 * ((log_count - _usual_log_count(state, layer)) / COUNT_SD) ** 2
    scale, share = per_length_scale(state, layer), count / state.window
    for j in range(count):
        speed = scale * state.rates[layer, surrogate.rows[j]]
        exponential = variance * share * (abs(speed) + SLOWEST) / surrogate.variance[j]
        density += math.log(exponential) - exponential
    return density


@step
def surrogate_data(posterior: Posterior, thinned: Layers, layer: int, surrogate: Surrogate) -> Data:
    """What the readings say of the layer whose output they read, by the chain rule."""
    count = thinned.used[0]
    scale = per_length_scale(thinned, layer + 1) * per_length_scale(thinned, layer)
    for j in range(count):
        surrogate.gains[j] = scale * thinned.rates[layer, j] / posterior.filter.spacing
    positions, readings = thinned.positions[layer, :count], surrogate.readings[:count]
    return Data(positions, readings, surrogate.gains, surrogate.variance, True)


@step
def _usual_log_count(state: Layers, layer: int) -> float:
    length_scales = 0.0
    for earlier in range(layer):
        length_scales += travelled(state, earlier)
    return math.log(FEWEST_READINGS + READINGS_A_LENGTH_SCALE * length_scales)
