"""The linear algebra of Gaussian conditionals.

At a VAR's sizes BLAS spends as long copying as multiplying. Here a fixed matrix is laid out once,
and one pass forms its weighted products and their Cholesky factor together.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import step
from rollcast.sampling.lanes import aligned_zeros, full, load, store, total

PANEL, BLOCK = 8, 4  # the columns and rows of sums that stay in registers


class Gram(NamedTuple):
    """For solving with U'U = M' diag(weights) M + diag(ridge), as weights and ridge change.

    If M has no rows, `factorise` starts instead from a matrix that was written in U's place.
    """

    rows: int  # of M
    panels: Floats  # (panels, rows + padded columns, PANEL): the rows of M, then those of U
    strip: Floats  # (rows + padded columns, BLOCK): scratch, like the next
    vector: Floats  # (padded columns,)


def new_gram(matrix: Floats) -> Gram:
    rows, columns = matrix.shape
    padded = math.ceil(columns / PANEL) * PANEL
    panels = aligned_zeros((padded // PANEL, rows + padded, PANEL))
    wide = np.pad(matrix, [(0, 0), (0, padded - columns)])
    panels[:, :rows] = wide.reshape(rows, padded // PANEL, PANEL).swapaxes(0, 1)
    return Gram(rows, panels, aligned_zeros((rows + padded, BLOCK)), aligned_zeros(padded))


@step
def factorise(gram: Gram, weights: Floats, ridge: Floats) -> None:
    """A row of U is that row of the products, less the products of the rows of U above it."""
    panels, rows = gram.panels, gram.rows
    for top in range(0, ridge.size, BLOCK):
        first = top // PANEL
        for t in range(rows + top):
            entries = load(panels[first], t * PANEL + top % PANEL, BLOCK)
            store(gram.strip, t * BLOCK, entries * (weights[t] if t < rows else -1.0))
        for panel in range(first, len(panels)):
            _sum_products(gram.strip, panels[panel], rows + top, rows == 0)
        for i in range(top, min(top + BLOCK, ridge.size)):
            _finish_row(gram, top, i, ridge[i])


@step
def _sum_products(strip: Floats, panel: Floats, terms: int, adding: bool) -> None:
    """Write or add strip' panel, over their first rows, to the panel's next BLOCK rows."""
    a = b = c = d = full(0.0, PANEL)
    for t in range(terms):
        row = load(panel, t * PANEL, PANEL)
        a, b = a + strip[t, 0] * row, b + strip[t, 1] * row
        c, d = c + strip[t, 2] * row, d + strip[t, 3] * row
    for below, sums in enumerate((a, b, c, d)):
        at = (terms + below) * PANEL
        store(panel, at, sums + load(panel, at, PANEL) if adding else sums)


@step
def _finish_row(gram: Gram, top: int, i: int, ridge: float) -> None:
    """Take out the block's earlier rows. The diagonal keeps U's reciprocal."""
    own, column, row = gram.panels[i // PANEL], i % PANEL, gram.rows + i
    pivot = own[row, column] + ridge
    for k in range(gram.rows + top, row):
        pivot -= own[k, column] ** 2
    inverse = 1 / math.sqrt(pivot)
    for number in range(i // PANEL, len(gram.panels)):
        panel = gram.panels[number]
        entries = load(panel, row * PANEL, PANEL)
        for k in range(gram.rows + top, row):
            entries = entries - own[k, column] * load(panel, k * PANEL, PANEL)
        store(panel, row * PANEL, entries * inverse)
    own[row, column] = inverse


@step
def log_determinant(gram: Gram, size: int) -> float:
    """Of U'U."""
    logs = 0.0
    for i in range(size):
        logs -= 2 * math.log(gram.panels[i // PANEL, gram.rows + i, i % PANEL])
    return logs


@step
def solve_forward(gram: Gram, vector: Floats) -> None:
    """Replace a vector by U'^-1 times it."""
    rest = gram.vector
    for i in range(rest.size):
        rest[i] = vector[i] if i < vector.size else 0.0
    for i in range(vector.size):
        vector[i] = rest[i] * gram.panels[i // PANEL, gram.rows + i, i % PANEL]
        for panel in range(i // PANEL, len(gram.panels)):
            row = load(gram.panels[panel], (gram.rows + i) * PANEL, PANEL)
            store(rest, panel * PANEL, load(rest, panel * PANEL, PANEL) - vector[i] * row)


@step
def solve_backward(gram: Gram, vector: Floats) -> None:
    """Replace a vector by U^-1 times it."""
    solved = gram.vector
    for i in range(solved.size):
        solved[i] = 0.0
    for i in range(vector.size - 1, -1, -1):
        known = full(0.0, PANEL)
        for panel in range(len(gram.panels) - 1, i // PANEL - 1, -1):
            row = load(gram.panels[panel], (gram.rows + i) * PANEL, PANEL)
            known += row * load(solved, panel * PANEL, PANEL)
        inverse = gram.panels[i // PANEL, gram.rows + i, i % PANEL]
        vector[i] = solved[i] = (vector[i] - total(known)) * inverse


@step
def combine_rows(gram: Gram, weights: Floats, out: Floats) -> None:
    """M' weights."""
    for panel in range(len(gram.panels)):
        sums = full(0.0, PANEL)
        for t in range(gram.rows):
            sums += weights[t] * load(gram.panels[panel], t * PANEL, PANEL)
        store(gram.vector, panel * PANEL, sums)
    for j in range(out.size):
        out[j] = gram.vector[j]


@step
def combine_columns(gram: Gram, weights: Floats, out: Floats) -> None:
    """M weights."""
    for j in range(gram.vector.size):
        gram.vector[j] = weights[j] if j < weights.size else 0.0
    for t in range(gram.rows):
        sums = full(0.0, PANEL)
        for panel in range(len(gram.panels)):
            row = load(gram.panels[panel], t * PANEL, PANEL)
            sums += row * load(gram.vector, panel * PANEL, PANEL)
        out[t] = total(sums)


@step
def draw_gaussian(precision: Floats, score: Floats, rng: Generator) -> None:
    """Replace `score` by a draw from N(precision^-1 score, precision^-1), using up `precision`.

    For a handful of dimensions, where vectors would be mostly padding.
    """
    size = score.size
    for i in range(size):
        for j in range(i + 1):
            entry = precision[i, j]
            for k in range(j):
                entry -= precision[i, k] * precision[j, k]
            # The diagonal holds reciprocals.
            precision[i, j] = entry * precision[j, j] if j < i else 1 / math.sqrt(entry)
        for k in range(i):
            score[i] -= precision[i, k] * score[k]
        score[i] *= precision[i, i]
    for i in range(size - 1, -1, -1):
        entry = score[i] + rng.standard_normal()
        for k in range(i + 1, size):
            entry -= precision[k, i] * score[k]
        score[i] = entry * precision[i, i]
