"""The Gibbs sampler of `ucsv`: y_t = trend_t + noise_t, and trend_t = trend_t-1 + step_t.

The log variances of the noise and of the steps are random walks, drawn in the non-centred form of
Chan (2018). Values are in units of the sd of the series' changes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.latent import Latent, draw_latent, new_latent
from rollcast.models.scales import NEGLIGIBLE_VARIANCE, centre_and_unit, least_variance
from rollcast.models.ucsv import RECENT, Ucsv
from rollcast.models.window import Window
from rollcast.sampling.floors import Floors, new_floors, update_floored_variance
from rollcast.sampling.future import RECORDED, record_volatility
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import Volatility, VolatilityPrior, new_volatility

LEVEL_SD = 3.0  # of the prior on each log variance before the window, about 0
FIRST_TREND_SD = 10.0  # of the prior on the first trend, about the first value
PEG_FLOOR = 0.25  # the least sd of a pegged series' steps, as a share of its typical move


class Shocks(NamedTuple):
    """The noise, or the trend's steps."""

    volatility: Volatility
    floors: Floors
    values: Floats  # (periods,), like the next. The first step is from the prior mean, 0.
    precision: Floats


class State(NamedTuple):
    latent: Latent
    trend: Floats  # (periods,)
    noise: Shocks
    steps: Shocks
    unit_root: Floats  # [1], the slope of the trend on its lag
    scratch: Floats  # (periods,)


class Draws(NamedTuple):
    """Each array's first axis is the draw."""

    earlier_trend: Floats  # just before the recent periods
    recent: Floats  # (draw, RECENT), like the next two
    noise_variance: Floats
    trend_variance: Floats
    noise_volatility: Floats  # (draw, RECORDED), like the next
    trend_volatility: Floats


class UcsvSampler:
    def __init__(self, model: Ucsv, window: Window) -> None:
        known, year, periods = window.known_y, window.periods_per_year, window.y.size
        # An exact trend has changes, but they have no sd.
        changes = np.diff(known)
        self.unit = max(float(centre_and_unit(changes)[1]), 0.1 * np.abs(changes).mean())
        self.centre = known[0]
        self.column = window.data.columns.get_indexer(window.targets[:1])
        prior = VolatilityPrior(
            random_walk=True, level_sd=LEVEL_SD, shock_scale=model.volatility_sd / math.sqrt(year)
        )

        def shocks(tails: str, unmodelled: int, floor: float) -> Shocks:
            volatility = new_volatility(prior, new_tails(tails, 1, periods - unmodelled, year), 1)
            floors = new_floors(np.array([floor]), np.array([floor]))
            return Shocks(volatility, floors, np.zeros(periods), np.ones(periods))

        noise = shocks(model.tails, 0, NEGLIGIBLE_VARIANCE)
        steps = shocks("normal", 1, least_variance(known / self.unit, PEG_FLOOR))
        steps.precision[0] = FIRST_TREND_SD**-2
        latent = new_latent(window, self.centre, self.unit)
        # Start with every spike taken for noise, or the trend may keep it for long.
        noise.precision[:] = 1 / np.maximum(1, _spikes(latent.series) ** 2)
        self.state = State(latent, np.zeros(periods), noise, steps, np.ones(1), np.zeros(periods))

    def constants(self) -> Arrays:
        return {
            "column": self.column,
            "centre": np.array(self.centre),
            "unit": np.array(self.unit),
            "floor": np.array(self.state.steps.floors.variance[0]),
            "is_drawn": self.state.latent.is_drawn[-RECENT:],
        }

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        recent, records = np.empty((3, gaps.size, RECENT)), np.empty((2, gaps.size, len(RECORDED)))
        draws = Draws(np.empty(gaps.size), *recent, *records)
        _sample(self.state, gaps, draws, rng)
        return draws._asdict()


def _spikes(y: Floats) -> Floats:
    """Each value less the median of the five around it."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(y, 2, "reflect"), 5)
    return y - np.median(around, axis=1)


@kernel
def _sample(state: State, gaps: Integers, draws: Draws, rng: Generator) -> None:
    start = state.trend.size - RECENT
    for draw, gap in enumerate(gaps):
        for _ in range(gap):
            _sweep(state, rng)
        draws.earlier_trend[draw] = state.trend[start - 1]
        for t in range(RECENT):
            draws.recent[draw, t] = state.latent.series[start + t]
            draws.noise_variance[draw, t] = 1 / state.noise.precision[start + t]
            draws.trend_variance[draw, t] = 1 / state.steps.precision[start + t]
        record_volatility(state.noise.volatility, draws.noise_volatility[draw : draw + 1])
        record_volatility(state.steps.volatility, draws.trend_volatility[draw : draw + 1])


@step
def _sweep(state: State, rng: Generator) -> None:
    noise, steps = state.noise, state.steps
    _draw_trend(state, rng)
    # A drawn cell moves once with the noise, and once with the trend: either may hold it tight.
    draw_latent(state.latent, state.unit_root[:0], noise.values, noise.precision, rng)
    draw_latent(state.latent, state.unit_root, steps.values, steps.precision, rng)
    for t in range(state.trend.size):
        state.trend[t] = state.latent.series[t] - noise.values[t]
    update_floored_variance(noise.floors, noise.volatility, 0, noise.values, noise.precision, rng)
    later, precision = steps.values[1:], steps.precision[1:]
    update_floored_variance(steps.floors, steps.volatility, 0, later, precision, rng)


@step
def _draw_trend(state: State, rng: Generator) -> None:
    """Filter forwards, and sample backwards (Carter and Kohn 1994)."""
    y, trend, variances = state.latent.series, state.trend, state.scratch
    noise, steps = state.noise, state.steps
    mean = variance = 0.0
    for t in range(y.size):
        variance += 1 / steps.precision[t]
        variance /= 1 + variance * noise.precision[t]
        mean += variance * noise.precision[t] * (y[t] - mean)
        trend[t], variances[t] = mean, variance
    trend[-1] += math.sqrt(variance) * rng.standard_normal()
    for t in range(y.size - 2, -1, -1):
        variance = variances[t] / (1 + variances[t] * steps.precision[t + 1])
        trend[t] += variance * steps.precision[t + 1] * (trend[t + 1] - trend[t])
        trend[t] += math.sqrt(variance) * rng.standard_normal()
    for t in range(y.size):
        noise.values[t] = y[t] - trend[t]
        steps.values[t] = trend[t] - (trend[t - 1] if t else 0.0)
