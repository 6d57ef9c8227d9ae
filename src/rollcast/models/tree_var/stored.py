"""Sums of trees as a posterior stores them, and their predictions.

A sum is a constant, which is the value of every tree's leftmost leaf, and a list of splits with
parents before children. A point that goes right at a split adds that split's *gain*: the change
from the leftmost leaf under its left child to the leftmost under its right. So a prediction is
one pass over the list, with no branch, for several points at once.
"""

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.tree_var.forest import MAX_DEPTH, NODES, ROOT, Forests, inner_nodes, rule_at
from rollcast.sampling.jit import index, inline, kernel
from rollcast.sampling.lanes import first_true, full, load, store, where

POINTS = 4  # in one vector operation
# A split is one integer: its predictor, cut and node, from the high bits down. Zero is padding.
NODE_BITS, CUT_BITS = MAX_DEPTH, 8


def stored_forests(forests: Forests, most_splits: int) -> Arrays:
    """`most_splits` is that of any equation."""
    constants = np.zeros(len(forests.fit), np.float32)
    splits = np.zeros((constants.size, most_splits), np.int32)
    gains = np.zeros(splits.shape, np.float32)
    _list_splits(forests, constants, splits, gains)
    return {"tree_constants": constants, "splits": splits, "gains": gains}


def split_predictors(splits: Integers) -> Integers:
    """Of one list of splits, less its padding."""
    return splits[splits > 0] >> NODE_BITS + CUT_BITS


def sum_of_trees(posterior: Arrays, predictors: Floats) -> Floats:
    """From (chain, draw, point, predictor) to (chain, draw, point, equation)."""
    sums = np.empty((*predictors.shape[:-1], posterior["splits"].shape[2]))
    scratch = np.zeros((predictors.shape[-1], POINTS)), np.zeros((NODES, POINTS))
    for chain, cuts in enumerate(posterior["cuts"]):
        splits, gains = posterior["splits"][chain], posterior["gains"][chain]
        _add_gains(splits, gains, cuts, predictors[chain], sums[chain], *scratch)
    return sums + posterior["tree_constants"][:, :, None]


@kernel
def _list_splits(forests: Forests, constants: Floats, splits: Integers, gains: Floats) -> None:
    for equation in range(constants.size):
        listed, constant = 0, 0.0
        for tree in range(equation * forests.trees, (equation + 1) * forests.trees):
            constant += _leftmost_value(forests, tree, ROOT)
            remaining = inner_nodes(forests.leaves[index(tree)])
            while remaining:
                node = first_true(remaining)
                remaining &= remaining - 1
                predictor, cut = rule_at(forests, tree, node)
                splits[equation, listed] = (predictor << CUT_BITS | cut) << NODE_BITS | node
                right = _leftmost_value(forests, tree, 2 * node + 1)
                gains[equation, listed] = right - _leftmost_value(forests, tree, 2 * node)
                listed += 1
        constants[equation] = constant


@inline
def _leftmost_value(forests: Forests, tree: int, node: int) -> float:
    while not forests.leaves[index(tree)] >> node & 1:
        node *= 2
    return forests.values[index(tree), index(node)]


@kernel
def _add_gains(
    splits: Integers,
    gains: Floats,
    cuts: Floats,
    predictors: Floats,
    sums: Floats,
    lanes: Floats,
    reached: Floats,
) -> None:
    """`lanes` holds a few points side by side, and `reached` is 1 where one gets to a node."""
    draws, points, equations = sums.shape
    for draw in range(draws):
        for first in range(0, points, POINTS):
            width = min(POINTS, points - first)
            for point in range(width):
                for j in range(len(lanes)):
                    lanes[j, point] = predictors[draw, first + point, j]
            for equation in range(equations):
                total = _gains_of(
                    splits[draw, equation], gains[draw, equation], cuts, lanes, reached
                )
                store(reached, 0, total)  # there is no node 0
                for point in range(width):
                    sums[draw, first + point, equation] = reached[0, point]


@inline
def _gains_of(splits: Integers, gains: Floats, cuts: Floats, lanes: Floats, reached: Floats):  # type: ignore[no-untyped-def]  # a vector
    total = full(0.0, POINTS)
    store(reached, ROOT * POINTS, full(1.0, POINTS))
    for number, split in enumerate(splits):
        if split == 0:
            break
        node, rule = split & (1 << NODE_BITS) - 1, split >> NODE_BITS
        predictor, cut = rule >> CUT_BITS, rule & (1 << CUT_BITS) - 1
        goes_left = load(lanes, predictor * POINTS, POINTS) <= cuts[index(predictor), index(cut)]
        here = load(reached, node * POINTS, POINTS)
        left = where(goes_left, here, 0.0)
        store(reached, 2 * node * POINTS, left)
        store(reached, (2 * node + 1) * POINTS, here - left)
        total += (here - left) * gains[number]
    return total
