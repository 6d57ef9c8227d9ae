"""Scores of one forecast. Draws run along the first axis."""

import numpy as np
from scipy.special import ndtr

from rollcast.arrays import Floats


def crps(draws: Floats, outcome: Floats) -> Floats:
    """The fair estimator of E|X - y| - E|X - X'| / 2, which does not favour more draws."""
    size = len(draws)
    weights = (2 * np.arange(size) - size + 1) / (size * (size - 1))
    half_spread = np.tensordot(weights, np.sort(draws, axis=0), axes=1)
    return np.abs(draws - outcome).mean(axis=0) - half_spread


def gaussian_crps(mean: Floats, sd: Floats, outcome: Floats) -> Floats:
    z = (outcome - mean) / sd
    return sd * (z * (2 * ndtr(z) - 1) + (np.sqrt(2) * np.exp(-(z**2) / 2) - 1) / np.sqrt(np.pi))


def moments(location: Floats, scale: Floats, dof: Floats) -> tuple[Floats, Floats]:
    """Mean and sd of a mixture of t distributions: less noisy than those of draws from it."""
    variance = location.var(axis=0) + np.mean(scale**2 / (1 - 2 / dof), axis=0)
    return location.mean(axis=0), np.sqrt(variance)
