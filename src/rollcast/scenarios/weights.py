"""A scenario favours the posterior draws that make it likely: their parameters, and their last
volatility and trend. With these weights its paths are those that rejection sampling would keep."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax
lazy from scipy.optimize import brentq

from rollcast.arrays import Floats

FEWEST_DRAWS = 100  # effective ones


class Weights(NamedTuple):
    shares: Floats  # (simulation, draw), which sum to 1
    power: float  # to which the chances were raised

    def effective_paths(self, of_each: Floats) -> float:
        """Given how many each simulation has of each draw."""
        return float(1 / np.sum(self.shares**2 / of_each))


def weigh(log_chances: Floats) -> Weights:
    """Where a few draws would take nearly all the weight, it is flattened until enough share it.

    At a power of 0 the scenario would leave the posterior as it is, as in Banbura, Giannone and
    Lenza (2015). At 1 it is Waggoner and Zha's (1999) forecast.
    """
    fewest = min(FEWEST_DRAWS, log_chances.shape[1] / 2)

    def spare_draws(power: float) -> float:
        return float(1 / np.sum(softmax(power * log_chances).sum(axis=0) ** 2) - fewest)

    power = 1.0 if spare_draws(1) >= 0 else brentq(spare_draws, 0, 1)
    return Weights(softmax(power * log_chances), power)
