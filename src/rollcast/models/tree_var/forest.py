"""Sums of regression trees, one sum an equation, and their passes over the data.

Nodes are numbered as in a heap: the root is 1, and node k has children 2k and 2k + 1. A tree is
the set of its leaves, held as the bits of one integer. Each observation's leaf and each
predictor's rank among its cut points are single bytes, so a pass over the data is a few dozen
vector operations with no branch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.sampling.jit import index, inline, kernel, step
from rollcast.sampling.lanes import (
    aligned_zeros,
    convert,
    count,
    first_true,
    full,
    load,
    store,
    total,
    where,
)

MAX_DEPTH = 5  # so that a tree's nodes fit in 64 bits
NODES = 2 << MAX_DEPTH
ROOT = 1
BYTES, FLOATS = 32, 16  # observations in one vector operation


class Rule(NamedTuple):
    """An observation goes left if its rank on the predictor is at most the cut."""

    predictor: int
    cut: int


class Forests(NamedTuple):
    """Trees are numbered through all equations. Observations are padded with leaf 0, no node."""

    trees: int  # in each equation
    cuts: Floats  # (predictors, most cuts): rising, padded with infinity
    cut_count: Integers  # (predictors,)
    ranks: Integers  # (predictors, padded)
    leaves: Integers  # (trees,)
    rules: Integers  # (trees, NODES / 2): 256 predictor + cut
    values: Floats  # (trees, NODES)
    labels: Integers  # (trees, padded): each observation's leaf
    fit: Floats  # (equations, periods)
    residual: Floats  # (padded,): of the equation being updated, like what follows
    weight: Floats  # (padded,)
    solution: Floats  # (padded,): of the system that draws all leaves at once
    proposed: Integers  # (padded,): labels under a proposed rule
    counted: Integers  # (padded,): 255 for an observation that counts toward a leaf's size, or 0
    sums: Floats  # (NODES, 2): a leaf's weights, and its weighted residuals


def cut_points(values: Floats, most: int) -> Floats:
    """Midpoints between distinct values, thinned evenly by rank, so that outliers take few."""
    distinct = np.unique(values)
    midpoints = (distinct[1:] + distinct[:-1]) / 2
    kept = min(most, midpoints.size)
    return midpoints[((np.arange(kept) + 0.5) * midpoints.size / max(kept, 1)).astype(int)]


def new_forests(
    predictors: Floats, equations: int, trees: int, most_cuts: int, changing: Sequence[int] = ()
) -> Forests:
    """Forests of single leaves on predictors, (periods, predictors).

    Which trees are valid must not depend on cells that are drawn. So each period whose predictors
    are `changing` has a stand-in after the last, which has no weight, keeps the first predictors,
    and counts toward a leaf's size in its place.
    """
    periods, size = predictors.shape
    predictors = np.concatenate([predictors, predictors[list(changing)]])
    rows = len(predictors)
    padded = -(-rows // BYTES) * BYTES
    counted = aligned_zeros(padded, np.uint8)
    counted[np.setdiff1d(np.arange(rows), changing).astype(int)] = 255
    cuts, ranks = np.full((size, most_cuts), np.inf), aligned_zeros((size, padded), np.uint8)
    for j, column in enumerate(predictors.T):
        points = cut_points(column, most_cuts)
        cuts[j, : points.size], ranks[j, :rows] = points, np.searchsorted(points, column)
    labels = aligned_zeros((equations * trees, padded), np.uint8)
    labels[:, :rows] = ROOT
    return Forests(
        trees=trees,
        cuts=cuts,
        cut_count=np.isfinite(cuts).sum(axis=1),
        ranks=ranks,
        leaves=np.full(equations * trees, 1 << ROOT, np.int64),
        rules=aligned_zeros((equations * trees, NODES // 2), np.int32),
        values=aligned_zeros((equations * trees, NODES), np.float32),
        labels=labels,
        fit=np.zeros((equations, periods)),
        residual=aligned_zeros(padded, np.float32),
        weight=aligned_zeros(padded, np.float32),
        solution=aligned_zeros(padded, np.float32),
        proposed=aligned_zeros(padded, np.uint8),
        counted=counted,
        sums=np.zeros((NODES, 2)),
    )


@inline
def rule_at(forests: Forests, tree: int, node: int) -> Rule:
    packed = forests.rules[index(tree), index(node)]
    return Rule(packed >> 8, packed & 255)


@inline
def set_rule(forests: Forests, tree: int, node: int, rule: Rule) -> None:
    forests.rules[index(tree), index(node)] = rule.predictor << 8 | rule.cut


@inline
def _members(labels: Integers, at: int, leaf: int):  # type: ignore[no-untyped-def]  # a vector
    return convert(load(labels, at, FLOATS), np.uint32) == leaf


@inline
def add_to_residual(forests: Forests, tree: int, leaf: int, value: np.float32) -> None:
    padded = forests.residual.size
    for t in range(0, padded, FLOATS):
        inside = _members(forests.labels, tree * padded + t, leaf)
        change = where(inside, full(value, FLOATS), 0)
        store(forests.residual, t, load(forests.residual, t, FLOATS) + change)


@inline
def release_leaf(forests: Forests, tree: int, leaf: int) -> None:
    """Give a leaf's value back to the residuals, and sum them, in one pass."""
    padded, value = forests.residual.size, forests.values[index(tree), index(leaf)]
    weights = residuals = full(np.float32(0), FLOATS)
    for t in range(0, padded, FLOATS):
        inside = _members(forests.labels, tree * padded + t, leaf)
        residual = load(forests.residual, t, FLOATS) + where(inside, full(value, FLOATS), 0)
        store(forests.residual, t, residual)
        weight = where(inside, load(forests.weight, t, FLOATS), 0)
        weights, residuals = weights + weight, residuals + weight * residual
    forests.sums[index(leaf), 0], forests.sums[index(leaf), 1] = total(weights), total(residuals)


