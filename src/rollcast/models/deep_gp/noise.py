"""The outer layer's likelihood, and the heavy tails of its noise.

Student's t noise is normal with variance tau^2 * g * inflation, where each point's inflation is
dof / chi-square(dof). The outer layer and tau are integrated out throughout.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.kalman import Data, Kalman, regress
from rollcast.models.deep_gp.lattice import BLOCK, weigh
from rollcast.models.deep_gp.layers import Layers
from rollcast.models.deep_gp.posterior import Posterior
from rollcast.sampling.jit import index, inline, step
from rollcast.sampling.lanes import aligned_zeros, full, load, store, total
from rollcast.sampling.metropolis import accept


class Noise(NamedTuple):
    inflation: Floats  # (points,): part of the sampler's state. The rest is scratch.
    variance: Floats  # (points,): g * inflation
    ones: Floats  # (points,), like the next
    positions: Floats
    # The smoother's r and N, by knot. Only a band of N matters: row k holds the columns from
    # k - taps to k + taps - 1.
    r: Floats
    n: Floats
    vectors: Floats  # flat (3, taps)


def new_noise(posterior: Posterior) -> Noise:
    knots, taps = posterior.max_knots, posterior.filter.taps
    by_point = np.ones((4, posterior.y.size))
    band = aligned_zeros(knots * 2 * taps)
    return Noise._make([*by_point, np.zeros(knots), band, aligned_zeros(3 * taps)])


@step
def observations(posterior: Posterior, noise: Noise, state: Layers) -> Data:
    """What the outer layer is regressed on, once its inputs are placed."""
    g = math.exp(state.hyper[-1])
    for i in range(noise.variance.size):
        noise.variance[i] = g * noise.inflation[i]
        noise.positions[i] = state.positions[posterior.outer_layer, index(posterior.rows[i])]
    return Data(noise.positions, posterior.y, noise.ones, noise.variance, False)


@step
def regress_outer(posterior: Posterior, kalman: Kalman, data: Data) -> tuple[float, float]:
    """As `regress`, with the hidden shocks' expected squares among the rest."""
    squares, log_det = regress(posterior.filter, kalman, data)
    for i in range(data.y.size):
        squares += posterior.hidden_variance[i] / data.noise[i]
    return squares, log_det


@inline
def outer_log_likelihood(squares: float, log_det: float, points: int) -> float:
    return -0.5 * (log_det + points * math.log(squares))


@step
def update_inflations(
    posterior: Posterior, noise: Noise, kalman: Kalman, state: Layers, rng: Generator
) -> float:
    """A Metropolis step on each point's inflation in turn. Returns the log likelihood after them.

    A draw given the outer layer would be simpler, but holds only at power 1, and sticks where g is
    small. So this runs the disturbance smoother (Durbin and Koopman 2012, section 4.5), whose u and
    D say how the likelihood depends on one point's variance. A change of that variance is a change
    of rank one in the smoother's r and N, so all the steps together take one pass.
    """
    data = observations(posterior, noise, state)
    squares, log_det = regress_outer(posterior, kalman, data)
    if posterior.filter.taps == BLOCK:  # as a constant, it unrolls the loops
        return _smooth_and_update(posterior, noise, kalman, data, squares, log_det, BLOCK, rng)
    taps = posterior.filter.taps
    return _smooth_and_update(posterior, noise, kalman, data, squares, log_det, taps, rng)


