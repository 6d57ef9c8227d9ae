"""How often the trees use each predictor, and how often the prior alone would."""

import numpy as np
import pandas as pd
from scipy.special import betaln

from rollcast.arrays import Floats
from rollcast.models.tree_var.splits import SplitPrior
from rollcast.models.var.gibbs import Design


class Tally:
    """One chain's running sums over its kept draws, for the target equations."""

    def __init__(self, prior: SplitPrior, design: Design) -> None:
        self.design, self.draws = design, 0
        self.included, self.splits = np.zeros((2, design.targets.size, design.lag.size))
        self.prior = prior._replace(strength=prior.strength.copy())

    def add(self, prior: SplitPrior) -> None:
        counts = prior.counts[self.design.targets]
        self.included += counts > 0
        self.splits += counts
        self.draws += 1


def inclusion_table(chains: list[Tally], series: list[str]) -> pd.DataFrame:
    design, prior = chains[0].design, chains[0].prior
    pips = np.array([chain.included / chain.draws for chain in chains])
    splits = np.mean([chain.splits / chain.draws for chain in chains], axis=0)
    totals, names = splits.sum(axis=1), np.array(series)
    prior_pips = [
        prior_inclusion(prior, *pair) for pair in zip(design.targets, totals, strict=True)
    ]
    return pd.DataFrame({
        "equation": names[design.targets].repeat(design.lag.size),
        "predictor": np.tile(names[design.source], design.targets.size),
        "lag": np.tile(design.lag, design.targets.size),
        "pip": pips.mean(axis=0).ravel(),
        "pip_spread": np.ptp(pips, axis=0).ravel() if len(chains) > 1 else np.nan,
        "prior_pip": np.ravel(prior_pips),
        "split_share": (splits / np.maximum(totals, 1e-12)[:, None]).ravel(),
        "splits": splits.ravel(),
    })  # fmt: skip


def prior_inclusion(prior: SplitPrior, equation: int, splits: float) -> Floats:
    """The chance that this many draws from the split prior include each predictor."""
    size, group = prior.shape.size, prior.group[equation]
    if not prior.sparse or size == 1:
        return np.full(size, 1 - (1 - 1 / size) ** splits)
    # A learned strength is averaged over evenly spaced quantiles of its prior.
    share = ((np.arange(32) + 0.5) / 32) ** 2
    choices = [
        share / (1 - share) / prior.shape[group == number].mean() if learned else [fixed]
        for number, (fixed, learned) in enumerate(
            zip(prior.strength[equation], prior.learned, strict=True)
        )
    ]
    strengths = np.stack(np.meshgrid(*choices), axis=-1).reshape(-1, len(choices))
    phi = strengths[:, group] * prior.shape
    rest = phi.sum(axis=1, keepdims=True) - phi
    return 1 - np.exp(betaln(phi, rest + splits) - betaln(phi, rest)).mean(axis=0)
