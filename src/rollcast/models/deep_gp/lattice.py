"""A stationary Gaussian process as white noise on a lattice, smoothed by a short filter.

f(u) = sum_j knot_j * filter(u / spacing - j), with independent N(0, 1) knots (Higdon 2002).
Each point touches a fixed number of knots, its *taps*, whatever the length scale.
A *position* is an input in units of the lattice: input / sqrt(theta) / spacing.
"""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rollcast.arrays import Floats
from rollcast.sampling.jit import inline, step
from rollcast.sampling.lanes import full, load, total

BLOCK = 12  # taps in one vector operation
PHASES = 256  # rows of the filter's table between two knots

# kernel: spacing in length scales, taps, and the spectral density up to a constant
_SHAPES = {
    "squared_exponential": (0.4, BLOCK, lambda omega: np.exp(-(omega**2) / 4)),
    "matern52": (0.25, 3 * BLOCK, lambda omega: (5 + omega**2) ** -3),
    "matern32": (0.2, 4 * BLOCK, lambda omega: (3 + omega**2) ** -2),
}


class Filter(NamedTuple):
    spacing: float
    taps: int
    table: Floats  # (PHASES + 1, taps): weights of the knots from floor(position) on


@cache
def make_filter(name: str) -> Filter:
    """Tabulate the Fourier transform of the root of the kernel's spectral density."""
    spacing, taps, density = _SHAPES[name]
    # The Matern densities have long tails. Rolling them off around the lattice's Nyquist
    # frequency keeps the process stationary and the filter short.
    omega = (np.arange(2048) + 0.5) / 2048 * 2 * np.pi / spacing
    roll_off = 1 if taps == BLOCK else np.exp(-((omega * spacing / np.pi) ** 8))
    steps = np.arange(taps * PHASES + 1) / PHASES - taps // 2
    amplitudes = np.sqrt(density(omega)) * roll_off
    # Not by BLAS, whose rounding depends on its threads: a chain would take another path.
    waves = (np.cos(np.outer(part * spacing, omega)) for part in np.array_split(steps, taps))
    shape = np.concatenate([np.einsum("ij,j", wave, amplitudes) for wave in waves])
    table = shape[np.arange(PHASES + 1)[:, None] + PHASES * np.arange(taps - 1, -1, -1)]
    return Filter(spacing, taps, table / np.sqrt(np.mean(np.sum(table[:-1] ** 2, axis=1))))


@inline
def _locate(filter: Filter, position: float) -> tuple[int, int, float]:
    """A position's first knot, its offset in the table, and how far it is to the next row."""
    fine = position * PHASES
    row = int(fine)
    return row // PHASES, row % PHASES * filter.taps, fine - row


@step
def evaluate(
    filter: Filter, knots: Floats, positions: Floats, values: Floats, slopes: Floats
) -> None:
    """The function at each position, and its slope per unit of position."""
    for i in range(positions.size):
        first, row, fraction = _locate(filter, positions[i])
        below = above = full(0.0, BLOCK)
        for tap in range(0, filter.taps, BLOCK):
            nearby = load(knots, first + tap, BLOCK)
            below += nearby * load(filter.table, row + tap, BLOCK)
            above += nearby * load(filter.table, row + filter.taps + tap, BLOCK)
        rise = total(above - below)
        values[i] = total(below) + fraction * rise
        slopes[i] = rise * PHASES


@inline
def touched(filter: Filter, positions: Floats) -> tuple[int, int]:
    """The first knot that the positions touch, and one past the last."""
    low = high = int(positions[0])
    for i in range(positions.size):
        low, high = min(low, int(positions[i])), max(high, int(positions[i]))
    return low, high + filter.taps


@inline
def weigh(filter: Filter, position: float, gain: float, of_slope: bool, tap: int) -> Any:
    """A block of the weights that make gain * f(position), or its slope, out of the knots."""
    _, row, fraction = _locate(filter, position)
    of_below, of_rise = (0.0, gain * PHASES) if of_slope else (gain, gain * fraction)
    below = load(filter.table, row + tap, BLOCK)
    return of_below * below + of_rise * (load(filter.table, row + filter.taps + tap, BLOCK) - below)
