"""The VAR as one regression with a normal-inverse-Wishart prior: its evidence and its posterior.

    Y = X B + shocks,    row t of the shocks ~ N(0, s_t^2 Sigma),
    B | Sigma ~ N(B0, Sigma (x) Omega),    Sigma ~ IW(I, series + 2).

Each series is in units of its own autoregression's error, and measured from its first values. The
sum-of-coefficients and initial-observation priors are dummy rows above the data. With B integrated
out the rows have covariance X Omega X' + diag(s^2), so the cost follows the rows and not the
predictors, of which a large panel has more.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import multigammaln

from rollcast.arrays import Floats, Integers
from rollcast.models.scales import PERSISTENT, winsorised
from rollcast.models.window import Window

INTERCEPT_VARIANCE = 1e4
FEWEST_KNOWN = 8  # values that give a series with gaps its scale


class Prior(NamedTuple):
    tightness: float
    sum_of_coefficients: float
    initial_observation: float


class Posterior(NamedTuple):
    """B | Sigma ~ N(mean, Sigma (x) covariance), and Sigma ~ IW(squares, dof)."""

    mean: Floats  # (predictors, series)
    covariance: Floats  # (predictors, predictors)
    squares: Floats  # (series, series)
    dof: int


@dataclass(frozen=True)
class Regression:
    """Predictors run through all series, lag by lag, and end with the constant."""

    y: Floats  # (lags + periods, series)
    x: Floats  # (dummies + periods, predictors)
    surprises: Floats  # (dummies + periods, series): Y - X B0
    prior_mean: Floats  # B0
    lag_variances: Floats  # Omega's diagonal at a tightness of 1, less the constant's
    dummy_sds: Floats  # of the sum-of-coefficients rows, at a mu of 1
    dummies: int  # those rows, and then the initial observation's if there are any
    columns: Integers  # (series,), like the rest: their places in the window
    start: Floats
    unit: Floats

    @property
    def series(self) -> int:
        return self.surprises.shape[1]

    @property
    def periods(self) -> int:
        return len(self.x) - self.dummies

    @property
    def lags(self) -> int:
        return self.lag_variances.size // self.series

    def on(self, y: Floats) -> Self:
        """The same prior and units, with other data."""
        lagged = [y[self.lags - lag : -lag] for lag in range(1, self.lags + 1)]
        x = np.column_stack([*lagged, np.ones(len(y) - self.lags)])
        # Each dummy row is met exactly by a random walk, so its surprise is zero.
        surprises = y[self.lags :] - lagged[0] * self.prior_mean.diagonal()
        return replace(
            self,
            y=y,
            x=np.vstack([self.x[: self.dummies], x]),
            surprises=np.vstack([np.zeros((self.dummies, self.series)), surprises]),
        )

    def log_evidence(self, prior: Prior, volatility: Floats) -> float:
        """Of the data, given the dummy rows, which are part of the prior."""
        root = self._row_root(prior, volatility)
        whitened = solve_triangular(root, self.surprises, lower=True, check_finite=False)
        both, dummies = (
            _log_density(whitened[:rows], root.diagonal()[:rows])
            for rows in (len(root), self.dummies)
        )
        return both - dummies

    def posterior(self, prior: Prior, volatility: Floats) -> Posterior:
        root, variances = self._row_root(prior, volatility), self._variances(prior)
        whitened, gain = (
            solve_triangular(root, rows, lower=True)
            for rows in (self.surprises, self.x * variances)
        )
        return Posterior(
            mean=self.prior_mean + gain.T @ whitened,
            covariance=np.diag(variances) - gain.T @ gain,
            squares=np.eye(self.series) + whitened.T @ whitened,
            dof=self.series + 2 + len(root),
        )

    def draw(self, prior: Prior, volatility: Floats, rng: Generator) -> tuple[Floats, Floats]:
        """B, and a root of Sigma. B is a draw from its prior, corrected by the rows that it misses
        (Bhattacharya, Chakraborty and Mallick 2016), so its covariance is never formed."""
        root, variances = self._row_root(prior, volatility), self._variances(prior)[:, None]
        whitened = solve_triangular(root, self.surprises, lower=True, check_finite=False)
        squares = np.eye(self.series) + whitened.T @ whitened
        sigma_root = sigma_roots(squares, self.series + 2 + len(root), 1, rng)[0]
        from_prior = np.sqrt(variances) * rng.standard_normal(self.prior_mean.shape) @ sigma_root
        shocks = rng.standard_normal(self.surprises.shape) @ sigma_root
        missed = self.surprises - self.x @ from_prior
        missed -= self._row_sds(prior, volatility)[:, None] * shocks
        correction = variances * (self.x.T @ cho_solve((root, True), missed, check_finite=False))
        return self.prior_mean + from_prior + correction, sigma_root

    def held_out(self, prior: Prior, volatility: Floats) -> tuple[Floats, Floats]:
        """For each period, from all the others: its mean squared error in units of Sigma, and the
        part of that which uncertain coefficients would explain."""
        root, series = self._row_root(prior, volatility), self.series
        precision = cho_solve((root, True), np.eye(len(root)))
        weighted, variance = precision @ self.surprises, 1 / precision.diagonal()
        squares = np.eye(series) + self.surprises.T @ weighted
        share = variance * np.sum(weighted * np.linalg.solve(squares, weighted.T).T, axis=1)
        # Taking the period out of Sigma's estimate too is a rank-one change.
        errors = variance * share / (1 - share) * len(root) / series
        return errors[self.dummies :], variance[self.dummies :] - volatility**2

    @cached_property
    def _grams(self) -> tuple[Floats, Floats]:
        lagged, constant = self.x[:, :-1], self.x[:, -1]
        return (lagged * self.lag_variances) @ lagged.T, np.outer(constant, constant)

    def _row_root(self, prior: Prior, volatility: Floats) -> Floats:
        of_lags, of_constant = self._grams
        covariance = prior.tightness**2 * of_lags + INTERCEPT_VARIANCE * of_constant
        covariance[np.diag_indices(len(covariance))] += self._row_sds(prior, volatility) ** 2
        return cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)

    def _row_sds(self, prior: Prior, volatility: Floats) -> Floats:
        dummy_sds = np.append(prior.sum_of_coefficients * self.dummy_sds, prior.initial_observation)
        return np.append(dummy_sds[: self.dummies], volatility)

    def _variances(self, prior: Prior) -> Floats:
        """Omega's diagonal."""
        return np.append(prior.tightness**2 * self.lag_variances, INTERCEPT_VARIANCE)


