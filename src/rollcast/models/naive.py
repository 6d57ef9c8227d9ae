"""The benchmarks that any model should beat."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from pydantic import Field

from rollcast.errors import InputError
from rollcast.models.base import Forecast, Model
from rollcast.models.bounds import censored
from rollcast.models.window import Window


class Mean(Model):
    """Independent normal draws with the window's mean and sample standard deviation."""

    type: Literal["mean"] = "mean"

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        mean, sd = window.y.mean(), window.y.std(ddof=1)
        paths = rng.normal(mean, sd, (self.draws, horizons))
        return censored(Forecast.univariate(paths, mean, sd), window)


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
        forecast = Forecast.univariate(paths, window.y[-1] + drift * ahead, sd * np.sqrt(ahead))
        return censored(forecast, window)


class MovingAverage(Model):
    """The mean of the last year, at every horizon: Atkeson and Ohanian's rule for inflation."""

    type: Literal["moving_average"] = "moving_average"
    periods: int | None = Field(None, ge=1, le=1000)
    """How many of the last values are averaged. By default, a year's."""

    @property
    def shortest_window(self) -> int:
        return (self.periods or 12) + 4

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        periods = self.periods or window.periods_per_year
        averages = sliding_window_view(window.y, periods).mean(axis=1)
        # The rule has no model, so its errors get the covariance that they had in the window.
        outcomes = np.append(window.y[periods:], np.full(horizons - 1, np.nan))
        errors = sliding_window_view(outcomes, horizons) - averages[:-1, None]
        if np.isnan(errors[:2, -1]).any():
            raise InputError(f"the window is too short to show the rule's errors {horizons} ahead.")
        sds = np.sqrt(np.nanmean(errors**2, axis=0))
        past = np.nan_to_num(errors)
        values, vectors = np.linalg.eigh(past.T @ past)
        root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
        shocks = rng.standard_normal((self.draws, horizons)) @ root / np.linalg.norm(root, axis=0)
        return censored(Forecast.univariate(averages[-1] + sds * shocks, averages[-1], sds), window)
