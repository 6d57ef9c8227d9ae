"""The VAR as one regression with a normal-inverse-Wishart prior: its evidence and its posterior.

    Y = X B + shocks,    row t of the shocks ~ N(0, s_t^2 Sigma),
    B | Sigma ~ N(B0, Sigma (x) Omega),    Sigma ~ IW(I, series + 2).

Each series is in units of its own autoregression's error, and measured from its first values. The
sum-of-coefficients and initial-observation priors are dummy rows above the data. With B integrated
out the rows have covariance X Omega X' + diag(s^2), so the cost follows the rows and not the
predictors, of which a large panel has more.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.special import multigammaln

from rollcast.arrays import Floats, Integers
from rollcast.models.scales import winsorised
from rollcast.models.window import Window

PERSISTENT = 0.8  # a series' first autocorrelation, above which it is shrunk to a random walk
INTERCEPT_VARIANCE = 1e4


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
        root = self._row_root(prior, volatility)
        variances = np.append(prior.tightness**2 * self.lag_variances, INTERCEPT_VARIANCE)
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
        dummy_sds = np.append(prior.sum_of_coefficients * self.dummy_sds, prior.initial_observation)
        sds = np.append(dummy_sds[: self.dummies], volatility)
        covariance[np.diag_indices(sds.size)] += sds**2
        return cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)


def _log_density(whitened: Floats, root_diagonal: Floats) -> float:
    """Of a matrix t distribution: the rows, with B and Sigma integrated out."""
    (rows, series), dof = whitened.shape, whitened.shape[1] + 2
    constant = multigammaln((dof + rows) / 2, series) - multigammaln(dof / 2, series)
    squares = np.linalg.slogdet(np.eye(series) + whitened.T @ whitened)[1]
    determinants = series * np.log(root_diagonal).sum() + (dof + rows) / 2 * squares
    return float(constant - rows * series / 2 * np.log(np.pi) - determinants)


def new_regression(window: Window, lags: int, own_lag: float | Literal["auto"]) -> Regression:
    """A series that is constant in the window is left out."""
    data = window.data.loc[:, window.data.max() > window.data.min()]
    values, series = data.to_numpy(), data.shape[1]
    start = values[:lags].mean(axis=0)
    slopes, unit = _autoregressions(values - start)
    y = (values - start) / unit
    own_lags = (
        np.where(slopes > PERSISTENT, 1.0, 0) if own_lag == "auto" else np.full(series, own_lag)
    )
    prior_mean = np.vstack([np.diag(own_lags), np.zeros(((lags - 1) * series + 1, series))])

    lagged = [y[lags - lag : len(y) + 1 - lag] for lag in range(1, lags + 1)]
    x = np.column_stack([*lagged, np.ones(len(y) + 1 - lags)])
    # Each dummy row is met exactly by a random walk, so its surprise is zero.
    walks = np.flatnonzero((own_lags == 1) & (start != 0))
    dummy_x = np.column_stack([np.tile(np.eye(series)[walks], lags), np.zeros(walks.size)])
    if walks.size:
        dummy_x = np.vstack([dummy_x, np.eye(1, x.shape[1], x.shape[1] - 1)])
    return Regression(
        x=np.vstack([dummy_x, x[:-1]]),
        surprises=np.vstack([np.zeros((len(dummy_x), series)), y[lags:] - x[:-1] @ prior_mean]),
        prior_mean=prior_mean,
        lag_variances=np.repeat(1.0 / np.arange(1, lags + 1) ** 2, series),
        dummy_sds=np.abs(unit[walks] / start[walks]),
        dummies=len(dummy_x),
        columns=window.data.columns.get_indexer(data.columns),
        start=start,
        unit=unit,
    )


def _autoregressions(values: Floats) -> tuple[Floats, Floats]:
    """Each series' slope on its last value, and its error's sd. Outliers sway neither."""
    clipped = winsorised(values)
    clipped = np.where(np.ptp(clipped[1:-1], axis=0) > 0, clipped, values)
    now, last = (part - part.mean(axis=0) for part in (clipped[1:], clipped[:-1]))
    slopes = np.sum(now * last, axis=0) / np.sum(last**2, axis=0).clip(1e-300)
    sds = np.std(now - slopes * last, axis=0)
    return slopes, np.maximum(sds, 1e-4 * values.std(axis=0))  # a trend may have no error
