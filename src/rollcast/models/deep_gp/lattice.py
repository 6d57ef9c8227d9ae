"""A stationary Gaussian process as white noise on a lattice, smoothed by a short filter.

f(u) = sum_j knot_j * filter(u / spacing - j), with independent N(0, 1) knots (Higdon 2002).
Each point touches a fixed number of knots, so regression is a banded problem in the knots
whatever the length scale and however the inputs are ordered: one solver serves every mode.
A *position* is an input in units of the lattice: input / sqrt(theta) / spacing.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.sampling.jit import index, inline, kernel, step
from rollcast.sampling.lanes import aligned_zeros, full, load, store, total

BLOCK = 12  # taps in one vector operation
ROW = 16  # entries of the band in one vector operation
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


class Regression(NamedTuple):
    """Posterior of the knots given noisy values of f, as left by `regress`.

    With design'design + noise I = L D L', and knots counted from the first one touched.
    """

    stride: int  # of `design` and `band`, whose rows end in zeros that shifted loads run into
    span: Integers  # the first knot touched, and how many
    design: Floats  # flat (points, stride): each point's weights, sorted by first knot
    base: Integers  # (points,): a point's weight on knot k is design[base + k]
    sorted_y: Floats  # (points,)
    before: Integers  # (knots,): how many points have their first knot before this one
    band: Floats  # flat (knots, stride): D L' above the diagonal
    inverse_pivot: Floats  # (knots,): 1 / D
    score: Floats  # (knots,): L^-1 design' y
    scratch: Floats  # (knots,)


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
    shape = np.einsum("ij,j", np.cos(np.outer(steps * spacing, omega)), amplitudes)
    table = shape[np.arange(PHASES + 1)[:, None] + PHASES * np.arange(taps - 1, -1, -1)]
    return Filter(spacing, taps, table / np.sqrt(np.mean(np.sum(table[:-1] ** 2, axis=1))))


def new_regression(filter: Filter, points: int, max_knots: int) -> Regression:
    rows = max_knots + filter.taps + 2
    stride = 2 * ROW * math.ceil((filter.taps + 3) / ROW)
    return Regression(
        stride=stride,
        span=np.zeros(2, np.int64),
        design=aligned_zeros((points + 1) * stride),
        base=np.zeros(points, np.int64),
        sorted_y=np.zeros(points),
        before=np.zeros(rows, np.int64),
        band=aligned_zeros(rows * stride),
        inverse_pivot=np.zeros(rows),
        score=np.zeros(rows),
        scratch=np.zeros(rows),
    )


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


@kernel
def regress(
    filter: Filter, fit: Regression, positions: Floats, y: Floats, noise: float
) -> tuple[float, float]:
    """y'(K + noise I)^-1 y and log det(K + noise I). Positions past y's end are unobserved."""
    first, end = touched(filter, positions)
    fit.span[0], fit.span[1] = first, end - first
    squares = _sort_into_design(filter, fit, positions, y)
    _normal_equations(fit, filter.taps)
    explained, log_det = _factorise(fit, filter.taps, noise)
    return (squares - explained) / noise, log_det + (y.size - fit.span[1]) * math.log(noise)


@inline
def _weigh(filter: Filter, position: float, weights: Floats, at: int) -> None:
    _, row, fraction = _locate(filter, position)
    for tap in range(0, filter.taps, BLOCK):
        below = load(filter.table, row + tap, BLOCK)
        above = load(filter.table, row + filter.taps + tap, BLOCK)
        store(weights, at + tap, below + fraction * (above - below))


@inline
def _sort_into_design(filter: Filter, fit: Regression, positions: Floats, y: Floats) -> float:
    """Counting sort by first knot, so that the points which touch a knot lie together."""
    first, size = fit.span
    before, stride = fit.before, fit.stride
    for k in range(size + 2):
        before[k] = 0
    for i in range(y.size):
        before[index(int(positions[i]) - first + 2)] += 1
    for k in range(size + 1):
        before[k + 1] += before[k]
    squares = 0.0
    for i in range(y.size):
        knot = int(positions[i]) - first
        rank = before[index(knot + 1)]
        before[index(knot + 1)] += 1
        _weigh(filter, positions[i], fit.design, (rank + 1) * stride)
        fit.base[index(rank)], fit.sorted_y[index(rank)] = (rank + 1) * stride - knot, y[i]
        squares += y[i] * y[i]
    return squares


@inline
def _entry(fit: Regression, row: int, column: int) -> int:
    """Where the band keeps an entry.

    A row starts at a multiple of four columns. Every vector load then lines up with an earlier
    store, and the CPU need not wait for that store to reach memory.
    """
    return row * fit.stride + column - (row & ~3)


@inline
def _normal_equations(fit: Regression, taps: int) -> None:
    for k in range(fit.span[1]):
        for column in range(k & ~3, (k & ~3) + taps + 3, ROW):
            row, score = full(0.0, ROW), 0.0
            for rank in range(fit.before[index(max(k - taps + 1, 0))], fit.before[k + 1]):
                base = fit.base[index(rank)]
                weight = fit.design[index(base + k)]
                row += weight * load(fit.design, base + column, ROW)
                score += weight * fit.sorted_y[index(rank)]
            store(fit.band, _entry(fit, k, column), row)
            fit.score[k] = score


@inline
def _factorise(fit: Regression, taps: int, noise: float) -> tuple[float, float]:
    """Banded LDL' with forward substitution; gives the explained squares and the log det."""
    band, score, inverse_pivot = fit.band, fit.score, fit.inverse_pivot
    explained, log_det, pivots = 0.0, 0.0, 1.0
    for k in range(fit.span[1]):
        given = score[k]
        for column in range(k & ~3, (k & ~3) + taps + 3, ROW):
            row, rest = load(band, _entry(fit, k, column), ROW), given
            for j in range(max(k - taps + 1, 0), k):
                multiplier = band[index(_entry(fit, j, k))] * inverse_pivot[index(j)]
                row = row - multiplier * load(band, _entry(fit, j, column), ROW)
                rest -= multiplier * score[index(j)]
            store(band, _entry(fit, k, column), row)
            score[k] = rest
        pivot = band[index(_entry(fit, k, k))] + noise
        inverse_pivot[k] = 1.0 / pivot
        explained += score[k] * score[k] / pivot
        pivots *= pivot
        if k % 16 == 15:  # one logarithm serves many pivots
            log_det, pivots = log_det + math.log(pivots), 1.0
    return explained, log_det + math.log(pivots)


