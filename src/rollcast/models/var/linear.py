"""The linear part of a VAR's mean, and its horseshoe prior."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.driver import Arrays
from rollcast.models.var.design import Design
from rollcast.sampling.horseshoe import Horseshoe, new_horseshoe, update_horseshoe
from rollcast.sampling.jit import kernel
from rollcast.sampling.regression import new_regressions, update_regressions
from rollcast.sampling.residuals import Residuals

INTERCEPT_VARIANCE = 1.0  # the series are standardised


class Linear:
    """Coefficients on the lags, then an intercept, whose prior variances stay as given."""

    def __init__(self, design: Design, slope_variance: Floats) -> None:
        predictors = np.column_stack([design.predictors, np.ones(len(design.predictors))])
        variance = np.column_stack([slope_variance, np.full(len(design.y), INTERCEPT_VARIANCE)])
        self.state = new_regressions(predictors, variance)
        self.fit = self.state.fit

    def update(self, residuals: Residuals, rng: Generator) -> None:
        update_regressions(self.state, residuals, rng)

    def constants(self) -> Arrays:
        return {}

    def draw(self) -> Arrays:
        return {"coefficients": self.state.coefficients.astype(np.float32)}


def linear_mean(posterior: Arrays, predictors: Floats) -> Floats:
    """From (chain, draw, path, predictor) to (chain, draw, path, equation)."""
    slopes, intercepts = posterior["coefficients"][..., :-1], posterior["coefficients"][..., -1]
    return np.einsum("cdpk,cdek->cdpe", predictors, slopes) + intercepts[:, :, None]


class HorseshoeLinear(Linear):
    """One global scale an equation."""

    def __init__(self, design: Design) -> None:
        self.prior = new_horseshoe(len(design.y), design.lag.size)
        super().__init__(design, self.prior.local * self.prior.shared[:, None])

    def update(self, residuals: Residuals, rng: Generator) -> None:
        super().update(residuals, rng)
        _shrink(self.prior, self.state.coefficients, self.state.prior_variance, rng)


@kernel
def _shrink(prior: Horseshoe, coefficients: Floats, variance: Floats, rng: Generator) -> None:
    for i in range(len(coefficients)):
        update_horseshoe(prior, i, coefficients[i, :-1], rng)
        for j in range(prior.local.shape[1]):
            variance[i, j] = prior.local[i, j] * prior.shared[i]
