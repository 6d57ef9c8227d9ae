"""What is kept of a particle: its forecast, its fit and its warp."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.kalman import draw_knots, predict, regress
from rollcast.models.deep_gp.layers import (
    CAPACITY,
    Layers,
    copy_draw,
    per_length_scale,
    place,
    propagate,
)
from rollcast.models.deep_gp.moves import Level, level_data
from rollcast.models.deep_gp.particles import Particles, unpack
from rollcast.models.deep_gp.posterior import Posterior
from rollcast.sampling.jit import kernel, step

WARPS_KEPT = 100  # of each chain: a band needs no more, and a long series has no room for all


class Records(NamedTuple):
    """In standardised units."""

    hyper: Floats  # (draws, depth + 1)
    value: Floats  # (draws, horizons), like the next two
    location: Floats
    scale: Floats
    travelled: Floats  # (draws,): outer length scales in the window
    speed: Floats  # (warps, points - 1): the same, from one period to the next
    fitted: Floats  # (2, points): the mean over draws of a new observation, and of its square


def new_records(hyper: Floats, points: int, horizons: int) -> Records:
    draws = len(hyper)
    value, location, scale = np.zeros((3, draws, horizons))
    speed = np.zeros((min(draws, WARPS_KEPT), points - 1))
    return Records(hyper, value, location, scale, np.zeros(draws), speed, np.zeros((2, points)))


def mixed(old: Records, new: Records, share: float, rng: Generator) -> Records:
    """With that share of the draws from `new`."""
    is_new = rng.permutation(len(old.hyper)) + rng.random() < share * len(old.hyper)
    pairs = zip(old[:-1], new[:-1], strict=True)
    rows = [np.where(is_new[: len(before)], after.T, before.T).T for before, after in pairs]
    return Records._make([*rows, old.fitted + share * (new.fitted - old.fitted)])


@kernel
def record(
    posterior: Posterior,
    level: Level,
    particles: Particles,
    chosen: Integers,
    extended: Layers,
    records: Records,
    rng: Generator,
) -> None:
    """`level` is scratch; so is `extended`, which has room for the forecast periods too."""
    outer = posterior.rates.size - 2
    for row in range(chosen.size):
        unpack(posterior, particles, chosen[row], level.state, rng)
        copy_draw(level.state, extended, outer)
        propagate(posterior.filter, extended, 0, outer, CAPACITY, rng)
        place(posterior.filter, extended, outer, CAPACITY)
        tau = _record_forecast(posterior, level, extended, records, row, rng)
        _record_fit(extended, tau, records, row)


@step
def _record_forecast(
    posterior: Posterior, level: Level, state: Layers, records: Records, row: int, rng: Generator
) -> float:
    """Given the latent layers, the forecast is Student's t. Returns the tau of its path."""
    filter, points, outer = posterior.filter, posterior.y.size, posterior.rates.size - 2
    data, horizons = level_data(posterior, level, state, outer), records.value.shape[1]
    squares, _ = regress(filter, level.kalman, data)
    for ahead in range(horizons):
        mean, variance = predict(filter, level.kalman, data, state.positions[outer, points + ahead])
        records.location[row, ahead] = mean
        records.scale[row, ahead] = math.sqrt(squares / points * (data.noise + variance))
    tau = math.sqrt(squares / (2 * rng.standard_gamma(points / 2)))
    draw_knots(filter, level.kalman, data, tau, state.knots[outer], state.span[outer], rng)
    propagate(filter, state, outer, outer + 1, CAPACITY, rng)
    for ahead in range(horizons):
        noise = math.sqrt(data.noise) * rng.standard_normal()
        records.value[row, ahead] = tau * (state.values[-1, points + ahead] + noise)
    return tau


@step
def _record_fit(state: Layers, tau: float, records: Records, row: int) -> None:
    draws, points = records.travelled.size, records.fitted.shape[1]
    g, scale = math.exp(state.hyper[-1]), per_length_scale(state, state.hyper.size - 2)
    for i in range(points):
        records.fitted[0, i] += tau * state.values[-1, i] / draws
        records.fitted[1, i] += tau**2 * (state.values[-1, i] ** 2 + g) / draws
    for i in range(points - 1):
        speed = scale * abs(state.values[-2, i + 1] - state.values[-2, i])
        records.travelled[row] += speed
        if row < len(records.speed):
            records.speed[row, i] = speed
