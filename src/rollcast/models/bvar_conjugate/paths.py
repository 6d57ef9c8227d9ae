"""Joint paths of a conjugate VAR, without drawing its coefficients.

A large panel has hundreds of thousands of them. Given Sigma, the values at a path's own predictors
are jointly normal, so each step conditions on the earlier ones by one row of a Cholesky factor.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.base import Forecast
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_conjugate.learning import future_volatility, implied_volatility
from rollcast.models.bvar_conjugate.regression import Posterior, sigma_roots
from rollcast.models.conditioning.system import first_predictors
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.window import Window

BLOCK_CELLS = 10_000_000  # in the largest array of a block of paths


class Entry(NamedTuple):
    """All that paths need of one completed data set."""

    posterior: Posterior
    next_x: Floats  # the predictors of the first period ahead
    ahead: Floats  # (horizon,): the factor on every shock's sd


def entries_of(model: BvarConjugate, posterior: Arrays, information: Information) -> list[Entry]:
    year, entries = information.window.periods_per_year, []
    for number, start in enumerate(first_predictors(posterior, information, model.lags)[:, 0]):
        entry = Entry(
            Posterior._make(posterior[name][number] for name in Posterior._fields),
            np.append(start, 1),
            future_volatility(posterior["volatility"][number], information.horizons, year),
        )
        if model.outliers and not information.window.edge.empty:
            edge = information.future.to_numpy()[:, posterior["columns"][0]]
            _raise_volatility(entry, (edge - posterior["centre"][0]) / posterior["unit"][0], year)
        entries.append(entry)
    return entries


def _raise_volatility(entry: Entry, future: Floats, periods_per_year: int) -> None:
    """Judge each period of the edge as the sample's were, by those of its series that are out."""
    (mean, covariance, squares, dof), x, ahead = entry
    for period, row in enumerate(future):
        is_out, value = ~np.isnan(row), x @ mean
        if is_out.any():
            errors = (row - value)[is_out]
            weighted = np.linalg.solve(squares[np.ix_(is_out, is_out)], errors)
            size = implied_volatility(
                dof * np.mean(errors * weighted), x @ covariance @ x, errors.size
            )
            lingering = future_volatility(float(size), ahead.size - period - 1, periods_per_year)
            ahead[period:] = np.maximum(ahead[period:], np.append(size, lingering))
            value += squares[:, is_out] @ weighted
        x = np.concatenate([value, x[: -1 - value.size], x[-1:]])


def simulate_free(
    posterior: Arrays, entries: list[Entry], window: Window, paths: int, rng: Generator
) -> Forecast:
    """Where nothing is known of the future. The entries share the paths evenly."""
    names = window.data.columns[posterior["columns"][0]]
    targets, each = names.get_indexer(window.targets), -(-paths // len(entries))
    size = max(1, BLOCK_CELLS // max(names.size**2, entries[0].ahead.size * entries[0].next_x.size))
    blocks = [
        _simulate_block(entry, targets, min(size, each - first), rng)
        for entry in entries
        for first in range(0, each, size)
    ]
    centre, unit = (posterior[name][0, targets, None] for name in ("centre", "unit"))
    value, location, scale = unit * np.concatenate(blocks, axis=1)[:, None, :paths]
    return Forecast(centre + value, centre + location, scale, np.full_like(scale, np.inf))


def _simulate_block(entry: Entry, targets: Integers, paths: int, rng: Generator) -> Floats:
    """The targets' values, locations and scales: (3, path, target, horizon)."""
    posterior, next_x, volatility = entry
    series, horizons = len(posterior.squares), volatility.size
    roots = sigma_roots(posterior.squares, posterior.dof, paths, rng)
    shocks = rng.standard_normal((paths, horizons, series)) @ roots
    shock_sds = np.linalg.norm(roots[:, :, targets], axis=1)
    predictors = np.empty((paths, horizons, next_x.size))
    x, root = np.tile(next_x, (paths, 1)), np.zeros((paths, horizons, horizons))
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