@step
def draw_knots(
    filter: Filter,
    fit: Regression,
    scale: float,
    noise_sd: float,
    knots: Floats,
    span: Integers,
    rng: Generator,
) -> None:
    """Draw the knots in `span` from their posterior when f has sd `scale`, and divide by it."""
    drawn, (first, size) = fit.scratch, fit.span
    span[0], span[1] = first, first + size
    for k in range(size, size + filter.taps):
        drawn[k] = 0.0
    for k in range(size - 1, -1, -1):
        inverse, diagonal = fit.inverse_pivot[index(k)], _entry(fit, k, k)
        rest = fit.score[index(k)] + noise_sd * rng.standard_normal() / math.sqrt(inverse)
        for a in range(filter.taps - 1, 0, -1):
            rest -= fit.band[index(diagonal + a)] * drawn[index(k + a)]
        drawn[index(k)] = rest * inverse
        knots[index(first + k)] = rest * inverse / scale


@step
def predict(filter: Filter, fit: Regression, position: float) -> tuple[float, float]:
    """Posterior mean of f at a position, and its variance in units of the noise variance."""
    solved, size = fit.scratch, fit.span[1]
    first = int(position) - fit.span[0]
    for k in range(first, size + filter.taps):
        solved[k] = 0.0
    _weigh(filter, position, solved, first)
    mean = variance = 0.0
    for k in range(first, size):
        weight = solved[k] * fit.inverse_pivot[k]
        mean += weight * fit.score[k]
        variance += weight * solved[k]
        for a in range(1, filter.taps):
            solved[k + a] -= weight * fit.band[_entry(fit, k, k + a)]
    return mean, variance
