"""The prior on which predictor a split uses.

Under DART (Linero 2018) and Minnesota DART the probabilities s ~ Dirichlet(phi) are integrated
out. A split then uses predictor j with probability (phi_j + other splits on j) / (sum of phi +
other splits): a Polya urn. There is no s to underflow, or to hold the counts in place.

phi_j = strength[group of j] * shape_j. DART has one group, with shape 1 / k and strength alpha.
Minnesota has own lags and others' lags, with shape 1 / lag^2 and strengths lambda1 and lambda2.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Booleans, Floats, Integers
from rollcast.sampling.jit import index, inline, step
from rollcast.sampling.lanes import count, first_true, load
from rollcast.sampling.metropolis import accept, log_uniform

# The share of proposals that ignore the urn, which seldom offers a predictor that it lacks.
EXPLORATION = 0.1
NONE = -1
SEARCH_WIDTH = 32  # entries of the urn in one vector operation


class SplitPrior(NamedTuple):
    sparse: bool  # false for the uniform prior
    shape: Floats  # (predictors,)
    group: Integers  # (equations, predictors)
    strength: Floats  # (equations, groups)
    learned: Booleans  # (groups,): whether the strength is learned
    cumulative: Floats  # (equations, predictors): of phi
    counts: Integers  # (equations, predictors): splits on each predictor
    urn: Integers  # (equations, most splits): every split's predictor, in no order
    total: Integers  # (equations,): splits


def new_split_prior(
    shape: Floats, group: Integers, strength: Floats, learned: Booleans, most_splits: int
) -> SplitPrior:
    equations = len(group)
    return SplitPrior(
        sparse=True,
        shape=shape,
        group=group,
        strength=np.tile(strength, (equations, 1)),
        learned=learned,
        cumulative=np.cumsum(strength[group] * shape, axis=1),
        counts=np.zeros(group.shape, np.int64),
        urn=np.zeros((equations, most_splits + SEARCH_WIDTH), np.int32),
        total=np.zeros(equations, np.int64),
    )


@inline
def _phi(prior: SplitPrior, equation: int, predictor: int) -> float:
    j = index(predictor)
    return prior.strength[equation, index(prior.group[equation, j])] * prior.shape[j]


@inline
def propose_predictor(prior: SplitPrior, equation: int, replaced: int, rng: Generator) -> int:
    """A predictor for a new split, or for one that now uses `replaced`."""
    predictors, total = prior.shape.size, prior.total[equation]
    if not prior.sparse or rng.random() < EXPLORATION:
        return int(predictors * rng.random())
    cumulative = prior.cumulative[equation]
    while True:
        place = (total + cumulative[predictors - 1]) * rng.random()
        if place >= total:
            return _search(cumulative, place - total)
        drawn = prior.urn[equation, index(place)]
        if drawn != replaced or prior.counts[equation, index(drawn)] * rng.random() >= 1:
            return int(drawn)


@inline
def _search(cumulative: Floats, place: float) -> int:
    low, size = 0, cumulative.size
    while size > 1:
        half = size // 2
        low += half * (cumulative[index(low + half - 1)] <= place)
        size -= half
    return low


@inline
def proposal_odds(prior: SplitPrior, equation: int, predictor: int, replaced: int) -> float:
    """Prior over proposal probability of a predictor, with a split on `replaced` left out."""
    if not prior.sparse:
        return 1.0
    predictors = prior.shape.size
    others = prior.counts[equation, index(predictor)] - (predictor == replaced)
    everything = prior.cumulative[equation, predictors - 1] + prior.total[equation]
    chance = (_phi(prior, equation, predictor) + others) / (everything - (replaced != NONE))
    return chance / ((1 - EXPLORATION) * chance + EXPLORATION / predictors)


@inline
def record_split(prior: SplitPrior, equation: int, added: int, removed: int) -> None:
    """Keep the urn and the counts in step with the trees. Either predictor may be NONE."""
    urn = prior.urn[equation]
    if added != NONE:
        urn[index(prior.total[equation])] = added
        prior.counts[equation, index(added)] += 1
        prior.total[equation] += 1
    if removed != NONE:
        prior.counts[equation, index(removed)] -= 1
        prior.total[equation] -= 1
        last = prior.total[equation]
        urn[index(_find(urn, removed))] = urn[index(last)]


@step
def exchange_log_odds(prior: SplitPrior, equation: int, one: int, other: int) -> float:
    """The change in the log prior, if two predictors took each other's splits."""
    odds = 0.0
    for gaining, losing in ((one, other), (other, one)):
        phi, counts = _phi(prior, equation, gaining), prior.counts[equation]
        odds += math.lgamma(phi + counts[losing]) - math.lgamma(phi + counts[gaining])
    return odds


@step
def exchange_counts(prior: SplitPrior, equation: int, one: int, other: int) -> None:
    counts, urn = prior.counts[equation], prior.urn[equation]
    counts[one], counts[other] = counts[other], counts[one]
    for place in range(prior.total[equation]):
        if urn[place] == one or urn[place] == other:
            urn[place] = one + other - urn[place]


@inline
def _find(urn: Integers, predictor: int) -> int:
    start = 0
    while count(load(urn, start, SEARCH_WIDTH) == predictor) == 0:
        start += SEARCH_WIDTH
    return start + first_true(load(urn, start, SEARCH_WIDTH) == predictor)


@step
def update_strengths(prior: SplitPrior, equation: int, rng: Generator) -> None:
    """A Metropolis step on each learned strength, given the counts."""
    strength = prior.strength[equation]
    for group in range(strength.size):
        if prior.sparse and prior.learned[group]:
            current, before = strength[group], _log_density(prior, equation, group)
            strength[group] *= math.exp(log_uniform(0.2, 2.0, rng) * rng.standard_normal())
            if not accept(_log_density(prior, equation, group) - before, rng):
                strength[group] = current
            running = 0.0
            for j in range(prior.shape.size):
                running += _phi(prior, equation, j)
                prior.cumulative[equation, j] = running


@step
def _log_density(prior: SplitPrior, equation: int, group: int) -> float:
    """Of a group's log strength: the Dirichlet-multinomial likelihood, and Linero's prior.

    That prior is mass / (mass + size) ~ Beta(0.5, 1), for the group's sum of phi and its size.
    """
    density = mass = everything = size = 0.0
    for j in range(prior.shape.size):
        phi = _phi(prior, equation, j)
        everything += phi
        if prior.group[equation, j] == group:
            mass, size = mass + phi, size + 1
            if prior.counts[equation, j] > 0:
                density += math.lgamma(phi + prior.counts[equation, j]) - math.lgamma(phi)
    density += math.lgamma(everything) - math.lgamma(everything + prior.total[equation])
    return density + 0.5 * math.log(mass) - 1.5 * math.log(mass + size)
