"""Many paths for each posterior draw, so that the draw's own mean forecast is known well.

Paths are (period, draw, path, series), in the system's standardised units.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp, stdtr

from rollcast.arrays import Floats
from rollcast.models.conditioning.gaussian import covariance, flat, responses, solve
from rollcast.models.conditioning.limits import Limits, draw_in_turn
from rollcast.models.conditioning.particles import Guide, effective_size, run_filter
from rollcast.models.conditioning.paths import free_laws
from rollcast.models.conditioning.system import System

VOLATILITY_PATHS = 12  # over which a draw's chance of the conditions is averaged
GUIDE_PATHS = 6000  # from which a guide is learned
GUIDE_DOF = 4  # heavy tails keep a guide from discarding particles that it misjudges


class Simulated(NamedTuple):
    paths: Floats
    effective: Floats  # (draw,): how many independent paths each draw's are worth
    log_chance: Floats  # (draw,): of those conditions that `log_chances` cannot judge


def mirrored_pairs(system: System, limits: Limits, horizons: int, rng: Generator) -> Simulated:
    """For a linear mean, two paths a draw with opposite luck. Their mean has none."""
    own_stream = rng.spawn(1)[0]
    log_variance, shocks, later = system.origin(1).log_variance, [], []
    if limits.periods:
        scales, normals = system.noise(limits.periods, 1, rng)
        solution = solve(system, limits, scales, own_stream)
        log_variance = solution.scales.log_variance[-1]
        shocks = list(np.concatenate([solution.shocks(normals), solution.shocks(-normals)], axis=2))
    for period in range(limits.periods, horizons):
        scales = system.volatility.step(log_variance, period, rng)
        luck = np.sqrt(system.volatility.variance(scales)) * system.normals(1, rng)
        later.append(np.concatenate([luck, -luck], axis=1))
        log_variance = scales.log_variance
    paths, _ = system.follow(np.stack(shocks + later))
    return Simulated(paths, np.full(system.draws, 2.0), np.zeros(system.draws))


def particles(
    system: System, limits: Limits, horizons: int, size: int, guide: Guide | None, rng: Generator
) -> Simulated:
    cloud = run_filter(system, limits, size, rng, guide)
    everything = np.arange(system.series)
    later = free_laws(system, cloud.state, range(limits.periods, horizons), everything, rng)[0]
    paths = np.concatenate([cloud.values, later])
    return Simulated(paths, effective_size(cloud.ancestors), cloud.log_chance)


def log_chances(system: System, both: Limits, edge: Limits, rng: Generator) -> Floats:
    """For each draw, that of `both` the edge and a scenario given the `edge`, up to a constant.

    It judges the conditions that are linear in the shocks, which particles leave to it.
    """
    if system.slopes is None:
        both, edge = (one.only(one.is_exact & (one.last_period == 0), 1) for one in (both, edge))
    if both.low.size == edge.low.size:
        return np.zeros(system.draws)
    scales, normals = system.noise(both.periods, VOLATILITY_PATHS, rng)
    calm, _ = system.follow(np.zeros_like(normals[:, :, :1]))

    def log_chance(limits: Limits) -> Floats:
        if not limits.low.size:
            return np.zeros(system.draws)
        variance = flat(system.volatility.variance(scales)[: limits.periods])
        to_shocks = responses(system, limits.weights)
        expected = limits.sums(calm[: limits.periods]).repeat(VOLATILITY_PATHS, axis=1)
        _, each = draw_in_turn(limits, expected, covariance(to_shocks, variance, to_shocks), rng)
        total: Floats = logsumexp(each.sum(axis=-1), axis=1)
        return total

    return log_chance(both) - log_chance(edge)


def learn_guide(limits: Limits, plain: Floats) -> Guide:
    """It judges particles by the next conditions, which it regresses on plain paths so far."""
    pilot = plain[:, :, : -(-GUIDE_PATHS // plain.shape[1])]
    outcomes = limits.sums(pilot[: limits.periods])

    def guide(values: Floats) -> Floats:
        period = len(values) - 1
        is_next = limits.last_period == limits.last_period[limits.last_period > period].min()
        chosen = limits.only(is_next, limits.periods)
        x = _features(chosen, pilot[: period + 1])
        x, y = x.reshape(-1, x.shape[-1]), outcomes[..., is_next].reshape(-1, is_next.sum())
        slopes = np.linalg.lstsq(x.T @ x, x.T @ y, rcond=1e-10)[0]
        mean, sd = _features(chosen, values) @ slopes, np.std(y - x @ slopes, axis=0)
        low, high = (chosen.low - mean) / sd, (chosen.high - mean) / sd
        is_exact = chosen.is_exact
        log_density = -(GUIDE_DOF + 1) / 2 * np.log1p(low[..., is_exact] ** 2 / GUIDE_DOF)
        chance = stdtr(GUIDE_DOF, high[..., ~is_exact]) - stdtr(GUIDE_DOF, low[..., ~is_exact])
        return log_density.sum(axis=-1) + np.log(chance.clip(1e-300)).sum(axis=-1)

    return guide


def _features(limits: Limits, values: Floats) -> Floats:
    """The last two periods' values, what the sums have come to so far, and a constant."""
    constant = np.ones((*values.shape[1:3], 1))
    return np.concatenate([*values[-2:], limits.sums(values), constant], axis=-1)
