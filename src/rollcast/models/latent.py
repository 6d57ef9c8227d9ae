"""The cells of one series that a sampler draws: gaps, and shadow values at a bound.

Each *move* shifts some cells along a fixed direction, by a draw from its exact conditional: a
normal, truncated where a shadow value would cross its limit. A gap's directions keep its known sum.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Booleans, Floats, Integers
from rollcast.errors import InputError
from rollcast.models.bounds import find_shadows
from rollcast.models.driver import Arrays
from rollcast.models.gaps import tents
from rollcast.models.information import Information
from rollcast.models.window import Window
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.truncated import truncated_normal


class Latent(NamedTuple):
    series: Floats  # (periods,): standardised, with the present draws in it
    is_drawn: Booleans  # (periods,), like the limits
    lower: Floats
    upper: Floats
    first: Integers  # (moves,): the first row that each one shifts
    offsets: Integers  # (moves + 1,): where its direction starts in `weights`
    weights: Floats  # flat
    response: Floats  # (periods,): scratch


def new_latent(window: Window, centre: float, unit: float) -> Latent:
    name, y = window.targets[0], window.y
    lower, upper = np.full(y.size, -np.inf), np.full(y.size, np.inf)
    is_drawn = np.isnan(y)
    moves: list[tuple[int, Floats]] = []
    if gap := window.gaps.get(name):
        y = gap.filled(y)
        moves += _moves(gap.rows, gap.directions)
    if shadow := find_shadows(window).get(name):
        y, is_drawn[shadow.rows] = shadow.filled(y), True
        lower[shadow.rows], upper[shadow.rows] = shadow.lower, shadow.upper
        moves += _moves(shadow.rows, np.eye(shadow.rows.size))
    return Latent(
        series=(y - centre) / unit,
        is_drawn=is_drawn,
        lower=(lower - centre) / unit,
        upper=(upper - centre) / unit,
        first=np.array([first for first, _ in moves], np.int64),
        offsets=np.cumsum([0, *(direction.size for _, direction in moves)]),
        weights=np.concatenate([np.zeros(0), *(direction for _, direction in moves)]),
        response=np.zeros(y.size),
    )


def _moves(rows: Integers, directions: Floats) -> Iterator[tuple[int, Floats]]:
    """Each one's first row, and its direction from there on."""
    for tent in tents(rows, directions):
        direction = np.zeros(rows[-1] + 1)
        direction[rows] = tent
        first, last = np.flatnonzero(direction)[[0, -1]]
        yield first, direction[first : last + 1]


@kernel
def draw_latent(
    latent: Latent, slopes: Floats, errors: Floats, precision: Floats, rng: Generator
) -> None:
    """Make every move once, and keep `errors` in step.

    They are independent normals, one a period: the series, less `slopes` times its lags, less terms
    that stay fixed. The first rows, which have too few lags, use none.
    """
    series, response, lags = latent.series, latent.response, slopes.size
    for move, first in enumerate(latent.first):
        direction = latent.weights[latent.offsets[move] : latent.offsets[move + 1]]
        end = min(first + direction.size + lags, series.size)
        total_precision = score = 0.0
        for t in range(first, end):
            at = t - first
            response[t] = direction[at] if at < direction.size else 0.0
            if t >= lags:
                for lag in range(max(1, at - direction.size + 1), min(lags, at) + 1):
                    response[t] -= slopes[lag - 1] * direction[at - lag]
            total_precision += precision[t] * response[t] ** 2
            score -= precision[t] * response[t] * errors[t]
        least, most = _room(latent, first, direction)
        shift = truncated_normal(score / total_precision, total_precision**-0.5, least, most, rng)
        for t in range(first, end):
            errors[t] += shift * response[t]
        for at in range(direction.size):
            series[first + at] += shift * direction[at]


@step
def _room(latent: Latent, first: int, direction: Floats) -> tuple[float, float]:
    """The shifts that keep every cell within its limits. Only a gap has negative weights."""
    least, most = -math.inf, math.inf
    for at, weight in enumerate(direction):
        if weight > 0:
            t = first + at
            least = max(least, (latent.lower[t] - latent.series[t]) / weight)
            most = min(most, (latent.upper[t] - latent.series[t]) / weight)
    return least, most


def recent_values(posterior: Arrays, information: Information) -> Floats:
    """The last rows, (chain, draw, row), standardised: as drawn, or else as now known."""
    drawn, is_drawn = posterior["recent"], posterior["is_drawn"][0]
    known = information.window.data.tail(is_drawn.size).to_numpy(float)[:, posterior["column"][0]]
    if known.size < is_drawn.size or np.isnan(known[~is_drawn]).any():
        raise InputError(f"this forecast needs the last {is_drawn.size} periods.")
    return np.where(is_drawn, drawn, (known[:, 0] - posterior["centre"][0]) / posterior["unit"][0])
