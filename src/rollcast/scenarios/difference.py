"""How far a scenario moves the mean forecast, and how sure that is."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.conditioning.particles import systematic
from rollcast.models.scales import winsorised
from rollcast.scenarios.weights import Weights

HALVES = 2  # independent simulations, whose agreement parts a draw's own difference from noise
BAND_DRAWS = 2000


def difference(under: Floats, plain: Floats, weights: Weights, rng: Generator) -> Floats:
    """It and the ends of its 90% band, from means (simulation, variable, horizon, draw).

    The band is as wide as the draws' own differences, less their noise, and is widened by the Monte
    Carlo error that comes of weighing the draws.
    """
    by_draw, plain_by_draw = weights.shares.sum(axis=0), plain.mean(axis=0)
    plain_mean = plain_by_draw.mean(axis=-1, keepdims=True)
    mean = np.einsum("svhd,sd->vh", under, weights.shares)[..., None] - plain_mean
    error = np.sqrt((plain_by_draw - plain_mean) ** 2 @ (by_draw - by_draw.mean()) ** 2)

    (chosen,) = systematic(by_draw[None], BAND_DRAWS, rng)
    one, other = ((under - plain)[half::HALVES].mean(axis=0)[..., chosen] for half in range(HALVES))
    deviations = (one + other) / 2 - (one + other).mean(axis=-1, keepdims=True) / 2
    noise_share = _variance((one - other) / 2) / _variance(deviations).clip(np.finfo(float).tiny)
    spread = np.sqrt((1 - noise_share).clip(0)) * deviations
    spread += error[..., None] * rng.standard_normal(BAND_DRAWS)
    return mean[..., 0] + np.array(
        [np.zeros_like(error), *np.quantile(spread, [0.05, 0.95], axis=-1)]
    )


def _variance(deviations: Floats) -> Floats:
    """Heavy tails leave a few huge draws, which would otherwise decide it."""
    return np.mean(winsorised(deviations.T).T ** 2, axis=-1, keepdims=True)
