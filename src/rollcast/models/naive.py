"""The benchmarks that any model should beat."""

from typing import Literal

import numpy as np
from numpy.random import Generator

from rollcast.models.base import Forecast, Model, Window


class Mean(Model):
    """Independent normal draws with the window's mean and sample standard deviation."""

    type: Literal["mean"] = "mean"

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        mean, sd = window.y.mean(), window.y.std(ddof=1)
        return Forecast.univariate(rng.normal(mean, sd, (self.draws, horizons)), mean, sd)


class RandomWalk(Model):
    """The last value plus normal steps, sized like the window's changes."""

    type: Literal["random_walk"] = "random_walk"
    drift: bool = False
    """Whether steps have the window's mean change, rather than zero, as their mean."""

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        changes, ahead = np.diff(window.y), np.arange(1, horizons + 1)
        drift = changes.mean() if self.drift else 0.0
        sd = np.sqrt(np.sum((changes - drift) ** 2) / (changes.size - self.drift))
        paths = window.y[-1] + rng.normal(drift, sd, (self.draws, horizons)).cumsum(axis=1)
        return Forecast.univariate(paths, window.y[-1] + drift * ahead, sd * np.sqrt(ahead))
