"""Tests of whether one model's losses are really smaller than another's."""

from functools import lru_cache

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
    size, mean = differences.size, differences.mean()
    variance = long_run_variance(differences, overlap)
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
    distinct, copies = np.unique(losses, axis=1, return_inverse=True)  # ties have no variance
    means, block = distinct.mean(axis=0), max(overlap, round(len(losses) ** (1 / 3)))
    resampled = _bootstrap_weights(len(losses), block) @ (distinct - means)
    left, p_values, p_value = list(range(means.size)), np.ones(means.size), 0.0
    while len(left) > 1:
        errors = resampled[:, left] - resampled[:, left].mean(axis=1, keepdims=True)
        sds = np.sqrt(np.mean(errors**2, axis=0)).clip(1e-100)  # a constant gap has p-value 0
        statistics = (means[left] - means[left].mean()) / sds
        p_value = max(p_value, np.mean((errors / sds).max(axis=1) > statistics.max()))
        p_values[left.pop(statistics.argmax())] = p_value
    return p_values[copies]


@lru_cache(maxsize=16)
def _bootstrap_weights(size: int, block: int) -> Floats:
    """Each origin's share of each stationary bootstrap (Politis and Romano 1994).

    A study's hundreds of sets share a few of these, which arch's MCS would draw anew for each.
    """
    rng, time = np.random.default_rng(0), np.arange(size)
    weights = np.empty((BOOTSTRAPS, size))
    for row in weights:
        starts, restarts = rng.integers(size, size=size), rng.random(size) <= 1 / block
        began = np.maximum.accumulate(time * restarts)
        row[:] = np.bincount((starts[began] + time - began) % size, minlength=size) / size
    return weights
