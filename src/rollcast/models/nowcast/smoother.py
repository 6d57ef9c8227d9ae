"""One joint draw of the factors and every missing cell, given the parameters and variances.

The shocks are linear in the unknowns, so these are Gaussian, with a precision matrix that is banded
when they are in order of time (Chan, Poon and Zhu 2023). The band's width varies with the gaps, so
each row is stored from its first entry to the diagonal. A Cholesky factor fits in the same place.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rollcast.arrays import Floats, Integers
from rollcast.models.nowcast.equations import Terms
from rollcast.models.nowcast.grid import Grid, cell_number
from rollcast.sampling.jit import index, kernel, step


class Links(NamedTuple):
    """How the unknowns enter the shocks, grouped by shock and then sorted by unknown."""

    starts: Integers  # (shocks + 1,)
    column: Integers  # (shocks,), like the next
    month: Integers
    unknown: Integers  # (links,), like the rest
    term: Integers
    weight: Floats  # of the unknown in that term's cell


class Moves(NamedTuple):
    """The entries of a grid's directions."""

    column: Integers
    month: Integers
    unknown: Integers
    weight: Floats


class Smoother(NamedTuple):
    """In the presample there are no equations, and an unknown cell is N(0, 1)."""

    presample: int
    monthly: int  # columns from this one on have an equation in every third month only
    terms: Terms
    slopes: Floats  # (terms,)
    intercepts: Floats  # (columns, months), like the next three
    precisions: Floats  # of the shocks
    values: Floats
    shocks: Floats
    links: Links
    moves: Moves
    first: Integers  # (unknowns,): of each row's entries in the band
    offset: Integers  # (unknowns,): entry (i, j) is band[offset[i] + j]
    band: Floats  # the precision, then its Cholesky factor L with reciprocals on the diagonal
    score: Floats  # (unknowns,): L^-1 times the precision times the move to the mean
    change: Floats  # (unknowns,): scratch, like the rest
    involved: Integers
    effects: Floats


def new_smoother(grid: Grid, terms: Terms, presample: int, monthly: int) -> Smoother:
    (columns, _), unknowns = grid.values.shape, grid.directions.shape[1]
    links = _links(grid, terms, presample, monthly)
    first = np.arange(unknowns)
    earliest = links.unknown[links.starts[:-1]].repeat(np.diff(links.starts))
    np.minimum.at(first, links.unknown, earliest)
    ends = np.cumsum(np.arange(unknowns) - first + 1)
    entries = grid.directions.tocoo()
    month, column = np.divmod(entries.row.astype(int), columns)
    widest = np.diff(links.starts).max(initial=0)
    return Smoother(
        presample=presample,
        monthly=monthly,
        terms=terms,
        slopes=np.isin(np.arange(terms.lag.size), terms.starts).astype(float),
        intercepts=np.zeros(grid.values.shape),
        precisions=np.ones(grid.values.shape),
        values=grid.values.copy(),
        shocks=np.zeros(grid.values.shape),
        links=links,
        moves=Moves(column, month, entries.col.astype(int), entries.data.copy()),
        first=first,
        offset=ends - 1 - np.arange(unknowns),
        band=np.zeros(ends.max(initial=0)),
        score=np.zeros(unknowns),
        change=np.zeros(unknowns),
        involved=np.zeros(widest, int),
        effects=np.zeros(widest),
    )


