"""The sums of trees as one part of a VAR's mean."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.backfit import TreePrior, split_odds, update_forests
from rollcast.models.tree_var.forest import NODES, new_forests, predict_forests
from rollcast.models.tree_var.inclusion import Tally
from rollcast.models.tree_var.splits import SplitPrior, new_split_prior
from rollcast.models.var.gibbs import Design

# A sparse prior locks onto whatever the trees use first, so they look around for a while without.
UNIFORM_SHARE_OF_WARMUP = 0.1


class Trees:
    def __init__(self, model: TreeVar, design: Design) -> None:
        self.forests = new_forests(design.predictors, len(design.y), model.trees, model.cuts)
        self.fit = self.forests.fit
        spread = np.maximum(np.ptp(design.y, axis=1), 1e-6)
        self.prior = TreePrior(
            split_odds=split_odds(model.split_base, model.split_power),
            leaf_precision=model.trees * (2 * model.k / spread) ** 2,
            min_leaf=model.min_leaf,
            splits=_split_prior(model, design),
        )
        self.first_prior = self.prior._replace(splits=self.prior.splits._replace(sparse=False))
        self.uniform_sweeps = round(UNIFORM_SHARE_OF_WARMUP * model.warmup)
        self.tally = Tally(self.prior.splits, design)
        self.strength_names = {
            "uniform": [],
            "dart": ["alpha"],
            "minnesota": ["lambda1", "lambda2"],
        }[model.split_prior]

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        self.uniform_sweeps -= 1
        prior = self.first_prior if self.uniform_sweeps >= 0 else self.prior
        update_forests(self.forests, prior, y, precision, rng)

    def predict(self, predictors: Floats) -> Floats:
        prediction = np.empty(len(self.fit))
        predict_forests(self.forests, predictors, prediction)
        return prediction

    def record(self) -> dict[str, Floats]:
        splits = self.prior.splits
        self.tally.add(splits)
        return {"splits": splits.total.astype(float)} | {
            f"log_{name}": np.log(splits.strength[:, group])
            for group, name in enumerate(self.strength_names)
            if splits.learned[group]
        }


def _split_prior(model: TreeVar, design: Design) -> SplitPrior:
    others = (design.source != np.arange(len(design.y))[:, None]).astype(np.int64)
    most_splits, size = model.trees * NODES // 2, design.lag.size
    if model.split_prior == "minnesota":
        given = (model.lambda1, model.lambda2)
        learned = np.array([value == "learned" for value in given]) & [True, others.any()]
        strength = np.array([1.0 if value == "learned" else value for value in given])
        return new_split_prior(1 / design.lag**2, others, strength, learned, most_splits)
    dart = new_split_prior(
        np.full(size, 1 / size), 0 * others, np.ones(1), np.array([True]), most_splits
    )
    return dart._replace(sparse=model.split_prior == "dart")
