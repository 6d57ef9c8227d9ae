"""How often the trees use each predictor, and how often the prior alone would."""

import numpy as np
import pandas as pd
from scipy.special import betaln

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.precision import standard_error
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.splits import SplitPrior
from rollcast.models.tree_var.stored import split_predictors
from rollcast.models.tree_var.trees import split_prior
from rollcast.models.window import Window


def inclusion_table(model: TreeVar, posterior: Arrays, window: Window) -> pd.DataFrame:
    """A series that is idle in this window has zeros throughout."""
    names = window.data.columns[posterior["columns"][0]]
    lag, source = np.divmod(np.arange(model.lags * names.size), names.size)
    prior = split_prior(model, lag + 1, source, names.size)
    labels = ["lag", "predictor"]
    used = pd.MultiIndex.from_arrays([lag + 1, names[source]], names=labels)
    every = pd.MultiIndex.from_product([range(1, model.lags + 1), window.data], names=labels)
    tables = {}
    for equation in posterior["targets"][0]:
        counts = np.apply_along_axis(
            lambda splits: np.bincount(split_predictors(splits), minlength=lag.size),
            axis=-1,
            arr=posterior["splits"][:, :, equation],
        )
        table = pd.DataFrame(_summary(counts, prior, equation), used)
        tables[names[equation]] = table.reindex(every, fill_value=0.0).swaplevel()
    return pd.concat(tables, names=["equation"]).reset_index()


def _summary(counts: Integers, prior: SplitPrior, equation: int) -> dict[str, Floats | float]:
    """From the splits on each predictor, (chain, draw, predictor)."""
    included = (counts > 0).astype(float)
    shares = counts / counts.sum(axis=-1, keepdims=True).clip(1)
    splits = counts.mean(axis=(0, 1))
    return {
        "pip": included.mean(axis=(0, 1)),
        "pip_error": standard_error(included),
        "pip_spread": np.ptp(included.mean(axis=1), axis=0) if len(counts) > 1 else np.nan,
        "prior_pip": prior_inclusion(prior, equation, splits.sum()),
        "split_share": shares.mean(axis=(0, 1)),
        "split_share_error": standard_error(shares),
        "splits": splits,
    }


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