def _links(grid: Grid, terms: Terms, presample: int, monthly: int) -> Links:
    columns, months = len(grid.values), np.arange(grid.known_months)
    directions = sparse.csr_array(grid.directions)
    equation = np.arange(columns).repeat(np.diff(terms.starts))
    is_own = np.isin(np.arange(equation.size), terms.starts)
    cells = cell_number(terms.column[:, None], months - terms.lag[:, None], columns)
    is_used = (is_own[:, None] | (months >= presample)) & (
        (equation[:, None] < monthly) | (months % 3 == 2)
    )
    is_used[is_used] = np.diff(directions.indptr)[cells[is_used]] > 0
    term, month = np.nonzero(is_used)
    entries = directions[cells[is_used]].tocoo()
    shock = cell_number(equation[term], month, columns)[entries.row]
    order = np.argsort(shock * directions.shape[1] + entries.col, kind="stable")
    starts = np.flatnonzero(np.diff(shock[order], prepend=-1))
    shock_month, shock_column = np.divmod(shock[order][starts], columns)
    return Links(
        starts=np.append(starts, order.size),
        column=shock_column,
        month=shock_month,
        unknown=entries.col[order].astype(int),
        term=term[entries.row][order],
        weight=entries.data[order],
    )


@kernel
def draw_unknowns(state: Smoother, rng: Generator) -> None:
    factorise_unknowns(state)
    for i in range(state.change.size):
        state.change[i] = rng.standard_normal()
    move_unknowns(state, state.values)


@step
def factorise_unknowns(state: Smoother) -> None:
    """Set `band` and `score`, from the present values."""
    _find_shocks(state)
    _add_up_precision(state)
    band, score = state.band, state.score
    for i in range(score.size):
        row, first = state.offset[i], state.first[i]
        for j in range(first, i + 1):
            other, entry = state.offset[j], band[index(row + j)]
            for k in range(max(first, state.first[j]), j):
                entry -= band[index(row + k)] * band[index(other + k)]
            band[index(row + j)] = entry * band[index(other + j)] if j < i else 1 / math.sqrt(entry)
        for k in range(first, i):
            score[i] -= band[index(row + k)] * score[index(k)]
        score[i] *= band[row + i]


@step
def move_unknowns(state: Smoother, values: Floats) -> None:
    """Move a copy of the values that were factorised to a draw, given normals in `change`."""
    band, change, moves = state.band, state.change, state.moves
    for i in range(change.size):
        change[i] += state.score[i]
    for i in range(change.size - 1, -1, -1):
        row = state.offset[i]
        solved = change[i] = change[i] * band[row + i]
        for k in range(state.first[i], i):
            change[index(k)] -= band[index(row + k)] * solved
    for n in range(moves.weight.size):
        values[moves.column[n], moves.month[n]] += moves.weight[n] * change[moves.unknown[n]]


@step
def _find_shocks(state: Smoother) -> None:
    """Time is innermost, so that it vectorises. A quarterly series' other months go unused."""
    terms, presample = state.terms, state.presample
    for i, shocks in enumerate(state.shocks):
        for t in range(shocks.size):
            shocks[t] = state.values[i, t] - state.intercepts[i, t]
        later = shocks[presample:]
        for n in range(terms.starts[i] + 1, terms.starts[i + 1]):
            slope, cells = (
                state.slopes[n],
                state.values[terms.column[n]][presample - terms.lag[n] :],
            )
            for t in range(later.size):
                later[t] += slope * cells[t]


@step
def _add_up_precision(state: Smoother) -> None:
    links, involved, effects, band = state.links, state.involved, state.effects, state.band
    for n in range(band.size):
        band[n] = 0.0
    for i in range(state.score.size):
        state.score[i] = 0.0
    for s in range(links.column.size):
        # An unknown can reach one shock through several terms, whose effects add up.
        count, last = 0, -1
        for n in range(index(links.starts[s]), index(links.starts[s + 1])):
            effect = state.slopes[index(links.term[n])] * links.weight[n]
            if links.unknown[n] == last:
                effects[index(count - 1)] += effect
            else:
                last = links.unknown[n]
                involved[index(count)], effects[index(count)] = last, effect
                count += 1
        cell = index(links.column[s]), index(links.month[s])
        precision, shock = state.precisions[cell], state.shocks[cell]
        for a in range(count):
            unknown, weighted = index(involved[a]), precision * effects[a]
            state.score[unknown] -= weighted * shock
            row = state.offset[unknown]
            for b in range(a + 1):
                band[index(row + involved[b])] += weighted * effects[b]
