"""Regression on a lattice process, by a Kalman filter whose state is one point's taps.

The points are taken in the order of their positions, so a knot that falls behind is never needed
again. The cost is the same for any length scale, and however the warp folds.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.lattice import BLOCK, Filter, touched, weigh
from rollcast.sampling.jit import index, inline, kernel, step
from rollcast.sampling.lanes import aligned_zeros, full, load, store, total


class Data(NamedTuple):
    """y = gain * f(position) + N(0, noise), or the same of f's slope in the position."""

    positions: Floats  # (points,), like the next three
    y: Floats
    gains: Floats
    noise: Floats
    of_slope: bool


class Kalman(NamedTuple):
    """What `regress` leaves behind, a row for each point in its turn, and its scratch."""

    order: Integers  # (points,)
    surprise: Floats  # (points,): y less its forecast from the points before
    precision: Floats  # (points,): of that forecast
    covariance: Floats  # flat (points, taps): of the point with its taps, given the points before
    # Flat (2 taps + 3, 2 taps): the taps' prior less posterior covariance; then their mean, and a
    # point's covariance and weights. The second half of each is zero, and is what fresh knots get.
    window: Floats
    residual: Floats  # (points,)
    before: Integers  # (knots,)
    shift: Floats  # (knots,)


def new_kalman(filter: Filter, points: int, knots: int) -> Kalman:
    return Kalman(
        order=np.zeros(points, np.int64),
        surprise=np.zeros(points),
        precision=np.zeros(points),
        covariance=aligned_zeros(points * filter.taps),
        window=aligned_zeros((2 * filter.taps + 3) * 2 * filter.taps),
        residual=np.zeros(points),
        before=np.zeros(knots, np.int64),
        shift=np.zeros(knots),
    )


@kernel
def regress(filter: Filter, kalman: Kalman, data: Data) -> tuple[float, float]:
    """y' V^-1 y and log det V, where V is y's covariance with the knots integrated out."""
    _sort(filter, kalman, data.positions)
    if filter.taps == BLOCK:  # as a constant, it unrolls the loops
        return _filter(filter, kalman, data, BLOCK)
    return _filter(filter, kalman, data, filter.taps)


@inline
def _sort(filter: Filter, kalman: Kalman, positions: Floats) -> None:
    """Counting sort by first knot."""
    (first, end), before = touched(filter, positions), kalman.before
    for k in range(end - first):
        before[k] = 0
    for position in positions:
        before[index(int(position) - first + 1)] += 1
    running = 0
    for k in range(end - first):
        running += before[k]
        before[k] = running
    for i in range(positions.size):
        knot = index(int(positions[i]) - first)
        kalman.order[index(before[knot])] = i
        before[knot] += 1


@inline
def _filter(filter: Filter, kalman: Kalman, data: Data, taps: int) -> tuple[float, float]:
    window, row = kalman.window, 2 * taps
    means, covariances, weights = row * row, (row + 1) * row, (row + 2) * row
    squares, log_det, variances = 0.0, 0.0, 1.0
    knot, surprise, precision = -taps, 0.0, 0.0
    for turn in range(data.y.size):
        i = index(kalman.order[turn])
        position = data.positions[i]
        moved, knot = min(int(position) - knot, taps), int(position)
        overlap = full(0.0, BLOCK)  # of this point's weights with the last point's covariance
        for tap in range(0, taps, BLOCK):
            own = weigh(filter, position, data.gains[i], data.of_slope, tap)
            store(window, weights + tap, own)
            overlap += own * load(window, covariances + moved + tap, BLOCK)
        # One pass takes in the last point, slides the window, and forecasts this point. The last
        # point's part in the covariance is added at the end, so the sum need not wait for it.
        forecast = variance = full(0.0, BLOCK)
        for tap in range(0, taps, BLOCK):
            last = load(window, covariances + moved + tap, BLOCK)
            gain, own = precision * last, load(window, weights + tap, BLOCK)
            even, odd = own, full(0.0, BLOCK)  # two sums take turns, so neither waits as long
            for j in range(taps):
                explained = load(window, (moved + j) * row + moved + tap, BLOCK)
                even, odd = odd, even - window[index(weights + j)] * explained
                explained += window[index(covariances + moved + j)] * gain
                store(window, j * row + tap, explained)
            covariance = even + odd - total(overlap) * gain
            mean = load(window, means + moved + tap, BLOCK) + surprise * gain
            store(window, means + tap, mean)
            store(kalman.covariance, turn * taps + tap, covariance)
            forecast += own * mean
            variance += own * covariance
        for tap in range(0, taps, BLOCK):
            store(window, covariances + tap, load(kalman.covariance, turn * taps + tap, BLOCK))
        spread = abs(total(variance) + data.noise[i])
        surprise, precision = data.y[i] - total(forecast), 1 / spread
        kalman.surprise[turn], kalman.precision[turn] = surprise, precision
        squares += surprise * surprise * precision
        variances *= spread
        if turn % 16 == 15:  # one logarithm serves many points
            log_det, variances = log_det + math.log(variances), 1.0
    return squares, log_det + math.log(variances)


