"""Any VAR's posterior draws as a law of motion, in standardised units.

    y_t = mean(y_t-1, ..., y_t-p) + walk_t-1 + u_t @ impact,    u_t ~ N(0, diag(variance_t))

Arrays are (posterior draw, its path, ...), after an axis of periods if they have one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.information import Information


class Scales(NamedTuple):
    """What sets the shocks' variances."""

    log_variance: Floats  # which persists
    inflation: Floats  # of heavy tails, which does not


class Volatility(Protocol):
    """The law of the shocks' variances."""

    @property
    def is_fixed(self) -> bool:
        """If so, conditions cannot inform it."""

    @property
    def starts(self) -> int:
        """How many draws from its prior to choose among, for `updated` to go on from."""

    @property
    def last_log_variance(self) -> Floats:
        """At the origin."""

    def step(self, log_variance: Floats, period: int, rng: Generator) -> Scales:
        """Draw a period's, from the log variance of the period before."""

    def variance(self, scales: Scales) -> Floats:
        """Of each shock. Its axis of paths may have length one."""

    def updated(self, scales: Scales, shocks: Floats, rng: Generator) -> Scales:
        """A move that leaves the law of the first periods' scales, given their shocks, intact."""


class State(NamedTuple):
    """All that the next period depends on."""

    predictors: Floats  # through all series, lag by lag
    walk: Floats
    log_variance: Floats


@dataclass(frozen=True)
class System:
    columns: Integers  # (series,): their places in the window. A constant series has none
    centre: Floats  # (series,), like the next
    unit: Floats
    start: Floats  # (draw, predictor)
    mean: Callable[[Floats], Floats]  # from (draw, path, predictor) to (draw, path, series)
    slopes: Floats | None  # (draw, series, predictor), if that mean is linear
    impact: Floats  # (draw, shock, series)
    volatility: Volatility
    drifts: bool = False  # if so, the last shocks are the walk's steps, one for each series

    @property
    def draws(self) -> int:
        return len(self.impact)

    @property
    def series(self) -> int:
        return self.columns.size

    def origin(self, paths: int) -> State:
        return State(
            self.start[:, None].repeat(paths, axis=1),
            np.zeros((self.draws, paths, self.series)),
            self.volatility.last_log_variance.repeat(paths, axis=1),
        )

    def location(self, state: State) -> Floats:
        return self.mean(state.predictors) + state.walk

    def normals(self, paths: int, rng: Generator) -> Floats:
        return rng.standard_normal((self.draws, paths, self.impact.shape[1]))

    def noise(self, periods: int, paths: int, rng: Generator) -> tuple[Scales, Floats]:
        """The first periods' scales and standard normals, drawn as free paths draw them."""
        log_variance, scales, normals = self.origin(paths).log_variance, [], []
        for period in range(periods):
            scales.append(self.volatility.step(log_variance, period, rng))
            normals.append(self.normals(paths, rng))
            log_variance = scales[-1].log_variance
        return Scales(*map(np.stack, zip(*scales, strict=True))), np.stack(normals)

    def advanced(self, state: State, location: Floats, shocks: Floats) -> State:
        """One period on. The log variance is the caller's to replace."""
        value = location + shocks @ self.impact
        predictors = np.concatenate([value, state.predictors[..., : -self.series]], axis=-1)
        walk = state.walk + shocks[..., -self.series :] if self.drifts else state.walk
        return State(predictors, walk, state.log_variance)

    def newest(self, state: State) -> Floats:
        """A copy, so that the older lags can be freed."""
        return state.predictors[..., : self.series].copy()

    def follow(self, shocks: Floats) -> tuple[Floats, State]:
        """The values that these shocks lead to from the origin, and the state after them."""
        state, values = self.origin(shocks.shape[2]), []
        for of_period in shocks:
            state = self.advanced(state, self.location(state), of_period)
            values.append(self.newest(state))
        return np.stack(values), state


def first_predictors(posterior: Arrays, information: Information, lags: int) -> Floats:
    """(chain, draw or one, predictor): the last rows, with any cells that the posterior drew."""
    columns = posterior["columns"][0]
    is_drawn = posterior.get("is_drawn", np.zeros((1, lags, columns.size), bool))
    may_lack = np.ones((lags, information.window.data.shape[1]), bool)
    may_lack[:, columns] = is_drawn[0]
    rows = information.past(lags, may_lack)[:, columns] - posterior["centre"][:, None]
    rows = (rows / posterior["unit"][:, None])[:, None]
    if "recent" in posterior:
        rows = np.where(is_drawn[:, None], posterior["recent"], rows)
    return rows[:, :, ::-1].reshape(*rows.shape[:2], -1)
