"""Conditions as arrays, in a system's standardised units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import log_ndtr, ndtri_exp

from rollcast.arrays import Booleans, Floats, Integers
from rollcast.models.conditioning.system import System
from rollcast.models.conditions import Condition


class Limits(NamedTuple):
    """Each says that low <= the sum of its weights times a path's values <= high.

    Exact values come before ranges.
    """

    weights: Floats  # (condition, period, series), up to the last period with a condition
    low: Floats  # (condition,), like the rest
    high: Floats
    last_period: Integers  # in which it has a weight, counted from 0

    @property
    def periods(self) -> int:
        return self.weights.shape[1]

    @property
    def is_exact(self) -> Booleans:
        return np.equal(self.low, self.high)

    def only(self, chosen: Booleans, periods: int) -> Limits:
        weights = self.weights[chosen, :periods]
        return Limits(weights, self.low[chosen], self.high[chosen], self.last_period[chosen])

    def sums(self, values: Floats) -> Floats:
        """From the first periods' (period, draw, path, series) to (draw, path, condition)."""
        return np.tensordot(values, self.weights[:, : len(values)], axes=([0, 3], [1, 2]))


def new_limits(conditions: Sequence[Condition], names: Sequence[str], system: System) -> Limits:
    """`names` are those of the system's series. A condition on any other says nothing of them."""
    conditions = [condition for condition in conditions if condition.series in names]
    conditions.sort(key=lambda condition: condition.low != condition.high)
    last_period = np.array([len(condition.weights) - 1 for condition in conditions], int)
    weights = np.zeros((len(conditions), last_period.max(initial=-1) + 1, system.series))
    low, high = np.empty((2, len(conditions)))
    for number, condition in enumerate(conditions):
        series, given = names.index(condition.series), np.array(condition.weights)
        weights[number, : given.size, series] = given
        ends = np.array([condition.low, condition.high]) - system.centre[series] * given.sum()
        low[number], high[number] = ends / system.unit[series]
    return Limits(weights, low, high, last_period)


def draw_in_turn(
    limits: Limits, expected: Floats, covariance: Floats, rng: Generator
) -> tuple[Floats, Floats]:
    """Normal sums within the limits, less their means; and their log chances, each in turn.

    Weighted by those chances they have the right law (Geweke, Hajivassiliou and Keane).
    """
    root = np.linalg.cholesky(covariance)
    normals, log_chances = np.zeros((2, *np.broadcast_shapes(expected.shape, root.shape[:-1])))
    for number, is_exact in enumerate(limits.is_exact):
        mean = expected[..., number] + np.vecdot(root[..., number, :], normals)
        sd = root[..., number, number]
        low, high = (limits.low[number] - mean) / sd, (limits.high[number] - mean) / sd
        drawn = (low, -(low**2) / 2 - np.log(sd)) if is_exact else truncated_normals(low, high, rng)
        normals[..., number], log_chances[..., number] = drawn
    return np.vecdot(root, normals[..., None, :]), log_chances


def truncated_normals(low: Floats, high: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """Standard normals between these limits, and the log of each range's probability."""
    # The log of the distribution function is accurate in the left tail, so ranges are turned to it.
    sign = np.where(low > -high, -1.0, 1.0)
    left, right = np.minimum(sign * low, sign * high), np.maximum(sign * low, sign * high)
    log_right = log_ndtr(right)
    share = -np.expm1(log_ndtr(left) - log_right)  # of the mass below `right` that is in range
    drawn = ndtri_exp(log_right + np.log1p(-share * rng.random(share.shape)))
    return sign * drawn.clip(left, right), log_right + np.log(share.clip(np.finfo(float).tiny))
