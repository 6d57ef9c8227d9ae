"""Joint paths of a conjugate VAR, without drawing its coefficients.

A large panel has hundreds of thousands of them. Given Sigma, the values at a path's own predictors
are jointly normal, so each step conditions on the earlier ones by one row of a Cholesky factor.
"""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.bvar_conjugate.regression import Posterior, Regression

BLOCK_CELLS = 10_000_000  # in the largest array of a block of paths


def simulate(
    regression: Regression, posterior: Posterior, volatility: Floats, draws: int, rng: Generator
) -> Floats:
    """The targets' values, locations and scales: (3, one chain, draw, target, horizon)."""
    cells_a_path = max(regression.series**2, volatility.size * regression.next_x.size)
    size = max(1, BLOCK_CELLS // cells_a_path)
    blocks = [
        _simulate_block(regression, posterior, volatility, min(size, draws - first), rng)
        for first in range(0, draws, size)
    ]
    value, location, scale = np.concatenate(blocks, axis=1)
    start, unit = (x[regression.targets, None] for x in (regression.start, regression.unit))
    return np.stack([start + unit * value, start + unit * location, unit * scale])[:, None]


def _simulate_block(
    regression: Regression, posterior: Posterior, volatility: Floats, paths: int, rng: Generator
) -> Floats:
    series, horizons, targets = regression.series, volatility.size, regression.targets
    sigma_roots = _sigma_roots(posterior, paths, rng)
    shocks = rng.standard_normal((paths, horizons, series)) @ sigma_roots
    shock_sds = np.linalg.norm(sigma_roots[:, :, targets], axis=1)
    predictors = np.empty((paths, horizons, regression.next_x.size))
    x, root = np.tile(regression.next_x, (paths, 1)), np.zeros((paths, horizons, horizons))
    steps = []
    for h in range(horizons):
        predictors[:, h] = x
        covariances = np.einsum("pjk,pk->pj", predictors[:, : h + 1], x @ posterior.covariance)
        for j in range(h):
            explained = np.sum(root[:, h, :j] * root[:, j, :j], axis=1)
            root[:, h, j] = (covariances[:, j] - explained) / root[:, j, j]
        left = (covariances[:, h] - np.sum(root[:, h, :h] ** 2, axis=1)).clip(0)
        root[:, h, h] = np.sqrt(left + volatility[h] ** 2)
        location = x @ posterior.mean + np.einsum("pj,pjs->ps", root[:, h, :h], shocks[:, :h])
        value = location + root[:, h, h, None] * shocks[:, h]
        steps.append([value[:, targets], location[:, targets], root[:, h, h, None] * shock_sds])
        x = np.column_stack([value, x[:, : -1 - series], x[:, -1]])
    return np.stack(steps, axis=-1)


def _sigma_roots(posterior: Posterior, paths: int, rng: Generator) -> Floats:
    """Matrices R for which R'R is a draw of Sigma, by Bartlett's decomposition of its inverse."""
    series = len(posterior.squares)
    bartlett = np.zeros((paths, series, series))
    below, diagonal = np.tril_indices(series, -1), np.arange(series)
    bartlett[:, *below] = rng.standard_normal((paths, below[0].size))
    bartlett[:, diagonal, diagonal] = np.sqrt(
        rng.chisquare(posterior.dof - diagonal, (paths, series))
    )
    return np.linalg.solve(bartlett, np.linalg.cholesky(posterior.squares).T)
