"""Run one chain, and record forecasts and fits along its way."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.bias import bias_at, discourage
from rollcast.models.deep_gp.lattice import draw_knots, predict, regress
from rollcast.models.deep_gp.layers import CAPACITY, Layers, copy_draw, place, propagate
from rollcast.models.deep_gp.moves import Chain, Posterior, sweep
from rollcast.sampling.jit import kernel, step


class Records(NamedTuple):
    """One row for each recorded state, in standardised units."""

    log_weight: Floats  # (records,): undoes the tilt
    hyper: Floats  # (records, depth + 1)
    value: Floats  # (records, horizons)
    location: Floats  # (records, horizons)
    scale: Floats  # (records, horizons)
    fitted: Floats  # (records, points)
    noise_sd: Floats  # (records,)
    speed: Floats  # (records, points - 1): outer length scales from one period to the next


def new_records(records: int, depth: int, points: int, horizons: int) -> Records:
    widths = [(), (depth + 1,), (horizons,), (horizons,), (horizons,), (points,), (), (points - 1,)]
    return Records(*(np.zeros((records, *width)) for width in widths))


@kernel
def walk(
    posterior: Posterior,
    chain: Chain,
    warmup: int,
    thin: int,
    extended: Layers,
    records: Records,
    rng: Generator,
) -> bool:
    """Learn the tilt for `warmup` sweeps, then fill `records`. False if the start is too rough.

    `extended` is scratch, with room for the forecast periods.
    """
    state, outer = chain.current, posterior.rates.size - 2
    if not propagate(posterior.filter, state, 0, outer + 1, posterior.max_knots, rng):
        return False
    for sweeps in range(1 - warmup, 1 + thin * records.log_weight.size):
        sweep(posterior, chain, rng)
        if sweeps <= 0:
            discourage(chain.bias, state.hyper)
        elif sweeps % thin == 0:
            _record_fit(posterior, chain, records, sweeps // thin - 1)
            _record_forecast(posterior, chain, extended, records, sweeps // thin - 1, rng)
    return True


@step
def _record_fit(posterior: Posterior, chain: Chain, records: Records, row: int) -> None:
    state = chain.current
    records.log_weight[row] = -bias_at(chain.bias, state.hyper)
    records.noise_sd[row] = state.scales[1]
    for j in range(state.hyper.size):
        records.hyper[row, j] = state.hyper[j]
    for i in range(posterior.y.size):
        records.fitted[row, i] = state.scales[0] * state.values[-1, i]
    length_scale = math.exp(state.hyper[-2] / 2)
    for i in range(posterior.y.size - 1):
        records.speed[row, i] = abs(state.values[-2, i + 1] - state.values[-2, i]) / length_scale


@step
def _record_forecast(
    posterior: Posterior, chain: Chain, extended: Layers, records: Records, row: int, rng: Generator
) -> None:
    """Continue the latent layers into the future; given them, the forecast is Student's t."""
    filter, fit, points = posterior.filter, chain.fit, posterior.y.size
    outer, g = posterior.rates.size - 2, math.exp(chain.current.hyper[-1])
    copy_draw(chain.current, extended, outer)
    propagate(filter, extended, 0, outer, CAPACITY, rng)
    place(filter, extended, outer, CAPACITY)
    positions = extended.positions[outer]
    squares, _ = regress(filter, fit, positions, posterior.y, g)
    tau = math.sqrt(squares / (2 * rng.standard_gamma(points / 2)))
    draw_knots(
        filter, fit, tau, tau * math.sqrt(g), extended.knots[outer], extended.span[outer], rng
    )
    propagate(filter, extended, outer, outer + 1, CAPACITY, rng)
    for ahead in range(positions.size - points):
        mean, variance = predict(filter, fit, positions[points + ahead])
        records.location[row, ahead] = mean
        records.scale[row, ahead] = math.sqrt(squares / points * g * (1 + variance))
        noise = math.sqrt(g) * rng.standard_normal()
        records.value[row, ahead] = tau * (extended.values[-1, points + ahead] + noise)
