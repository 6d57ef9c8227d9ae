"""Bayesian backfitting of sums of trees (Chipman, George and McCulloch 2010), with weights.

A split draws its predictor from the whole split prior, and its cut evenly from the range that its
ancestors leave. The prior is that joint law restricted to trees with no empty range and no small
leaf, so an invalid proposal is simply rejected. A *twig* is a node whose children are both leaves.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.tree_var.forest import (
    MAX_DEPTH,
    NODES,
    ROOT,
    Forests,
    Rule,
    add_to_residual,
    keep_proposed,
    label_proposal,
    merge_children,
    release_leaf,
    rule_at,
    set_rule,
    sum_proposed,
)
from rollcast.models.tree_var.splits import (
    NONE,
    SplitPrior,
    proposal_odds,
    propose_predictor,
    record_split,
)
from rollcast.sampling.jit import index, inline, step
from rollcast.sampling.lanes import count, first_true

# The chances of the moves. The rest give a twig a new rule, and a lone root always grows.
GROW = PRUNE = 0.3
NUDGE = 0.15  # a twig's cut, by a few places: a split that the fit needs survives no other move
LONGEST_NUDGE = 4
STUMP = 1 << ROOT
EVEN_NODES = 0x5555555555555554


class TreePrior(NamedTuple):
    split_odds: Floats  # (NODES,): of a node being a twig rather than a leaf
    leaf_precision: Floats  # (equations,)
    min_leaf: int
    splits: SplitPrior


def split_odds(base: float, power: float) -> Floats:
    """When a node splits with probability base / (1 + depth)^power."""
    chance = np.append(base / (1.0 + np.arange(MAX_DEPTH)) ** power, [0, 0])
    depth = np.log2(np.maximum(np.arange(NODES), ROOT)).astype(int)
    return chance[depth] * (1 - chance[depth + 1]) ** 2 / (1 - chance[depth])


@step
def backfit(forests: Forests, prior: TreePrior, equation: int, moves: int, rng: Generator) -> None:
    """Update each of an equation's trees in turn, given `forests.residual` and `forests.weight`."""
    for tree in range(equation * forests.trees, (equation + 1) * forests.trees):
        _update_tree(forests, prior, equation, tree, moves, rng)


@inline
def _update_tree(
    forests: Forests, prior: TreePrior, equation: int, tree: int, moves: int, rng: Generator
) -> None:
    remaining = forests.leaves[index(tree)]
    while remaining:
        release_leaf(forests, tree, first_true(remaining))
        remaining &= remaining - 1
    for _ in range(moves):
        leaves, move, place = forests.leaves[index(tree)], rng.random(), rng.random()
        growing = move < GROW or leaves == STUMP
        node = _pick(leaves, place) if growing else _pick(_twig_children(leaves), place) // 2
        if growing or move >= GROW + PRUNE:
            nudging = not growing and move >= 1 - NUDGE
            _split(forests, prior, equation, tree, node, nudging, rng)
        else:
            _prune(forests, prior, equation, tree, node, rng)
    remaining = forests.leaves[index(tree)]
    while remaining:
        _draw_leaf(forests, prior.leaf_precision[equation], tree, first_true(remaining), rng)
        remaining &= remaining - 1


@inline
def _split(
    forests: Forests,
    prior: TreePrior,
    equation: int,
    tree: int,
    node: int,
    nudging: bool,
    rng: Generator,
) -> None:
    """Propose a new rule at a node: grow if it is a leaf, change or nudge if it is a twig."""
    leaves, sums, splits = forests.leaves[index(tree)], forests.sums, prior.splits
    growing = leaves >> node & 1 == 1
    old = NONE if growing else rule_at(forests, tree, node).predictor
    predictor = old if nudging else propose_predictor(splits, equation, old, rng)
    low, high = _free_cuts(forests, tree, node, predictor)
    if nudging:
        shift = int(2 * LONGEST_NUDGE * rng.random()) - LONGEST_NUDGE
        rule = Rule(predictor, rule_at(forests, tree, node).cut + shift + (shift >= 0))
    else:
        rule = Rule(predictor, low + int((high - low) * rng.random()))
    if node >= NODES // 2 or not low <= rule.cut < high:
        return
    if label_proposal(forests, tree, node, rule, growing) < prior.min_leaf:
        return
    precision, grown = prior.leaf_precision[equation], leaves & ~(1 << node) | 3 << 2 * node
    odds = proposal_odds(splits, equation, predictor, old)
    if growing:
        whole = _sums_at(sums, node)
        odds *= _growth_odds(prior, node, leaves, grown)
        spread, fit = _evidence(whole, (0.0, 0.0), precision)
    else:
        whole = _joined(sums, node)
        odds /= proposal_odds(splits, equation, old, old)
        spread, fit = _evidence(_sums_at(sums, 2 * node), _sums_at(sums, 2 * node + 1), precision)
    left = sum_proposed(forests, 2 * node)
    right = (max(whole[0] - left[0], 0.0), whole[1] - left[1])
    new_spread, new_fit = _evidence(left, right, precision)
    if rng.random() < odds * math.sqrt(spread / new_spread) * math.exp(new_fit - fit):
        keep_proposed(forests, tree)
        set_rule(forests, tree, node, rule)
        record_split(splits, equation, predictor, old)
        forests.leaves[index(tree)] = grown
        _set_sums(sums, 2 * node, left)
        _set_sums(sums, 2 * node + 1, right)


