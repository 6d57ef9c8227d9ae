"""Helpers that several test modules share."""

import numpy as np
import pandas as pd

from rollcast.models.base import Window


def window_of(values, targets=None):
    """A window from a pandas object, or from an array as quarterly series a, b, ..."""
    if isinstance(values, np.ndarray):
        values = values.reshape(len(values), -1)
        periods = pd.period_range("1700Q1", periods=len(values), freq="Q")
        values = pd.DataFrame(values, periods, list("abcdefghij"[: values.shape[1]]))
    frame = pd.DataFrame(values)
    return Window(frame, tuple(targets or frame.columns))


def standard_error(chain, batches=40):
    """Of a correlated chain's mean along the first axis, by batch means."""
    chain = np.asarray(chain, float)
    means = chain[: len(chain) // batches * batches].reshape(batches, -1, *chain.shape[1:]).mean(1)
    return means.std(axis=0, ddof=1) / np.sqrt(batches)


def largest_z(chain, independent):
    """Geweke's (2004) test: a chain that alternates posterior and data draws has the prior's law.

    Compares means, and the mass below the prior's quartiles, for each column.
    """
    chain, independent = np.asarray(chain, float), np.asarray(independent, float)
    low, high = np.quantile(independent, [0.25, 0.75], axis=0)
    ours, theirs = (np.hstack([x, x <= low, x <= high]) for x in (chain, independent))
    error = np.hypot(standard_error(ours), theirs.std(axis=0) / np.sqrt(len(theirs)))
    return np.max(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)) / np.maximum(error, 1e-12))


# With some forty comparisons a test, and noisy standard errors, chance seldom passes the first.
AGREES, DISAGREES = 4.5, 6.0
