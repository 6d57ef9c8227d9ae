"""Conditions on a nonlinear VAR, by a particle filter for each posterior draw.

In each period: (1) draw the volatilities; (2) draw the shocks given that period's conditions, in
which they are linear, so that every particle meets them; (3) weigh each particle by the chance that
it gave them; (4) resample whole histories, which is how a later condition moves earlier periods.
A guide may favour, in (4), the particles that are on course (Pitt and Shephard 1999).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import logsumexp

from rollcast.arrays import Floats, Integers
from rollcast.models.conditioning.gaussian import covariance, solve
from rollcast.models.conditioning.limits import Limits, draw_in_turn
from rollcast.models.conditioning.system import Scales, State, System

# From the values so far to each particle's log chance of meeting the later conditions, roughly.
Guide = Callable[[Floats], Floats]
PARTICLES_A_START = 8  # that share the volatilities which the first period's values imply


class Particles(NamedTuple):
    """Of equal weight."""

    values: Floats  # (period, draw, particle, series)
    state: State
    ancestors: Integers  # (draw, particle): whose first period each one shares
    log_chance: Floats  # (draw,): of the conditions, given the first period's exact values

    def taken(self, chosen: Integers) -> Particles:
        """`chosen` is (draw, particle)."""
        draws = np.arange(len(chosen))[:, None]
        state = State(*(array[draws, chosen] for array in self.state))
        values, ancestors = self.values[:, draws, chosen], self.ancestors[draws, chosen]
        return Particles(values, state, ancestors, self.log_chance)


def run_filter(
    system: System, limits: Limits, size: int, rng: Generator, guide: Guide | None = None
) -> Particles:
    """That many particles for each draw, through the last period with a condition."""
    nothing = np.empty((0, system.draws, size, system.series))
    ancestors = np.tile(np.arange(size), (system.draws, 1))
    cloud = Particles(nothing, system.origin(size), ancestors, np.zeros(system.draws))
    log_weights: Floats = np.zeros((system.draws, size))
    for period in range(limits.periods):
        now, state = limits.only(limits.last_period == period, period + 1), cloud.state
        # Particles all start alike, so the first values say nothing of them but their volatility.
        # That is sampled outright, as weights would fail on a wide edge in a wild quarter.
        is_settled = now.is_exact & (period == 0)
        if is_settled.any():
            scales = _first_scales(system, now.only(is_settled, 1), size, rng)
        else:
            scales = system.volatility.step(state.log_variance, period, rng)
        location, variance = system.location(state), system.volatility.variance(scales)
        shocks = np.sqrt(variance) * system.normals(size, rng)
        if now.low.size:
            expected = now.sums(np.concatenate([cloud.values, location[None]]))
            shocks, log_chances = _meet(now, expected, system.impact, variance, shocks, rng)
            log_weights += log_chances[..., ~is_settled].sum(axis=-1)
        state = system.advanced(state, location, shocks)._replace(log_variance=scales.log_variance)
        values = np.concatenate([cloud.values, system.newest(state)[None]])

        is_last = period == limits.periods - 1
        promise = guide(values) if guide and not is_last else np.zeros_like(log_weights)
        log_total = logsumexp(log_weights + promise, axis=1)
        chosen = systematic(np.exp(log_weights + promise - log_total[:, None]), size, rng)
        log_chance = cloud.log_chance + log_total - np.log(size)
        cloud = Particles(values, state, cloud.ancestors, log_chance).taken(chosen)
        log_weights = -np.take_along_axis(promise, chosen, axis=1)
    return cloud


def effective_size(ancestors: Integers) -> Floats:
    """For each draw, how many independent first periods its particles are worth."""
    draws, size = ancestors.shape
    numbers = np.arange(draws)[:, None] * (ancestors.max() + 1) + ancestors
    siblings = np.bincount(numbers.ravel())[numbers]
    return size**2 / siblings.sum(axis=1)


def _first_scales(system: System, values: Limits, size: int, rng: Generator) -> Scales:
    starts = -(-size // PARTICLES_A_START)
    found = solve(system, values, system.noise(1, starts, rng)[0], rng).scales
    return Scales(*(array[0][:, np.arange(size) % starts] for array in found))


def _meet(
    now: Limits, expected: Floats, impact: Floats, variance: Floats, free: Floats, rng: Generator
) -> tuple[Floats, Floats]:
    """Shocks that meet one period's conditions, and each one's log chance given those before it."""
    responses = now.weights[:, -1] @ impact.mT  # (draw, condition, shock)
    spread = covariance(responses, variance, responses)
    distances, log_chances = draw_in_turn(now, expected, spread, rng)
    missing = distances - free @ responses.mT
    pull = np.linalg.solve(spread, missing[..., None])[..., 0]
    return free + variance * (pull @ responses), log_chances


def systematic(weights: Floats, size: int, rng: Generator) -> Integers:
    """That many columns from each row, whose weights sum to 1, with one uniform number a row."""
    rows, columns = weights.shape
    ends = np.floor(size * weights.cumsum(axis=1) + rng.random((rows, 1))).astype(int).clip(0, size)
    ends[:, -1] = size
    copies = np.diff(ends, axis=1, prepend=0)
    return np.tile(np.arange(columns), rows).repeat(copies.ravel()).reshape(rows, size)
