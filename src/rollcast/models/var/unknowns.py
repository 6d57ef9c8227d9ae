"""The cells of a VAR's window that are drawn with its parameters, and the ways they can move.

They are the missing cells, and the shadow values where a series sat at a bound. A *move* shifts
some cells of one series in fixed proportions, so it keeps any sum that is known.
"""

from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.models.bounds import find_shadows
from rollcast.models.gaps import tents
from rollcast.models.var.design import Scaling
from rollcast.models.window import Window


class Move(NamedTuple):
    """It adds size * weights to the cells. Limits bound that size from above only."""

    series: int
    rows: Integers  # rising
    weights: Floats
    limits: Floats  # of the cells, standardised


def find_moves(window: Window, scaling: Scaling) -> tuple[Floats, list[Move]]:
    """Also the standardised data, with a place to start from in each cell that is drawn."""
    data, shadows = window.data.to_numpy(float, copy=True), find_shadows(window)
    moves = []
    for series, column in enumerate(scaling.columns):
        name = window.data.columns[column]
        if gap := window.gaps.get(name):
            data[gap.rows, column] = gap.guess
            moves += _moves(series, gap.rows, gap.directions, None)
        if shadow := shadows.get(name):
            data[shadow.rows, column] = shadow.guess
            for sign, limits in ((1, shadow.upper), (-1, shadow.lower)):
                is_held = np.isfinite(limits)
                limits = (limits[is_held] - scaling.centre[series]) / scaling.unit[series]
                moves += _moves(series, shadow.rows[is_held], sign * np.eye(limits.size), limits)
    return scaling.standardised(data), moves


def _moves(series: int, rows: Integers, directions: Floats, limits: Floats | None) -> list[Move]:
    """`directions` is (cells, unknowns), with the unknowns in the order of time."""
    if rows.size == 0:
        return []
    moves = []
    for weights in tents(rows, directions):
        cells = np.flatnonzero(weights)
        cell_limits = np.inf * weights[cells] if limits is None else limits[cells]
        moves.append(Move(series, rows[cells], weights[cells], cell_limits))
    return moves


def batches(moves: list[Move], lags: int) -> list[list[Move]]:
    """Moves in one batch change no period's error in common, so they can be judged together."""
    grouped: list[list[Move]] = []
    reached: list[set[int]] = []
    for move in moves:
        rows = set(range(move.rows[0], move.rows[-1] + lags + 1))
        number = next((n for n, taken in enumerate(reached) if not taken & rows), len(grouped))
        if number == len(grouped):
            grouped.append([])
            reached.append(set())
        grouped[number].append(move)
        reached[number] |= rows
    return grouped
