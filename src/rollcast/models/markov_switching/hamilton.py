"""Hamilton's filter and Kim's smoother.

A *state* is the last order + 1 regimes, as the digits of one number, the newest leading.
A period that lacks its value or one of its lags tells nothing, and the regimes move on unseen.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.sampling.jit import kernel


class Parameters(NamedTuple):
    means: Floats  # (regimes,)
    sds: Floats  # (regimes,)
    lags: Floats  # (order,)
    transition: Floats  # (from, to)

    def named(self) -> dict[str, float]:
        groups = {"mean": self.means, "sd": self.sds, "stay": self.transition.diagonal()}
        by_regime = {f"{name}_{j}": x for name, row in groups.items() for j, x in enumerate(row)}
        return by_regime | {f"lag_{lag}": x for lag, x in enumerate(self.lags, start=1)}


@cache
def histories(regimes: int, order: int) -> Integers:
    """Each state's regimes, newest first."""
    return np.indices((regimes,) * (order + 1)).reshape(order + 1, -1).T.copy()


def run_filter(y: Floats, parameters: Parameters) -> tuple[float, Floats]:
    """The log-likelihood given the first `order` values, and the filtered states' probabilities."""
    means, sds, lags, transition = parameters
    past, polynomial = histories(means.size, lags.size), np.append(1, -lags)
    stationary = np.linalg.solve(np.eye(means.size) - transition.T + 1, np.ones(means.size))
    predicted = stationary[past[:, -1]] * transition[past[:, 1:], past[:, :-1]].prod(axis=1)
    surprises = np.convolve(y, polynomial, "valid")[:, None] - means[past] @ polynomial
    log_density = -0.5 * (surprises / sds[past[:, 0]]) ** 2 - np.log(sds[past[:, 0]])
    is_skipped = np.isnan(log_density[:, 0])
    log_density[is_skipped] = 0
    peak = log_density.max(axis=1, keepdims=True)
    filtered = np.exp(np.maximum(log_density - peak, -600))
    constant = peak.sum() - np.sum(~is_skipped) * math.log(2 * math.pi) / 2
    return _recurse(filtered, predicted, transition) + constant, filtered


@kernel
def _recurse(filtered: Floats, predicted: Floats, transition: Floats) -> float:
    """Turn each period's densities into its filtered probabilities."""
    regimes, log_likelihood = len(transition), 0.0
    block = predicted.size // regimes  # states that share their newest regime
    for row in filtered:
        evidence = 0.0
        for state in range(row.size):
            row[state] *= predicted[state]
            evidence += row[state]
            predicted[state] = 0.0
        log_likelihood += math.log(evidence)
        for state in range(row.size):
            row[state] /= evidence
            newest = np.uint32(state) // np.uint32(block)  # narrow, since division is slow
            kept = np.uint32(state) // np.uint32(regimes)
            for following in range(regimes):
                predicted[following * block + kept] += row[state] * transition[newest, following]
    return log_likelihood


def smooth(filtered: Floats, parameters: Parameters) -> Floats:
    regimes, states = parameters.means.size, np.arange(filtered.shape[1])
    step = np.zeros((states.size, states.size))
    for following in range(regimes):
        chance = parameters.transition[states * regimes // states.size, following]
        step[states, (following * states.size + states) // regimes] = chance
    smoothed, predicted = filtered.copy(), np.maximum(filtered @ step, 1e-300)
    for t in range(len(filtered) - 2, -1, -1):
        smoothed[t] *= step @ (smoothed[t + 1] / predicted[t])
    return smoothed
