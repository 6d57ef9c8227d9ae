"""A move that exchanges two predictors in all of an equation's splits at once.

Under a sparse prior, a handful of splits on one predictor keep out any other that tells the same
story, and single moves take thousands of sweeps to replace them. Here they go together. The leaves
are integrated out, so they must be drawn afresh afterwards.
"""

import math

from numpy.random import Generator

from rollcast.models.tree_var.backfit import TreePrior
from rollcast.models.tree_var.forest import (
    Forests,
    Rule,
    inner_nodes,
    relabel,
    rule_at,
    set_rule,
)
from rollcast.models.tree_var.leaves import LeafSystem, log_evidence
from rollcast.models.tree_var.splits import NONE, SplitPrior, exchange_counts, exchange_log_odds
from rollcast.sampling.jit import index, kernel, step
from rollcast.sampling.lanes import first_true
from rollcast.sampling.metropolis import accept

# Splits on a predictor that starts a swap. Fewer come and go by single moves. With more, some leaf
# is nearly always left too small.
FEWEST_SPLITS, MOST_SPLITS = 3, 30


@kernel
def swap_predictors(
    forests: Forests,
    prior: TreePrior,
    system: LeafSystem,
    equation: int,
    attempts: int,
    rng: Generator,
) -> None:
    """Given y in `forests.residual`, and `forests.weight`. The prior is tested before the
    evidence, which costs far more (delayed acceptance).
    """
    first, last = equation * forests.trees, (equation + 1) * forests.trees
    splits, leaf_precision, evidence = prior.splits, prior.leaf_precision[equation], math.nan
    for _ in range(attempts if splits.sparse else 0):
        # A swap only permutes the counts, so its reverse is just as likely to be proposed.
        one, other = _pick_minor(splits, equation, rng), int(splits.shape.size * rng.random())
        if one in (NONE, other) or forests.cut_count[one] != forests.cut_count[other]:
            continue
        if not accept(exchange_log_odds(splits, equation, one, other), rng):
            continue
        reached = _exchange(forests, first, last, one, other, prior.min_leaf)
        if reached < last:
            _exchange(forests, first, reached + 1, one, other, 0)
            continue
        proposed = log_evidence(forests, system, equation, leaf_precision)
        _exchange(forests, first, last, one, other, 0)
        if math.isnan(evidence):
            evidence = log_evidence(forests, system, equation, leaf_precision)
        if accept(proposed - evidence, rng):
            _exchange(forests, first, last, one, other, 0)
            exchange_counts(splits, equation, one, other)
            evidence = proposed


@step
def _pick_minor(splits: SplitPrior, equation: int, rng: Generator) -> int:
    """Evenly among the predictors that can start a swap, in one pass."""
    chosen, seen = NONE, 0
    for predictor, count in enumerate(splits.counts[equation]):
        if FEWEST_SPLITS <= count <= MOST_SPLITS:
            seen += 1
            if rng.random() * seen < 1:
                chosen = predictor
    return chosen


@step
def _exchange(forests: Forests, first: int, last: int, one: int, other: int, min_leaf: int) -> int:
    """Returns `last`, or else stops at the first tree that is left with too small a leaf."""
    for tree in range(first, last):
        remaining, changed = inner_nodes(forests.leaves[index(tree)]), False
        while remaining:
            node = first_true(remaining)
            predictor, cut = rule_at(forests, tree, node)
            if predictor in (one, other):
                set_rule(forests, tree, node, Rule(one + other - predictor, cut))
                changed = True
            remaining &= remaining - 1
        if changed and relabel(forests, tree) < min_leaf:
            return tree
    return last
