"""Tests of whether one model's losses are really smaller than another's.

All rest on one fact (Lazarus, Lewis, Stock and Watson 2018). A series' mean and its projections on
a few slow cosines are nearly independent normals, which share its long-run variance. So the cosines
estimate that variance with known degrees of freedom, and tests keep their level in short samples.

`overlap` is how many origins apart two forecasts must be to share no period.
"""

from functools import lru_cache

import numpy as np
from scipy.special import stdtr

from rollcast.arrays import Floats, Integers

FLUCTUATION_WINDOW = 0.3  # as a share of the sample
FLUCTUATION_LIMIT = 3.012  # Giacomini and Rossi's two-sided 5% point for that window
SIMULATIONS = 4000
MOST_CELLS, FEWEST_ROTATIONS = 100_000, 500  # a large grid of models gets fewer rotations


def degrees_of_freedom(size: int, overlap: int) -> int:
    """The number of cosines: the authors' rule, less any too quick to span several overlaps."""
    return max(1, min(round(0.4 * size ** (2 / 3)), int(0.45 * size / overlap)))


def projections(series: Floats, overlap: int) -> Floats:
    """Of series along the first axis: on a constant, and then on each cosine."""
    size = len(series)
    cycles = np.arange(1, degrees_of_freedom(size, overlap) + 1)
    cosines = np.sqrt(2 / size) * np.cos(np.pi * np.outer(cycles, np.arange(size) + 0.5) / size)
    mean = series.mean(axis=0, keepdims=True)
    return np.concatenate([np.sqrt(size) * mean, cosines @ (series - mean)])


def diebold_mariano(differences: Floats, overlap: int) -> tuple[float, float]:
    """The statistic and its two-sided p-value (Diebold and Mariano 1995)."""
    statistic, dof = _t_statistic(projections(differences, overlap))
    return statistic, float(2 * stdtr(dof, -abs(statistic)))


def clark_west(nested_errors: Floats, errors: Floats, overlap: int) -> tuple[float, float]:
    """One-sided: does the larger model help, once its estimation noise is allowed for?

    Clark and West (2007). The gap between two errors is the gap between their forecasts.
    """
    adjusted = nested_errors**2 - errors**2 + (nested_errors - errors) ** 2
    statistic, dof = _t_statistic(projections(adjusted, overlap))
    return statistic, float(stdtr(dof, -statistic))


def _t_statistic(projected: Floats) -> tuple[float, int]:
    """With its degrees of freedom. A constant gap is infinitely clear, unless it is zero."""
    total, cosines = projected[0], projected[1:]
    with np.errstate(divide="ignore"):
        statistic = total / np.sqrt(np.mean(cosines**2)) if total else 0.0
    return float(statistic), cosines.size


def confidence_set(losses: Floats, overlap: int) -> Floats:
    """Each column's p-value in the Model Confidence Set of Hansen, Lunde and Nason (2011).

    The model that looks worst among those left is dropped in turn.
    """
    distinct, copies = np.unique(losses, axis=1, return_inverse=True)  # ties have no variance
    projected = projections(distinct, overlap)
    left, p_values, p_value = list(range(distinct.shape[1])), np.ones(distinct.shape[1]), 0.0
    while len(left) > 1:
        worst, chance = _worst_model(projected[:, left])
        p_value = max(p_value, chance)
        p_values[left.pop(worst)] = p_value
    return p_values[copies]


def _worst_model(projected: Floats) -> tuple[int, float]:
    """Its column, and the chance that one of as many equally good models looks as bad.

    A t statistic against the models' average finds one bad model, and one against their best finds
    those that one good model beats. The more extreme of the two counts.

    Among equals the rows are independent draws of one normal vector, so any rotation of them is as
    likely, however the models are correlated. That gives the law of whatever is computed from them.
    """
    gaps = projected - projected.mean(axis=1, keepdims=True)
    if gaps.shape[1] == 2:
        worst = int(gaps[0].argmax())
        statistic, dof = _t_statistic(gaps[:, worst])
        return worst, float(2 * stdtr(dof, -statistic))
    # By model and rotation. A mean over the length of its projections rises with its t statistic.
    rotations = _rotations(len(gaps))[:, : max(FEWEST_ROTATIONS, MOST_CELLS // gaps.shape[1])]
    means, squares = gaps.T @ rotations, np.sum(gaps**2, axis=0)[:, None]
    best = means.argmin(axis=0)
    from_best = squares + squares[best, 0] - 2 * gaps.T @ gaps[:, best]
    statistics = [
        means / np.sqrt(squares.clip(1e-300)),
        (means - means.min(axis=0)) / np.sqrt(from_best.clip(1e-300)),
    ]
    ranks = np.array([_ranks(each.max(axis=0)) for each in statistics])
    worst = int(statistics[ranks[:, 0].argmax()][:, 0].argmax())
    return worst, float(np.mean(ranks.max(axis=0) > ranks[:, 0].max()))


def _ranks(values: Floats) -> Integers:
    ranks = np.empty(values.size, int)
    ranks[values.argsort()] = np.arange(values.size)
    return ranks


@lru_cache(maxsize=64)
def _rotations(dimensions: int) -> Floats:
    """In columns, the direction that each takes for the mean. The first leaves it as it is."""
    normals = np.random.default_rng(0).standard_normal((dimensions, SIMULATIONS))
    normals[:, 0] = np.eye(dimensions)[0]
    return normals / np.linalg.norm(normals, axis=0)


def fluctuation(differences: Floats, overlap: int) -> Floats:
    """Giacomini and Rossi's (2010) statistic in the window that ends at each origin.

    It is scaled so that their limit, which is for long samples, holds for one of this size.
    """
    size, path = differences.size, np.full(differences.size, np.nan)
    if round(FLUCTUATION_WINDOW * size) > overlap:
        rolling = _rolling_statistics(differences[:, None], overlap)[:, 0]
        path[-rolling.size :] = rolling * FLUCTUATION_LIMIT / _fluctuation_limit(size, overlap)
    return path


def _rolling_statistics(differences: Floats, overlap: int) -> Floats:
    window = round(FLUCTUATION_WINDOW * len(differences))
    variance = np.mean(projections(differences, overlap)[1:] ** 2, axis=0)
    sd = np.sqrt(window * np.where(variance > 0, variance, np.inf))
    return _rolling_sums(differences, window) / sd


def _rolling_sums(series: Floats, window: int) -> Floats:
    totals = np.vstack([np.zeros_like(series[:1]), series.cumsum(axis=0)])
    return totals[window:] - totals[:-window]


@lru_cache(maxsize=1024)
def _fluctuation_limit(size: int, overlap: int) -> float:
    """By simulation. Losses share anything from none to all of the overlap, so most is taken."""
    shared = round(0.6 * overlap)
    shocks = np.random.default_rng(0).standard_normal((size + shared - 1, SIMULATIONS))
    statistics = _rolling_statistics(_rolling_sums(shocks, shared), overlap)
    return float(np.quantile(np.abs(statistics).max(axis=0), 0.95))