@inline
def sum_solution(forests: Forests, tree: int, leaf: int) -> float:
    padded, sums = forests.residual.size, full(np.float32(0), FLOATS)
    for t in range(0, padded, FLOATS):
        inside = _members(forests.labels, tree * padded + t, leaf)
        sums += where(inside, load(forests.solution, t, FLOATS), 0)
    return total(sums)


@inline
def label_proposal(forests: Forests, tree: int, node: int, rule: Rule, is_leaf: bool) -> int:
    """Split a leaf, or a parent of two, by a rule. Returns the smaller child's size."""
    padded, left, right = forests.residual.size, 0, 0
    for t in range(0, padded, BYTES):
        labels = load(forests.labels, tree * padded + t, BYTES)
        goes_left = load(forests.ranks, rule.predictor * padded + t, BYTES) <= rule.cut
        child = where(goes_left, full(np.uint8(2 * node), BYTES), 2 * node + 1)
        labels = where(labels >> (0 if is_leaf else 1) == node, child, labels)
        store(forests.proposed, t, labels)
        labels = labels & load(forests.counted, t, BYTES)
        left, right = left + count(labels == 2 * node), right + count(labels == 2 * node + 1)
    return min(left, right)


@inline
def sum_proposed(forests: Forests, leaf: int) -> tuple[float, float]:
    weights = residuals = full(np.float32(0), FLOATS)
    for t in range(0, forests.residual.size, FLOATS):
        weight = where(_members(forests.proposed, t, leaf), load(forests.weight, t, FLOATS), 0)
        weights += weight
        residuals += weight * load(forests.residual, t, FLOATS)
    return np.float64(total(weights)), np.float64(total(residuals))


@inline
def keep_proposed(forests: Forests, tree: int) -> None:
    padded = forests.residual.size
    for t in range(0, padded, BYTES):
        store(forests.labels, tree * padded + t, load(forests.proposed, t, BYTES))


@inline
def inner_nodes(leaves: int) -> int:
    """Those that split, as bits. A parent's comes before its children's."""
    inner, pending = 0, 1 << ROOT
    while pending & ~leaves:
        node = first_true(pending & ~leaves)
        inner |= 1 << node
        pending ^= 1 << node | 3 << 2 * node
    return inner


@step
def relabel(forests: Forests, tree: int) -> int:
    """Send every observation down a tree again. Returns the size of its smallest leaf."""
    padded = smallest = forests.residual.size
    for at in range(tree * padded, (tree + 1) * padded, BYTES):
        labels = load(forests.labels, at, BYTES)
        store(forests.labels, at, where(labels == 0, labels, ROOT))
    remaining = inner_nodes(forests.leaves[index(tree)])
    while remaining:
        node = first_true(remaining)
        smaller_child = label_proposal(forests, tree, node, rule_at(forests, tree, node), True)
        keep_proposed(forests, tree)
        smallest = min(smallest, smaller_child)
        remaining &= remaining - 1
    return smallest


@inline
def merge_children(forests: Forests, tree: int, node: int) -> None:
    padded = forests.residual.size
    for at in range(tree * padded, (tree + 1) * padded, BYTES):
        labels = load(forests.labels, at, BYTES)
        store(forests.labels, at, where(labels >> 1 == node, labels >> 1, labels))


@kernel
def move_observations(forests: Forests, predictors: Floats, periods: Integers) -> None:
    """Send these periods, whose predictors may have changed, down every tree again."""
    for t in periods:
        has_moved = False
        for j, value in enumerate(predictors[t]):
            cuts, rank = forests.cuts[j], int(forests.ranks[j, t])
            while rank > 0 and value <= cuts[rank - 1]:
                rank -= 1
            while rank < forests.cut_count[j] and value > cuts[rank]:
                rank += 1
            has_moved |= rank != forests.ranks[j, t]
            forests.ranks[j, t] = rank
        for tree in range(forests.leaves.size if has_moved else 0):
            leaf, values = ROOT, forests.values[tree]
            while not forests.leaves[tree] >> leaf & 1:
                predictor, cut = rule_at(forests, tree, leaf)
                leaf = 2 * leaf + (forests.ranks[index(predictor), index(t)] > cut)
            if leaf != forests.labels[tree, t]:
                change = values[leaf] - values[forests.labels[tree, t]]
                forests.fit[tree // forests.trees, t] += change
                forests.labels[tree, t] = leaf
