"""A VAR whose equations are sums of trees (Lima, Carvalho, Lopes and Herren 2025)."""

from dataclasses import replace
from typing import Literal

from numpy.random import Generator
from pydantic import Field, PositiveFloat

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Table, Window
from rollcast.models.var import VectorAutoregression


class TreeVar(VectorAutoregression):
    """Each series' mean is a sum of regression trees on the lags of all series."""

    type: Literal["tree_var"] = "tree_var"
    split_prior: Literal["uniform", "dart", "minnesota"] = "minnesota"
    """On the predictor that a split uses. uniform is BART."""
    lambda1: PositiveFloat | Literal["learned"] = 1.0
    """The Minnesota prior's weight on a series' own first lag."""
    lambda2: PositiveFloat | Literal["learned"] = 0.5
    """Its weight on another series' first lag."""
    trees: int = Field(200, ge=1, le=5000)
    """In each equation."""
    split_base: float = Field(0.95, gt=0, lt=1)
    """A node splits with probability split_base / (1 + depth)^split_power, down to depth 5."""
    split_power: float = Field(2.0, ge=0)
    """See split_base."""
    k: PositiveFloat = 2.0
    """The series' range is k prior sds of the sum of trees, each side of its mean."""
    cuts: int = Field(100, ge=1, le=255)
    """The most cut points on a predictor."""
    min_leaf: int = Field(5, ge=1)
    """The fewest observations in a leaf."""
    linear: bool = False
    """Whether to add a linear part under a horseshoe prior. Trees alone cannot extrapolate."""

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        trees = series * self.trees
        sweep = self.sweep_seconds(periods, series, self.linear)
        sweep += trees * (0.25e-6 + 0.5e-9 * periods)
        return Cost(self.sweeps * sweep, trees * (periods + 600) / 2**20)

    @unhashed
    def tables(self) -> dict[str, Table]:
        columns = {
            "equation": "The target whose equation it is.",
            "predictor": "A series that is lagged in that equation.",
            "lag": "The lag of that series.",
            "pip": "The share of draws in which any tree splits on the predictor.",
            "pip_spread": "The highest chain's PIP less the lowest's.",
            "prior_pip": "The PIP that the split prior alone gives to as many splits.",
            "split_share": "The predictor's share of all splits.",
            "splits": "The mean number of splits on the predictor.",
        }
        return {"pip": Table("Which predictors a tree VAR's target equations use.", columns)}

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        from rollcast.models.tree_var.inclusion import inclusion_table
        from rollcast.models.tree_var.trees import Trees
        from rollcast.models.var.gibbs import Design, Part, sample_var
        from rollcast.models.var.linear import HorseshoeLinear

        tallies = {}

        def new_parts(design: Design, chain: int) -> list[Part]:
            trees = Trees(self, design)
            tallies[chain] = trees.tally
            return [trees, HorseshoeLinear(design)] if self.linear else [trees]

        forecast = sample_var(self, new_parts, window, horizons, rng)
        pip = inclusion_table([tallies[chain] for chain in sorted(tallies)], list(window.data))
        return replace(forecast, tables={"pip": pip})
