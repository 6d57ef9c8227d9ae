"""A VAR whose equations are sums of trees (Lima, Carvalho, Lopes and Herren 2025)."""

import math
from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field, PositiveFloat

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Table
from rollcast.models.driver import Arrays
from rollcast.models.mcmc import Effort
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.design import Design
from rollcast.models.window import Window
lazy from rollcast.models.tree_var.inclusion import inclusion_table
lazy from rollcast.models.tree_var.stored import sum_of_trees
lazy from rollcast.models.tree_var.trees import Trees
lazy from rollcast.models.var.gibbs import Part
lazy from rollcast.models.var.linear import HorseshoeLinear, linear_mean
lazy from rollcast.models.var.minnesota import MinnesotaLinear

STRENGTHS = {"uniform": [], "dart": ["alpha"], "minnesota": ["lambda1", "lambda2"]}
LONGEST_JOINT_DRAW = 500  # periods: the cost of drawing all leaves at once grows with their cube


def target_visits(equations: int, targets: int) -> int:
    """How often a sweep visits each target's equation: more, the fewer of them are targets."""
    return max(math.isqrt(equations // targets - 1), 1)


class TreeVar(VectorAutoregression):
    """Each series' mean is its own autoregression, plus regression trees on all series' lags."""

    first_block: ClassVar[Effort] = Effort(warmup=250, draws=250, thin=4)

    type: Literal["tree_var"] = "tree_var"
    split_prior: Literal["uniform", "dart", "minnesota"] = "minnesota"
    """The prior on which predictor a split uses, where uniform is BART."""
    lambda1: PositiveFloat | Literal["learned"] = 1.0
    """The Minnesota prior's weight on a series' own first lag."""
    lambda2: PositiveFloat | Literal["learned"] = 0.5
    """The Minnesota prior's weight on another series' first lag."""
    trees: int = Field(200, ge=1, le=5000)
    """The number of trees in each equation."""
    split_base: float = Field(0.95, gt=0, lt=1)
    """A node splits with probability split_base / (1 + depth)^split_power, down to depth 5."""
    split_power: float = Field(2.0, ge=0)
    """How fast the chance of a split falls with depth. A higher power gives smaller trees."""
    k: PositiveFloat = 2.0
    """How tightly the sum of trees is shrunk to zero. Its prior sd is in proportion to 1 / k."""
    cuts: int = Field(100, ge=1, le=255)
    """The most cut points on a predictor."""
    min_leaf: int = Field(5, ge=1)
    """The fewest observations in a leaf."""
    linear: bool | Literal["own"] = "own"
    """The linear part beside the trees: on a series' own lags, on all lags (true), or none."""

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        """For two targets, whose visits each cost three passes over the trees and a joint draw."""
        one_pass = self.trees * (0.12e-6 + 0.4e-9 * periods)
        joint_draw = 2.5e-9 * periods**2 if periods <= LONGEST_JOINT_DRAW else 0
        targets = min(series, 2)
        sweep = (
            self.sweep_seconds(periods, series, self.linear is True) + (series - targets) * one_pass
        )
        sweep += targets * target_visits(series, targets) * (3 * one_pass + joint_draw)
        states = self.chains * series * self.trees * (periods + 600) / 2**20
        growth = 6 if self.split_prior == "dart" else 1.2
        return Cost(self.likely_sweeps(growth) * sweep, states + self.megabytes(series))

    @unhashed
    def tables(self) -> dict[str, Table]:
        columns = {
            "equation": "The target whose equation it is.",
            "predictor": "A series that is lagged in that equation.",
            "lag": "The lag of that series.",
            "pip": "The share of draws in which any tree splits on the predictor.",
            "pip_error": "The Monte Carlo standard error of the PIP.",
            "pip_spread": "The highest chain's PIP less the lowest's.",
            "prior_pip": "The PIP that the split prior alone gives to as many splits.",
            "split_share": "The predictor's share of all splits.",
            "split_share_error": "The Monte Carlo standard error of that share.",
            "splits": "The mean number of splits on the predictor.",
        }
        return {"pip": Table("Which predictors a tree VAR's target equations use.", columns)}

    def draw_bytes(self, series: int) -> int:
        """A tree has about two splits, of eight bytes each."""
        linear = 4 * self.lags * series**2 if self.linear else 0
        return super().draw_bytes(series) + 16 * self.trees * series + linear

    def new_parts(self, design: Design) -> list[Part]:
        trees, persistence = Trees(self, design), self.persistence(design)
        if self.linear == "own":
            return [MinnesotaLinear(design, 1.0, 1.0, persistence, own_only=True), trees]
        return [trees, HorseshoeLinear(design, persistence)] if self.linear else [trees]

    def conditional_mean(self, posterior: Arrays, predictors: Floats) -> Floats:
        mean = sum_of_trees(posterior, predictors)
        return mean + linear_mean(posterior, predictors) if self.linear else mean

    def equation_traces(self, posterior: Arrays) -> dict[str, Floats]:
        traces = {"splits": np.count_nonzero(posterior["splits"], axis=-1).astype(float)}
        for group, name in enumerate(STRENGTHS[self.split_prior]):
            if name == "alpha" or getattr(self, name) == "learned":
                traces[f"log_{name}"] = np.log(posterior["strengths"][..., group])
        return traces

    def tables_of(self, posterior: Arrays, window: Window) -> dict[str, pd.DataFrame]:
        return {"pip": inclusion_table(self, posterior, window)}