@step
def draw_knots(
    filter: Filter,
    kalman: Kalman,
    data: Data,
    scale: float,
    knots: Floats,
    span: Integers,
    rng: Generator,
) -> None:
    """Draw the knots that the data touch, given y / scale, and set their span.

    A draw from the prior is corrected by the regression on what it leaves unexplained (Durbin
    and Koopman 2002).
    """
    points, shift = data.y.size, kalman.shift
    span[0], span[1] = touched(filter, data.positions)
    for k in range(span[0], span[1]):
        knots[k], shift[k] = rng.standard_normal(), 0.0
    for i in range(points):
        error = math.sqrt(data.noise[i]) * rng.standard_normal()
        kalman.residual[i] = data.y[i] / scale - _dot(filter, data, i, knots) - error
    residual = kalman.residual[:points]
    regress(filter, kalman, Data(data.positions, residual, data.gains, data.noise, data.of_slope))
    for turn in range(points - 1, -1, -1):
        i, rest = kalman.order[turn], kalman.surprise[turn]
        position, knot = data.positions[i], int(data.positions[i])
        for tap in range(0, filter.taps, BLOCK):
            covariance = load(kalman.covariance, turn * filter.taps + tap, BLOCK)
            rest -= total(covariance * load(shift, knot + tap, BLOCK))
        gain = data.gains[i] * rest * kalman.precision[turn]
        for tap in range(0, filter.taps, BLOCK):
            weights = weigh(filter, position, gain, data.of_slope, tap)
            store(shift, knot + tap, load(shift, knot + tap, BLOCK) + weights)
    for k in range(span[0], span[1]):
        knots[k] += shift[k]


@step
def predict(filter: Filter, kalman: Kalman, data: Data, position: float) -> tuple[float, float]:
    """The posterior mean and variance of f at a position, after `regress`."""
    left, first = kalman.shift, int(position)  # the weights that no point has explained yet
    end = max(first, int(data.positions[kalman.order[data.y.size - 1]])) + filter.taps
    for k in range(first - filter.taps, end):
        left[k] = 0.0
    mean = variance = 0.0
    for tap in range(0, filter.taps, BLOCK):
        weights = weigh(filter, position, 1.0, False, tap)
        store(left, first + tap, weights)
        variance += total(weights * weights)
    for turn in range(data.y.size):
        i = kalman.order[turn]
        knot = int(data.positions[i])
        if knot > first - filter.taps:
            shared = _dot(filter, data, i, left)
            slope = shared * kalman.precision[turn]
            mean += slope * kalman.surprise[turn]
            variance -= slope * shared
            for tap in range(0, filter.taps, BLOCK):
                covariance = load(kalman.covariance, turn * filter.taps + tap, BLOCK)
                store(left, knot + tap, load(left, knot + tap, BLOCK) - slope * covariance)
    return mean, variance


@inline
def _dot(filter: Filter, data: Data, i: int, knots: Floats) -> float:
    """Point i's value without noise, if the lattice held `knots`."""
    position, products = data.positions[i], full(0.0, BLOCK)
    for tap in range(0, filter.taps, BLOCK):
        weights = weigh(filter, position, data.gains[i], data.of_slope, tap)
        products += weights * load(knots, int(position) + tap, BLOCK)
    return total(products)
