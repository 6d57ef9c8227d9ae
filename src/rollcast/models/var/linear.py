"""The linear part of a VAR's mean, and its horseshoe prior."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.var.design import Design
from rollcast.models.var.persistence import Persistence
from rollcast.sampling.drifting import new_equations, update_equations
from rollcast.sampling.horseshoe import Horseshoe, new_horseshoe, update_horseshoe
from rollcast.sampling.jit import kernel
from rollcast.sampling.residuals import Residuals, integrate_factors

INTERCEPT_VARIANCE = 1.0  # the series are standardised, and a long-run mean has this variance too
NO_VARIANCE = 1e-14


class Linear:
    """Coefficients on the lags, then an intercept, whose prior variances stay as given.

    The prior of a series that is shrunk to a random walk is on its last level and its recent
    changes, so that it can hold the sum of its lags' coefficients tightly, and the rest loosely.
    With `own_only`, an equation has only its own series' lags. Where a long-run value is stated,
    the intercepts are those that the series' long-run means imply (Villani 2009).
    """

    def __init__(
        self,
        design: Design,
        slope_variance: Floats,
        persistence: Persistence | None = None,
        own_only: bool = False,
    ) -> None:
        series = len(design.y)
        persistence = persistence or Persistence(np.zeros(series), np.zeros(series))
        self.is_walk = persistence.is_walk
        self.design, self.used = design, used_predictors(design, own_only)
        is_own_first_lag = self.used == np.arange(series)[:, None]
        intercept_variance = INTERCEPT_VARIANCE if design.long_run is None else NO_VARIANCE
        self.equations = new_equations(
            self._regressors(design.predictors),
            prior_mean=is_own_first_lag * persistence.own_lag[:, None],
            prior_variance=np.column_stack([slope_variance, np.full(series, intercept_variance)]),
            drift_scale=persistence.drift,
        )
        self.state, self.fit = self.equations.regression, self.equations.fit
        self.is_stated = np.zeros(series, bool)
        if design.long_run is not None:
            self.is_stated = np.isfinite(design.long_run)
            self._set_means(np.nan_to_num(design.long_run))
            self.state.coefficients[:, -1] = -self.equations.centre  # so that the fit is zero

    def update(self, residuals: Residuals, rng: Generator) -> None:
        update_equations(self.equations, residuals, rng)
        if self.is_stated.any() and not self.is_stated.all():
            self._draw_long_run_means(residuals, rng)

    def slopes(self) -> Floats:
        """On the design's predictors, (equations, predictors)."""
        slopes = np.zeros((len(self.fit), self.design.lag.size))
        in_use = self.equations.prior_mean + self.state.coefficients[:, :-1]
        slopes[np.arange(len(slopes))[:, None], self.used] = in_use
        by_lag = slopes.reshape(len(slopes), -1, len(slopes))
        on_changes = by_lag[:, 1:] * self.is_walk
        by_lag[:, 1:] -= 2 * on_changes  # a change is the later value less the earlier
        by_lag[:, :-1] += on_changes
        return slopes

    def follow(self, periods: Integers) -> None:
        self.equations.predictors[:, periods] = self._regressors(self.design.predictors[periods])
        coefficients = self._coefficients()
        steady = coefficients[:, :-1] @ self.design.predictors[periods].T + coefficients[:, -1:]
        self.fit[:, periods] = steady + self.equations.walk[:, periods]

    def constants(self) -> Arrays:
        return {}

    def draw(self) -> Arrays:
        draw: Arrays = {"coefficients": self._coefficients().astype(np.float32)}
        if self.equations.drift_scale.any():
            draw["drift"] = np.where(self.is_stated, 0, self.equations.drift)
        return draw

    def _regressors(self, predictors: Floats) -> Floats:
        """From (point, predictor) to (sets, point, slopes)."""
        by_lag = predictors.reshape(len(predictors), -1, self.is_walk.size)
        earlier = np.where(self.is_walk, by_lag[:, :-1] - by_lag[:, 1:], by_lag[:, 1:])
        regressors = np.hstack([by_lag[:, :1], earlier]).reshape(predictors.shape)
        return regressors[:, self.used].swapaxes(0, 1)

    def _coefficients(self) -> Floats:
        """Of the series as they are, and the last period's intercept."""
        slopes, means = self.slopes(), self.equations.centre
        intercepts = self.state.coefficients[:, -1] + means - slopes @ means[self.design.source]
        return np.column_stack([slopes, intercepts])

    def _set_means(self, means: Floats) -> None:
        self.equations.centre[:] = means
        self.equations.predictor_centre[:] = self._regressors(means[None, self.design.source])[:, 0]

    def _draw_long_run_means(self, residuals: Residuals, rng: Generator) -> None:
        """Those that are not stated. Given the slopes, the intercepts are linear in them."""
        means, is_free = self.equations.centre.copy(), ~self.is_stated
        sums = self.slopes().reshape(means.size, -1, means.size).sum(axis=1)
        effect = (np.eye(means.size) - sums)[:, is_free]
        weights, loadings = residuals.weights, residuals.loadings
        # The precision and score of a shift in the intercepts, with the factors integrated out.
        pull = (loadings[:, :, None] * weights).T
        explained = np.sum(pull @ residuals.factor_covariance.T @ pull.mT, axis=0)
        precision = effect.T @ (np.diag(weights.sum(axis=1)) - explained) @ effect
        score = effect.T @ np.sum(
            weights * (residuals.values - loadings.T @ residuals.factor_mean), 1
        )

        precision += np.eye(score.size) / INTERCEPT_VARIANCE
        score -= means[is_free] / INTERCEPT_VARIANCE
        noise = np.linalg.cholesky(precision) @ rng.standard_normal(score.size)
        shift = np.linalg.solve(precision, score + noise)
        means[is_free] += shift
        self._set_means(means)
        self.fit += (effect @ shift)[:, None]
        residuals.values[:] -= (effect @ shift)[:, None]
        integrate_factors(residuals)


def used_predictors(design: Design, own_only: bool) -> Integers:
    """(1, predictors), or (equations, lags) if each has only its own."""
    every = np.arange(design.lag.size)
    return every.reshape(-1, len(design.y)).T if own_only else every[None]


def linear_mean(posterior: Arrays, predictors: Floats) -> Floats:
    """From (chain, draw, path, predictor) to (chain, draw, path, equation)."""
    slopes, intercepts = posterior["coefficients"][..., :-1], posterior["coefficients"][..., -1]
    return np.einsum("cdpk,cdek->cdpe", predictors, slopes) + intercepts[:, :, None]


class HorseshoeLinear(Linear):
    """One global scale an equation."""

    def __init__(self, design: Design, persistence: Persistence | None = None) -> None:
        self.prior = new_horseshoe(len(design.y), design.lag.size)
        super().__init__(design, self.prior.local * self.prior.shared[:, None], persistence)

    def update(self, residuals: Residuals, rng: Generator) -> None:
        super().update(residuals, rng)
        _shrink(self.prior, self.state.coefficients, self.state.prior_variance, rng)


@kernel
def _shrink(prior: Horseshoe, coefficients: Floats, variance: Floats, rng: Generator) -> None:
    for i in range(len(coefficients)):
        update_horseshoe(prior, i, coefficients[i, :-1], rng)
        for j in range(prior.local.shape[1]):
            variance[i, j] = prior.local[i, j] * prior.shared[i]
