"""Conditions that are linear in the shocks: under a linear mean, or in the first period.

With u all shocks up to the last condition and V their variances, the conditions' sums lie A u from
where they would without shocks. Given V and those distances d (Waggoner and Zha 1999),

    u = u0 + V A' (A V A')^-1 (d - A u0),    u0 ~ N(0, V).

V is unknown under stochastic volatility, and so is d for a range. So each path runs a short Gibbs
sampler of its own: (1) d given V, (2) u given both, (3) V given u.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.conditioning.limits import Limits, draw_in_turn, truncated_normals
from rollcast.models.conditioning.system import Scales, System

VOLATILITY_SWEEPS = 12
MOST_RANGE_SWEEPS = 400
BLOCK_CELLS = 200_000  # of a product that is made for a few draws at a time, to stay in cache


class Solution(NamedTuple):
    """Shocks are flat here: through all shocks, period by period."""

    scales: Scales  # (period, draw, path, shock)
    variance: Floats  # V: (draw, path or one, flat shock)
    responses: Floats  # A: (draw, condition, flat shock)
    precision: Floats  # (A V A')^-1: (draw, path or one, condition, condition)
    distances: Floats  # d: (draw, path, condition)

    def shocks(self, normals: Floats) -> Floats:
        """From and to (period, draw, path, shock). Zeros give their mean."""
        free = np.sqrt(self.variance) * flat(normals)
        missing = self.distances - free @ self.responses.mT
        pull = (self.precision @ missing[..., None])[..., 0]
        shocks = free + self.variance * (pull @ self.responses)
        return np.moveaxis(shocks.reshape(*shocks.shape[:2], len(normals), -1), 2, 0)

    def sds(self, responses: Floats) -> Floats:
        """Of other sums, given V and d: (draw, path or one, sum). NaN for one that they fix."""
        before = self.variance @ responses.mT**2
        shared = covariance(responses, self.variance, self.responses)
        after = before - np.sum(shared @ self.precision * shared, axis=-1)
        return np.sqrt(np.where(after > 1e-10 * before, after, np.nan))


def solve(system: System, limits: Limits, scales: Scales, rng: Generator) -> Solution:
    """`scales` are drawn from their prior, and are where each path's sampler starts."""
    volatility, paths = system.volatility, scales.log_variance.shape[2]
    calm, _ = system.follow(np.zeros((limits.periods, system.draws, 1, system.impact.shape[1])))
    expected = limits.sums(calm)
    low, high = limits.low - expected, limits.high - expected
    to_shocks, ranges = responses(system, limits.weights), np.flatnonzero(~limits.is_exact)
    sweeps = 1 if volatility.is_fixed else VOLATILITY_SWEEPS + 1
    # Ranges along a persistent series hold one another in place, so they mix like a diffusion.
    range_sweeps = -(-min(3 * ranges.size**2, MOST_RANGE_SWEEPS) // sweeps)

    def given(scales: Scales, distances: Floats) -> Solution:
        variance = flat(volatility.variance(scales))
        precision = np.linalg.inv(covariance(to_shocks, variance, to_shocks))
        for number in np.tile(ranges, range_sweeps):
            row, sd = precision[..., number, :], precision[..., number, number] ** -0.5
            mean = distances[..., number] - np.sum(row * distances, axis=-1) * sd**2
            ends = (low[..., number] - mean) / sd, (high[..., number] - mean) / sd
            distances[..., number] = mean + sd * truncated_normals(*ends, rng)[0]
        return Solution(scales, variance, to_shocks, precision, distances)

    def normals() -> Floats:
        return np.stack([system.normals(paths, rng) for _ in range(limits.periods)])

    def candidate(scales: Scales) -> tuple[Floats, Floats]:
        """Distances, and a score whose highest picks a candidate in proportion to its chance."""
        spread = covariance(to_shocks, flat(volatility.variance(scales)), to_shocks)
        distances, log_chances = draw_in_turn(limits, expected.repeat(paths, axis=1), spread, rng)
        return distances, log_chances.sum(axis=-1, keepdims=True) + rng.gumbel(
            size=(*distances.shape[:2], 1)
        )

    distances, score = candidate(scales)
    for _ in range(volatility.starts - 1):
        other = system.noise(limits.periods, paths, rng)[0]
        its_distances, its_score = candidate(other)
        is_better = its_score > score
        scales = Scales(*(np.where(is_better, *pair) for pair in zip(other, scales, strict=True)))
        distances, score = (
            np.where(is_better, its_distances, distances),
            np.maximum(score, its_score),
        )
    solution = given(scales, distances)
    for _ in range(sweeps - 1):
        scales = volatility.updated(solution.scales, solution.shocks(normals()), rng)
        solution = given(scales, solution.distances)
    return solution


def responses(system: System, weights: Floats) -> Floats:
    """Of weighted sums of a path to each shock: (draw, sum, flat shock)."""
    sums, periods, series = weights.shape
    # Backwards in time, each value is credited with what it does to the sum through later ones.
    total = np.tile(weights, (system.draws, 1, 1, 1))
    if system.slopes is not None:
        for period in range(periods - 1, 0, -1):
            lags = min(period, system.slopes.shape[-1] // series)
            by_lag = total[:, :, period] @ system.slopes[..., : lags * series]
            total[:, :, period - lags : period] += by_lag.reshape(-1, sums, lags, series)[
                :, :, ::-1
            ]
    found = (total.reshape(system.draws, -1, series) @ system.impact.mT).reshape(
        system.draws, sums, periods, -1
    )
    if system.drifts:  # a step of the walk stays in every later period
        found[..., -series:] = total[:, :, ::-1].cumsum(axis=2)[:, :, ::-1]
    return found.reshape(system.draws, sums, -1)


def flat(by_period: Floats) -> Floats:
    return np.moveaxis(by_period, 0, 2).reshape(*by_period.shape[1:3], -1)


def covariance(left: Floats, variance: Floats, right: Floats) -> Floats:
    """left diag(variance) right', for each draw and path."""
    found = np.empty((*variance.shape[:2], left.shape[1], right.shape[1]))
    size = max(1, BLOCK_CELLS // (variance.shape[1] * right[0].size))
    for first in range(0, len(found), size):
        block = slice(first, first + size)
        found[block] = left[block, None] @ (right[block, None] * variance[block, :, None]).mT
    return found
