"""Scores of one forecast. Draws run along the last axis, and outcomes lack that axis."""

import numpy as np
from scipy.special import gammaln, ndtr

from rollcast.arrays import Floats


def crps(ordered: Floats, outcome: Floats) -> Floats:
    """Of sorted draws: the fair estimator of E|X - y| - E|X - X'| / 2, unbiased at any number."""
    size = ordered.shape[-1]
    weights = (2 * np.arange(size) - size + 1) / (size * (size - 1))
    return np.abs(ordered - outcome[..., None]).mean(axis=-1) - ordered @ weights


def gaussian_crps(mean: Floats | float, sd: Floats | float, outcome: Floats) -> Floats:
    z = (outcome - mean) / sd
    return sd * (z * (2 * ndtr(z) - 1) + (np.sqrt(2) * np.exp(-(z**2) / 2) - 1) / np.sqrt(np.pi))


def quantile(ordered: Floats, level: float) -> Floats:
    """Of sorted draws, as NumPy interpolates them."""
    below, fraction = divmod(level * (ordered.shape[-1] - 1), 1)
    return (1 - fraction) * ordered[..., int(below)] + fraction * ordered[..., int(below) + 1]


def quantile_score(forecast: Floats, level: float | Floats, outcome: Floats) -> Floats:
    """The pinball loss."""
    return ((outcome < forecast) - level) * (forecast - outcome)


def tail_crps(ordered: Floats, outcome: Floats) -> Floats:
    """CRPS with each quantile weighted by (2 level - 1)^2 (Gneiting and Ranjan 2011)."""
    levels = (np.arange(ordered.shape[-1]) + 0.5) / ordered.shape[-1]
    weights = 2 * (2 * levels - 1) ** 2 / levels.size
    return quantile_score(ordered, levels, outcome[..., None]) @ weights


def log_score(location: Floats, scale: Floats, dof: Floats, outcome: Floats) -> Floats:
    """The log density of a mixture of t distributions at the outcome. Higher is better."""
    squares = ((outcome[..., None] - location) / scale) ** 2
    if np.isinf(dof).all():
        logs = -(squares + np.log(2 * np.pi)) / 2
    else:
        dof = np.minimum(dof, 1e8)  # a pool may mix normal draws in
        logs = gammaln((dof + 1) / 2) - gammaln(dof / 2) - np.log(np.pi * dof) / 2
        logs -= (dof + 1) / 2 * np.log1p(squares / dof)
    return log_mean_exp(logs - np.log(scale))


def log_mean_exp(logs: Floats) -> Floats:
    peak = logs.max(axis=-1)
    return peak + np.log(np.exp(logs - peak[..., None]).mean(axis=-1))


def energy_terms(draws: Floats, outcome: Floats) -> Floats:
    """One term a draw, whose mean is the energy score. Dimensions run along the first axis.

    Each draw meets one other, not all: that is unbiased, and linear in the number of draws.
    """
    order = np.random.default_rng(0).permutation(draws.shape[-1])
    others = draws[..., np.roll(order, 1)[np.argsort(order)]]
    miss, spread = (np.linalg.norm(draws - x, axis=0) for x in (outcome[..., None], others))
    return miss - spread / 2


def moments(location: Floats, scale: Floats, dof: Floats) -> tuple[Floats, Floats]:
    """Mean and sd of a mixture of t distributions: less noisy than those of draws from it."""
    spread = np.where(np.isnan(scale), 0, scale**2 / (1 - 2 / dof))  # no law: a point
    variance = (location - location[..., :1]).var(axis=-1)  # exactly zero for a known value
    return location.mean(axis=-1), np.sqrt(variance + spread.mean(axis=-1))