@inline
def _smooth_and_update(
    posterior: Posterior,
    noise: Noise,
    kalman: Kalman,
    data: Data,
    squares: float,
    log_det: float,
    taps: int,
    rng: Generator,
) -> float:
    points, vectors, row = data.y.size, noise.vectors, 2 * taps - 1
    weights, later, whole = 0, taps, 2 * taps  # where each of the vectors starts
    first = int(data.positions[kalman.order[0]])
    knots = int(data.positions[kalman.order[points - 1]]) + taps - first
    for k in range(knots):
        noise.r[k] = 0.0
    for k in range(knots * 2 * taps):
        noise.n[k] = 0.0

    for turn in range(points - 1, -1, -1):
        i, precision = kalman.order[turn], kalman.precision[turn]
        knot, covariance = int(data.positions[i]) - first, turn * taps
        corner = taps + knot * (row + 1)  # of the block of N that this point's taps span

        # u = (V^-1 y)[i] and d = V^-1[i, i]. `later` is N times the Kalman gain.
        explained = shared = full(0.0, BLOCK)
        for tap in range(0, taps, BLOCK):
            product = full(0.0, BLOCK)
            for j in range(taps):
                block_row = load(noise.n, corner + j * row + tap, BLOCK)
                product += kalman.covariance[index(covariance + j)] * block_row
            own = load(kalman.covariance, covariance + tap, BLOCK)
            explained += own * load(noise.r, knot + tap, BLOCK)
            shared += own * product
            store(vectors, later + tap, precision * product)
        u = precision * (kalman.surprise[turn] - total(explained))
        d = precision * (1 + precision * total(shared))

        change, squares, log_det = _update_one(posterior, noise, i, u, d, squares, log_det, rng)
        shrinkage = change / (1 + change * d)  # as in the Sherman-Morrison formula

        # Take the point into r and N, at its new variance.
        for tap in range(0, taps, BLOCK):
            own = weigh(posterior.filter, data.positions[i], 1.0, False, tap)
            column = d * own - load(vectors, later + tap, BLOCK)
            store(vectors, weights + tap, own)
            store(vectors, whole + tap, column)
            r = load(noise.r, knot + tap, BLOCK)
            store(noise.r, knot + tap, r + u * (own - shrinkage * column))
        for tap in range(0, taps, BLOCK):
            own, column = load(vectors, weights + tap, BLOCK), load(vectors, whole + tap, BLOCK)
            kept = own - shrinkage * column
            for j in range(taps):
                at = corner + j * row + tap
                added = vectors[index(whole + j)] * kept
                added = added - vectors[index(weights + j)] * load(vectors, later + tap, BLOCK)
                store(noise.n, at, load(noise.n, at, BLOCK) + added)
    return outer_log_likelihood(squares, log_det, points)


@inline
def _update_one(
    posterior: Posterior,
    noise: Noise,
    i: int,
    u: float,
    d: float,
    squares: float,
    log_det: float,
    rng: Generator,
) -> tuple[float, float, float]:
    """The step for point i. Returns the change in its variance, then `squares` and `log_det`."""
    points, power, hidden = posterior.y.size, posterior.power, posterior.hidden_variance[i]
    inflation, variance = noise.inflation[i], noise.variance[i]
    g = variance / inflation

    # None of these depends on the point's own inflation, so the proposal may use them.
    error, signal_variance = u / d, max(1 / d - variance, 0.0)  # of its forecast from the others
    others = max(squares - u * error - hidden / variance, 1e-12 * squares)
    surprise = power * points * (error**2 / (g + signal_variance) + hidden / g) / others

    # Propose from the prior and the base, stretched by a random share of the point's surprise.
    # Always stretched in full, it could never leave an inflation that is small.
    surprise *= rng.random()
    dof = posterior.dof + (1 - power) * posterior.base_dof[i]
    stretch = posterior.dof + (1 - power) * posterior.base_squares[i] + surprise
    proposed = stretch / (2 * rng.standard_gamma(dof / 2))
    new_variance = signal_variance + g * proposed
    new_squares = others + error**2 / new_variance + hidden / (g * proposed)
    log_det_change = math.log(new_variance * d)
    gain = outer_log_likelihood(new_squares / squares, log_det_change, points)
    if not accept(power * gain + surprise / 2 * (1 / proposed - 1 / inflation), rng):
        return 0.0, squares, log_det
    noise.inflation[i] = proposed
    return g * proposed - variance, new_squares, log_det + log_det_change