@inline
def _prune(
    forests: Forests, prior: TreePrior, equation: int, tree: int, node: int, rng: Generator
) -> None:
    leaves, sums = forests.leaves[index(tree)], forests.sums
    precision, pruned = prior.leaf_precision[equation], leaves & ~(3 << 2 * node) | 1 << node
    old, whole = rule_at(forests, tree, node).predictor, _joined(sums, node)
    regrowth = _growth_odds(prior, node, pruned, leaves)
    regrowth *= proposal_odds(prior.splits, equation, old, old)
    spread, fit = _evidence(_sums_at(sums, 2 * node), _sums_at(sums, 2 * node + 1), precision)
    new_spread, new_fit = _evidence(whole, (0.0, 0.0), precision)
    if rng.random() * regrowth < math.sqrt(spread / new_spread) * math.exp(new_fit - fit):
        merge_children(forests, tree, node)
        record_split(prior.splits, equation, NONE, old)
        forests.leaves[index(tree)] = pruned
        _set_sums(sums, node, whole)


@inline
def _draw_leaf(forests: Forests, precision: float, tree: int, leaf: int, rng: Generator) -> None:
    weights, residuals = _sums_at(forests.sums, leaf)
    variance = 1 / (weights + precision)
    value = np.float32(variance * residuals + math.sqrt(variance) * rng.standard_normal())
    forests.values[index(tree), index(leaf)] = value
    add_to_residual(forests, tree, leaf, -value)


@inline
def _growth_odds(prior: TreePrior, node: int, before: int, after: int) -> float:
    """The ratio of the shapes' priors, times that of proposing to prune and to grow."""
    grow = 1.0 if before == STUMP else GROW
    proposals = PRUNE * count(before) / (grow * count(_twig_children(after)))
    return prior.split_odds[index(node)] * proposals


@inline
def _evidence(
    left: tuple[float, float], right: tuple[float, float], precision: float
) -> tuple[float, float]:
    """Two leaves' marginal likelihood is exp(fit) / sqrt(spread). An empty leaf adds nothing."""
    left_precision, right_precision = left[0] + precision, right[0] + precision
    spread = left_precision * right_precision
    return spread, (left[1] ** 2 * right_precision + right[1] ** 2 * left_precision) / (2 * spread)


@inline
def _free_cuts(forests: Forests, tree: int, node: int, predictor: int) -> tuple[int, int]:
    """The half-open range of cuts on a predictor that a node's ancestors leave."""
    low, high = 0, forests.cut_count[index(predictor)]
    while node > ROOT:
        rule = rule_at(forests, tree, node // 2)
        if rule.predictor == predictor:
            low, high = (max(low, rule.cut + 1), high) if node & 1 else (low, min(high, rule.cut))
        node //= 2
    return low, high


@inline
def _twig_children(leaves: int) -> int:
    """The left child of every twig."""
    return leaves & leaves >> 1 & EVEN_NODES


@inline
def _pick(nodes: int, place: float) -> int:
    for _ in range(int(place * count(nodes))):
        nodes &= nodes - 1
    return first_true(nodes)


@inline
def _sums_at(sums: Floats, node: int) -> tuple[float, float]:
    return sums[index(node), 0], sums[index(node), 1]


@inline
def _set_sums(sums: Floats, node: int, values: tuple[float, float]) -> None:
    sums[index(node), 0], sums[index(node), 1] = values


@inline
def _joined(sums: Floats, node: int) -> tuple[float, float]:
    left, right = _sums_at(sums, 2 * node), _sums_at(sums, 2 * node + 1)
    return left[0] + right[0], left[1] + right[1]