def sigma_roots(squares: Floats, dof: int, draws: int, rng: Generator) -> Floats:
    """Matrices R for which R'R is a draw of Sigma, by Bartlett's decomposition of its inverse."""
    series = len(squares)
    bartlett = np.zeros((draws, series, series))
    below, diagonal = np.tril_indices(series, -1), np.arange(series)
    bartlett[:, *below] = rng.standard_normal((draws, below[0].size))
    bartlett[:, diagonal, diagonal] = np.sqrt(rng.chisquare(dof - diagonal, (draws, series)))
    return np.linalg.solve(bartlett, np.linalg.cholesky(squares).T)


def _log_density(whitened: Floats, root_diagonal: Floats) -> float:
    """Of a matrix t distribution: the rows, with B and Sigma integrated out."""
    (rows, series), dof = whitened.shape, whitened.shape[1] + 2
    constant = multigammaln((dof + rows) / 2, series) - multigammaln(dof / 2, series)
    squares = np.linalg.slogdet(np.eye(series) + whitened.T @ whitened)[1]
    determinants = series * np.log(root_diagonal).sum() + (dof + rows) / 2 * squares
    return float(constant - rows * series / 2 * np.log(np.pi) - determinants)


def new_regression(window: Window, lags: int, own_lag: float | Literal["auto"]) -> Regression:
    """A series that is constant in the window is left out. A gap holds only its first guess."""
    data = window.data.loc[:, window.data.max() > window.data.min()]
    known, values, series = data.to_numpy(float), data.to_numpy(float, copy=True), data.shape[1]
    for column, name in enumerate(data):
        if gap := window.gaps.get(name):
            values[gap.rows, column] = gap.guess
    start = values[:lags].mean(axis=0)
    slopes, unit = _autoregressions(values - start)
    for column in np.flatnonzero(np.isnan(known).any(axis=0)).tolist():
        own = known[~np.isnan(known[:, column]), column : column + 1]
        if len(own) >= FEWEST_KNOWN:
            (slopes[column],), (unit[column],) = _autoregressions(own - start[column])
    own_lags = (
        np.where(slopes > PERSISTENT, 1.0, 0) if own_lag == "auto" else np.full(series, own_lag)
    )
    prior_mean = np.vstack([np.diag(own_lags), np.zeros(((lags - 1) * series + 1, series))])

    walks = np.flatnonzero((own_lags == 1) & (start != 0))
    dummy_x = np.column_stack([np.tile(np.eye(series)[walks], lags), np.zeros(walks.size)])
    if walks.size:
        dummy_x = np.vstack([dummy_x, np.eye(1, len(prior_mean), len(prior_mean) - 1)])
    without_data = Regression(
        y=np.zeros((0, series)),
        x=dummy_x,
        surprises=np.zeros((len(dummy_x), series)),
        prior_mean=prior_mean,
        lag_variances=np.repeat(1.0 / np.arange(1, lags + 1) ** 2, series),
        dummy_sds=np.abs(unit[walks] / start[walks]),
        dummies=len(dummy_x),
        columns=window.data.columns.get_indexer(data.columns),
        start=start,
        unit=unit,
    )
    return without_data.on((values - start) / unit)


def _autoregressions(values: Floats) -> tuple[Floats, Floats]:
    """Each series' slope on its last value, and its error's sd. Outliers sway neither."""
    clipped = winsorised(values)
    clipped = np.where(np.ptp(clipped[1:-1], axis=0) > 0, clipped, values)
    now, last = (part - part.mean(axis=0) for part in (clipped[1:], clipped[:-1]))
    slopes = np.sum(now * last, axis=0) / np.sum(last**2, axis=0).clip(1e-300)
    sds = np.std(now - slopes * last, axis=0)
    return slopes, np.maximum(sds, 1e-4 * values.std(axis=0))  # a trend may have no error
