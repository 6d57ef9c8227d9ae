"""Tests of whether one model's losses are really smaller than another's."""

import warnings

import numpy as np
from scipy.special import ndtr, stdtr

from rollcast.arrays import Floats

FLUCTUATION_WINDOW = 0.3  # as a share of the sample
FLUCTUATION_LIMIT = 3.012  # the two-sided 5% point for that window
BOOTSTRAPS = 1000


def long_run_variance(differences: Floats, overlap: int) -> float:
    """Forecasts `overlap` origins apart share no period. Bartlett weights mend a negative sum."""
    centred, lags = differences - differences.mean(), np.arange(1, min(overlap, differences.size))
    covariances = np.array([centred[lag:] @ centred[:-lag] for lag in lags])
    plain = centred @ centred + 2 * covariances.sum()
    damped = centred @ centred + 2 * covariances @ (1 - lags / overlap)
    return float(plain if plain > 0 else damped) / differences.size


def _standardised(differences: Floats, overlap: int) -> float:
    """With the small-sample correction of Harvey, Leybourne and Newbold (1997)."""
    size, variance, mean = (
        differences.size,
        long_run_variance(differences, overlap),
        differences.mean(),
    )
    if size <= overlap:
        return np.nan
    if variance <= 0:
        return float(np.copysign(np.inf, mean)) if mean else 0.0
    correction = (size + 1 - 2 * overlap + overlap * (overlap - 1) / size) / size
    return float(mean * np.sqrt(correction * size / variance))


def diebold_mariano(differences: Floats, overlap: int) -> tuple[float, float]:
    """The statistic and its two-sided p-value (Diebold and Mariano 1995)."""
    statistic = _standardised(differences, overlap)
    return statistic, float(2 * stdtr(differences.size - 1, -abs(statistic)))


def clark_west(nested_errors: Floats, errors: Floats, overlap: int) -> tuple[float, float]:
    """One-sided: does the larger model help, once its estimation noise is allowed for?

    Clark and West (2007). The gap between two errors is the gap between their forecasts.
    """
    adjusted = nested_errors**2 - errors**2 + (nested_errors - errors) ** 2
    statistic = _standardised(adjusted, overlap)
    return statistic, float(ndtr(-statistic))


def fluctuation(differences: Floats, overlap: int) -> Floats:
    """Giacomini and Rossi's (2010) statistic in the window that ends at each origin."""
    window, path = round(FLUCTUATION_WINDOW * differences.size), np.full(differences.size, np.nan)
    if window > overlap:
        sums = np.convolve(differences, np.ones(window), "valid")
        variance = long_run_variance(differences, overlap)
        path[window - 1 :] = sums / np.sqrt(window * variance) if variance > 0 else 0.0
    return path


def confidence_set(losses: Floats, overlap: int) -> Floats:
    """Each column's p-value in the Model Confidence Set of Hansen, Lunde and Nason (2011)."""
    from arch.bootstrap import MCS

    distinct, copies = np.unique(losses, axis=1, return_inverse=True)  # ties have no variance
    if distinct.shape[1] == 1:
        return np.ones(losses.shape[1])
    block = max(overlap, round(len(losses) ** (1 / 3)))
    test = MCS(distinct, 0.1, BOOTSTRAPS, block, method="max", seed=0)
    with warnings.catch_warnings(action="ignore"):  # of a constant gap, whose p-value is rightly 0
        test.compute()
    return np.asarray(test.pvalues["Pvalue"].sort_index())[copies]
