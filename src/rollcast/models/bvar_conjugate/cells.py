"""Draws of a conjugate VAR's unknown cells: gaps, and shadow values where a series sat at a bound.

A Gibbs sampler alternates between B and Sigma given the data, and the cells given those. The
posterior is then a mixture of closed forms, one for each completed data set that is kept.
"""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.special import log_ndtr, ndtri_exp

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.models.bounds import find_shadows
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_conjugate.learning import first_prior, learn
from rollcast.models.bvar_conjugate.regression import Prior, Regression
from rollcast.models.var.design import Scaling
from rollcast.models.var.unknowns import find_moves
from rollcast.models.window import Window

MOST_CELLS = 3000  # a sweep's cost grows with the cube of their number
WARMUP, THIN = 10, 2  # sweeps
FEWEST_KEPT, MOST_KEPT, KEPT_BYTES = 4, 100, 100e6  # completed data sets, and all their posteriors


class Completion:
    """The sampler's state. Cells are in order of time, and values in the regression's units."""

    def __init__(self, window: Window, regression: Regression, rng: Generator) -> None:
        _refuse_too_many(window, regression)
        self.regression, self.lags, self.rng = regression, regression.lags, rng
        scaling = Scaling(regression.columns, regression.columns, regression.start, regression.unit)
        self.y, moves = find_moves(window, scaling)
        self.is_drawn = np.zeros(self.y.shape, bool)
        for move in moves:
            self.is_drawn[move.rows, move.series] = True
        self.rows, self.series = np.nonzero(self.is_drawn)
        cell = np.cumsum(self.is_drawn).reshape(self.y.shape) - 1
        self.shadow_moves = [
            (cell[move.rows, move.series], move.weights, move.limits)
            for move in moves
            if np.isfinite(move.limits).all()
        ]
        self.gap_directions = _gap_directions(window, regression, cell, self.rows.size)
        # A cell in the first `lags` rows has no error, but a prior as wide as its series.
        self.initial_precision = (self.rows < self.lags) / self.y.var(axis=0)[self.series]
        self.mirrored = self.y
        if self.rows.size:  # a smooth guess would look like a calm spell
            ones = np.ones(regression.periods)
            self.draw_cells(regression.prior_mean, np.eye(regression.series), ones)

    def settle(self, model: BvarConjugate, periods_per_year: int) -> tuple[Prior, Floats]:
        """Warm up, and learn the prior and the volatilities from the data as then completed."""
        self.sweep(first_prior(model), np.ones(self.regression.periods), WARMUP)
        prior, volatility = learn(model, self.regression, periods_per_year)
        self.sweep(prior, volatility, WARMUP)
        return prior, volatility

    def sweep(self, prior: Prior, volatility: Floats, times: int) -> None:
        for _ in range(times):
            self.draw_cells(*self.regression.draw(prior, volatility, self.rng), volatility)

    def kept(self, prior: Prior, volatility: Floats) -> Iterator[Regression]:
        """Data sets in antithetic pairs, as many as there is room for."""
        room = KEPT_BYTES / (8 * self.regression.x.shape[1] ** 2)
        for _ in range(int(np.clip(room, FEWEST_KEPT, MOST_KEPT)) // 2):
            self.sweep(prior, volatility, THIN)
            yield self.regression
            yield self.regression.on(self.mirrored)

    def draw_cells(self, coefficients: Floats, sigma_root: Floats, volatility: Floats) -> None:
        """Shadow values along tent-shaped moves, then all the gaps at once."""
        precision, score = self._evidence(coefficients, sigma_root, volatility)
        values = self.y[self.is_drawn]
        for cells, weights, limits in self.shadow_moves:
            pull = weights @ precision[cells]
            sd = (pull[cells] @ weights) ** -0.5
            mean, room = sd**2 * score[cells] @ weights, np.min((limits - values[cells]) / weights)
            below = log_ndtr((room - mean) / sd) - self.rng.standard_exponential()
            size = min(mean + sd * ndtri_exp(below), room)
            values[cells] += size * weights
            score -= size * pull

        directions = self.gap_directions
        root = cholesky(directions.T @ precision @ directions, lower=True, check_finite=False)
        whitened = solve_triangular(root, directions.T @ score, lower=True, check_finite=False)
        noise = self.rng.standard_normal(whitened.size)
        both = np.column_stack([whitened + noise, whitened - noise])
        moved = values[:, None] + directions @ solve_triangular(root.T, both, check_finite=False)
        self.y, self.mirrored = self.y.copy(), self.y.copy()
        self.y[self.is_drawn], self.mirrored[self.is_drawn] = moved.T
        self.regression = self.regression.on(self.y)

    def _evidence(
        self, coefficients: Floats, sigma_root: Floats, volatility: Floats
    ) -> tuple[Floats, Floats]:
        """The precision of a change in the cells, and that times its mean."""
        regression, lags = self.regression, self.lags
        affected, place = np.unique(self.series, return_inverse=True)
        series, whiten = regression.series, np.linalg.inv(sigma_root)
        errors = (self.y[lags:] - regression.x[regression.dummies :] @ coefficients) @ whiten
        # How the whitened errors respond to a cell of each affected series, 0 to `lags` rows later.
        slopes = np.vstack([np.eye(series), -coefficients[:-1]]).reshape(lags + 1, series, series)
        responses = slopes[:, affected].reshape(-1, series) @ whiten
        products, pulls = responses @ responses.T, errors @ responses.T
        precision = np.diag(self.initial_precision)
        score = -self.initial_precision * self.y[self.is_drawn]
        periods = np.arange(regression.periods)
        firsts, ends = np.searchsorted(self.rows, [periods, periods + lags + 1])
        for t in np.flatnonzero(ends > firsts):
            cells = slice(firsts[t], ends[t])
            own = (t + lags - self.rows[cells]) * affected.size + place[cells]
            precision[cells, cells] += products[own[:, None], own] / volatility[t] ** 2
            score[cells] -= pulls[t, own] / volatility[t] ** 2
        return precision, score


def _refuse_too_many(window: Window, regression: Regression) -> None:
    counts = window.data.isna().sum()
    for name, shadow in find_shadows(window).items():
        counts[name] += shadow.rows.size
    counts = counts.iloc[regression.columns]
    if counts.sum() > MOST_CELLS:
        raise InputError(
            f"bvar_conjugate can draw {MOST_CELLS} missing or bounded values, and this window has "
            f"{counts.sum()}. Start later, or leave out series such as {counts.idxmax()}."
        )


def _gap_directions(
    window: Window, regression: Regression, cell: np.ndarray, cells: int
) -> sparse.csr_array:
    """(cells, unknowns), given each cell's number by row and series."""
    blocks = [sparse.csr_array((cells, 0))]
    for series, name in enumerate(window.data.columns[regression.columns]):
        if gap := window.gaps.get(name):
            own = sparse.coo_array(gap.directions)
            places = cell[gap.rows, series][own.row], own.col
            blocks.append(sparse.csr_array((own.data, places), (cells, own.shape[1])))
    return sparse.csr_array(sparse.hstack(blocks))
