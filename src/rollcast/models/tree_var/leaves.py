"""A joint draw of every leaf's value in one equation, given its trees' shapes.

Backfitting holds each tree in place by all the others, so where the noise is small a leaf's value
creeps, and a split can go only when its two leaves have crept together. Drawn jointly, the values
are new at once. They are a regression's coefficients, on more indicators than there are periods,
so this follows Bhattacharya, Chakraborty and Mallick (2016):

1. draw values from their prior, and noise;
2. solve (leaf variance * S + noise variance) a = y - their fit - that noise, where S counts the
   trees in which two periods share a leaf;
3. add to each value the leaf variance times the sum of a over its leaf.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.tree_var.forest import BYTES, Forests, add_to_residual, sum_solution
from rollcast.sampling.jit import index, inline, kernel, step
from rollcast.sampling.lanes import aligned_zeros, as_floats, first_true, full, load, store, where
from rollcast.sampling.linalg import (
    BLOCK,
    PANEL,
    Gram,
    factorise,
    log_determinant,
    new_gram,
    solve_backward,
    solve_forward,
)

MOST_IN_A_BYTE = 255


class LeafSystem(NamedTuple):
    gram: Gram  # holds S, then its factor
    ridge: Floats  # (periods,): the noise's variance over a leaf's
    solution: Floats  # (periods,)
    shared: Integers  # (BLOCK, padded): some rows of S


def new_leaf_system(periods: int) -> LeafSystem:
    shared = aligned_zeros((BLOCK, periods + BYTES), np.uint8)
    return LeafSystem(
        new_gram(np.zeros((0, periods))), np.zeros(periods), np.zeros(periods), shared
    )


@kernel
def draw_all_leaves(
    forests: Forests, system: LeafSystem, equation: int, leaf_precision: float, rng: Generator
) -> None:
    """Given y in `forests.residual`, from which the new fit is taken, and `forests.weight`."""
    first, last = equation * forests.trees, (equation + 1) * forests.trees
    leaf_sd, solution = 1 / math.sqrt(leaf_precision), system.solution
    for tree in range(first, last):
        remaining = forests.leaves[index(tree)]
        while remaining:
            leaf = first_true(remaining)
            forests.values[index(tree), index(leaf)] = 0
            _add_to_value(forests, tree, leaf, np.float32(leaf_sd * rng.standard_normal()))
            remaining &= remaining - 1

    for t in range(solution.size):
        solution[t] = forests.residual[t] - rng.standard_normal() / math.sqrt(forests.weight[t])
    _factorise(forests, system, equation, leaf_precision)
    solve_forward(system.gram, solution)
    solve_backward(system.gram, solution)

    for t in range(solution.size):
        forests.solution[t] = solution[t]
    for tree in range(first, last):
        remaining = forests.leaves[index(tree)]
        while remaining:
            leaf = first_true(remaining)
            _add_to_value(forests, tree, leaf, np.float32(sum_solution(forests, tree, leaf)))
            remaining &= remaining - 1


@step
def log_evidence(
    forests: Forests, system: LeafSystem, equation: int, leaf_precision: float
) -> float:
    """The density of y in `forests.residual` with all leaves integrated out, less a constant."""
    solution, squares = system.solution, 0.0
    for t in range(solution.size):
        solution[t] = forests.residual[t]
    _factorise(forests, system, equation, leaf_precision)
    solve_forward(system.gram, solution)
    for whitened in solution:
        squares += whitened**2
    return -(leaf_precision * squares + log_determinant(system.gram, solution.size)) / 2


@inline
def _add_to_value(forests: Forests, tree: int, leaf: int, change: np.float32) -> None:
    forests.values[index(tree), index(leaf)] += change
    add_to_residual(forests, tree, leaf, -change)


@step
def _factorise(forests: Forests, system: LeafSystem, equation: int, leaf_precision: float) -> None:
    """The covariance of y, in units of a leaf's variance."""
    for t in range(system.ridge.size):
        system.ridge[t] = leaf_precision / forests.weight[t]
    _count_shared_leaves(forests, system, equation * forests.trees, (equation + 1) * forests.trees)
    factorise(system.gram, system.ridge[:0], system.ridge)


@step
def _count_shared_leaves(forests: Forests, system: LeafSystem, first: int, last: int) -> None:
    """The upper triangle of S. Counts are bytes, so the trees are taken 255 at a time."""
    panels, shared, periods = system.gram.panels, system.shared, system.solution.size
    for top in range(0, periods, BLOCK):
        for start in range(first, last, MOST_IN_A_BYTE):
            for column in range(top - top % BYTES, periods, BYTES):
                _count_block(forests, start, min(start + MOST_IN_A_BYTE, last), top, column, shared)
            for panel in range(top // PANEL, len(panels)):
                for row in range(BLOCK):
                    at = (top + row) * PANEL
                    counts = as_floats(load(shared[row], panel * PANEL, PANEL))
                    if start > first:
                        counts += load(panels[panel], at, PANEL)
                    store(panels[panel], at, counts)


@step
def _count_block(
    forests: Forests, first: int, last: int, top: int, column: int, shared: Integers
) -> None:
    """Four rows by one vector of columns, which stay in registers."""
    labels, padded = forests.labels, forests.residual.size
    a = b = c = d = full(np.uint8(0), BYTES)
    for tree in range(first, last):
        others = load(labels, tree * padded + column, BYTES)
        a = where(others == labels[index(tree), index(top)], a + 1, a)
        b = where(others == labels[index(tree), index(top + 1)], b + 1, b)
        c = where(others == labels[index(tree), index(top + 2)], c + 1, c)
        d = where(others == labels[index(tree), index(top + 3)], d + 1, d)
    for row, counts in enumerate((a, b, c, d)):
        store(shared[row], column, counts)
