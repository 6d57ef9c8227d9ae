"""The benchmarks that any model should beat."""

from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.models.base import Forecast, Model
from rollcast.models.bounds import censored
from rollcast.models.unknowns import guess_and_directions, solve_unknowns
from rollcast.models.window import Window

ROUNDING = 1e-9


class Naive(Model):
    @property
    def takes_gaps(self) -> bool:
        return True


class Mean(Naive):
    """Independent normal draws with the window's mean and sample standard deviation."""

    type: Literal["mean"] = "mean"

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        y, directions = guess_and_directions(window)
        unknowns = solve_unknowns(y, np.column_stack([directions, -np.ones(y.size)]))
        mean, sd = unknowns.mean[-1], np.sqrt(unknowns.squares / unknowns.dof)
        paths = rng.normal(mean, sd, (self.draws, horizons))
        return censored(Forecast.univariate(paths, mean, sd), window)


class RandomWalk(Naive):
    """The last value plus normal steps, sized like the window's changes."""

    type: Literal["random_walk"] = "random_walk"
    drift: bool = False
    """Whether steps have the window's mean change, rather than zero, as their mean."""

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        y, directions = guess_and_directions(window)
        if self.drift:  # one more unknown, which takes a trend out and leaves the last value be
            directions = np.column_stack([directions, np.arange(y.size)[::-1]])
        unknowns = solve_unknowns(np.diff(y), np.diff(directions, axis=0))
        drift = unknowns.mean[-1] if self.drift else 0.0
        sd, ahead = np.sqrt(unknowns.squares / unknowns.dof), np.arange(1, horizons + 1)
        # The last value may be missing itself.
        last = y[-1] + directions[-1] @ unknowns.mean
        last_sd = sd * np.linalg.norm(directions[-1] @ unknowns.root)
        paths = rng.normal(drift, sd, (self.draws, horizons)).cumsum(axis=1)
        paths += rng.normal(last, last_sd, (self.draws, 1))
        scale = np.hypot(sd * np.sqrt(ahead), last_sd)
        return censored(Forecast.univariate(paths, last + drift * ahead, scale), window)


class MovingAverage(Naive):
    """The mean of the last year, at every horizon: Atkeson and Ohanian's rule for inflation."""

    type: Literal["moving_average"] = "moving_average"
    periods: int | None = Field(None, ge=1, le=1000)
    """How many of the last values are averaged. By default, a year's."""

    @property
    def shortest_window(self) -> int:
        return (self.periods or 12) + 4

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        y, directions = guess_and_directions(window)
        weights = _weights(directions, self.periods or window.periods_per_year)
        averages = sliding_window_view(y, weights.size) @ weights
        doubts = sliding_window_view(directions, weights.size, axis=0) @ weights
        averages[np.any(np.abs(doubts) > ROUNDING, axis=1)] = np.nan
        # The rule has no model, so its errors get the covariance that they had in the window.
        outcomes = np.append(window.y[weights.size :], np.full(horizons, np.nan))
        errors = sliding_window_view(outcomes, horizons) - averages[:, None]
        if np.isfinite(errors).sum(axis=0).min() < 2:
            raise InputError(f"the window is too short to show the rule's errors {horizons} ahead.")
        sds = np.sqrt(np.nanmean(errors**2, axis=0))
        past = np.nan_to_num(errors)
        values, vectors = np.linalg.eigh(past.T @ past)
        root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
        shocks = rng.standard_normal((self.draws, horizons)) @ root / np.linalg.norm(root, axis=0)
        return censored(Forecast.univariate(averages[-1] + sds * shocks, averages[-1], sds), window)


def _weights(directions: Floats, periods: int) -> Floats:
    """On the last values: as even as can be, while their average is known despite any gap."""
    while True:
        last = directions[-periods:]
        weights = 1 - last @ np.linalg.lstsq(last, np.ones(periods))[0]
        if weights.sum() > ROUNDING:
            return weights / weights.sum()
        periods += 1
