"""The sums of trees as one part of a VAR's mean."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.scales import winsorised
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.backfit import TreePrior, split_odds
from rollcast.models.tree_var.forest import NODES, move_observations, new_forests
from rollcast.models.tree_var.splits import SplitPrior, new_split_prior
from rollcast.models.tree_var.stored import stored_forests, sum_of_trees
from rollcast.models.tree_var.sweep import new_schedule, update_forests
from rollcast.models.var.design import Design
from rollcast.models.var.persistence import error_sds
from rollcast.sampling.residuals import Residuals

# A sparse prior locks onto whatever the trees use first, so they look around for a while without.
UNIFORM_SHARE_OF_WARMUP = 0.1
# Under Minnesota a new predictor enters easily enough, and swaps cost more than they gain.
DART_SWAPS = 6


class Trees:
    def __init__(self, model: TreeVar, design: Design) -> None:
        self.design, series = design, len(design.y)
        self.forests = new_forests(
            design.predictors, series, model.trees, model.cuts, design.changing_periods()
        )
        self.fit = self.forests.fit
        self.prior = TreePrior(
            split_odds=split_odds(model.split_base, model.split_power),
            leaf_precision=model.trees * (model.k / _room(model, design)) ** 2,
            min_leaf=model.min_leaf,
            splits=split_prior(model, design.lag, design.source, len(design.y)),
        )
        self.first_prior = self.prior._replace(splits=self.prior.splits._replace(sparse=False))
        self.uniform_sweeps = round(UNIFORM_SHARE_OF_WARMUP * model.first_effort.warmup)
        swaps = DART_SWAPS if model.split_prior == "dart" else 0
        self.schedule = new_schedule(len(design.y), design.targets, design.y.shape[1], swaps)

    def update(self, residuals: Residuals, rng: Generator) -> None:
        self.uniform_sweeps -= 1
        prior = self.first_prior if self.uniform_sweeps >= 0 else self.prior
        update_forests(self.forests, prior, self.schedule, residuals, rng)

    def predict(self, predictors: Floats) -> Floats:
        """By the present trees, from (point, predictor) to (point, equation)."""
        one_draw = {name: array[None, None] for name, array in self.draw().items()}
        posterior = one_draw | {"cuts": self.forests.cuts[None]}
        return sum_of_trees(posterior, predictors[None, None])[0, 0]

    def follow(self, periods: Integers) -> None:
        move_observations(self.forests, self.design.predictors, periods)

    def constants(self) -> Arrays:
        return {"cuts": self.forests.cuts}

    def draw(self) -> Arrays:
        splits = self.prior.splits
        stored = stored_forests(self.forests, max(int(splits.total.max()), 1))
        return stored | {"strengths": splits.strength.copy()}


def _room(model: TreeVar, design: Design) -> Floats:
    """How far the trees may have to move each series' mean, which is k of their prior sds."""
    if model.linear == "own":
        return error_sds(design)
    ranges = [np.ptp(winsorised(design.known(number))) for number in range(len(design.y))]
    return np.maximum(ranges, 1e-6) / 2


def split_prior(model: TreeVar, lag: Integers, source: Integers, equations: int) -> SplitPrior:
    """For predictors that are these lags of these series."""
    others = (source != np.arange(equations)[:, None]).astype(np.int64)
    most_splits, size = model.trees * NODES // 2, lag.size
    if model.split_prior == "minnesota":
        given = (model.lambda1, model.lambda2)
        learned = np.array([value == "learned" for value in given]) & [True, others.any()]
        strength = np.array([1.0 if value == "learned" else value for value in given])
        return new_split_prior(1 / lag**2, others, strength, learned, most_splits)
    dart = new_split_prior(
        np.full(size, 1 / size), 0 * others, np.ones(1), np.array([True]), most_splits
    )
    return dart._replace(sparse=model.split_prior == "dart")
