"""The linear part of a VAR's mean, under the horseshoe or the hierarchical Minnesota prior."""

import math

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.var.gibbs import Design
from rollcast.sampling.horseshoe import Horseshoe, new_horseshoe, update_horseshoe
from rollcast.sampling.jit import kernel
from rollcast.sampling.metropolis import accept
from rollcast.sampling.regression import new_regressions, update_regressions

INTERCEPT_VARIANCE = 1.0  # the series are standardised


class Linear:
    """Coefficients on the lags, then an intercept, whose prior variances stay as given."""

    def __init__(self, design: Design, slope_variance: Floats) -> None:
        predictors = np.column_stack([design.predictors, np.ones(len(design.predictors))])
        variance = np.column_stack([slope_variance, np.full(len(design.y), INTERCEPT_VARIANCE)])
        self.state = new_regressions(predictors, variance)
        self.fit, self.slopes = self.state.fit, self.state.coefficients[:, :-1]

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        update_regressions(self.state, y, precision, rng)

    def predict(self, predictors: Floats) -> Floats:
        return self.slopes @ predictors + self.state.coefficients[:, -1]

    def record(self) -> dict[str, Floats]:
        return {"own_first_lag": self.slopes.diagonal()}


class HorseshoeLinear(Linear):
    """One global scale an equation."""

    def __init__(self, design: Design) -> None:
        self.prior = new_horseshoe(len(design.y), design.lag.size)
        super().__init__(design, self.prior.local * self.prior.shared[:, None])

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        super().update(y, precision, rng)
        _shrink(self.prior, self.state.coefficients, self.state.prior_variance, rng)


class MinnesotaLinear(Linear):
    """Variances lambda1 / l^2 on own lags and lambda2 s_i^2 / (l^2 s_j^2) on the others'.

    s is a series' residual sd in its own autoregression, and each lambda ~ Gamma(shape, rate).
    """

    def __init__(self, design: Design, shape: float, rate: float) -> None:
        self.shape, self.rate = shape, rate
        self.own = design.source == np.arange(len(design.y))[:, None]
        squares = np.array([_own_variance(design, series) for series in range(len(design.y))])
        self.pattern = squares[:, None] / (squares[design.source] * design.lag**2)
        self.lambdas = np.array([0.1, 0.01])
        super().__init__(design, self._variances())

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        super().update(y, precision, rng)
        squares = self.slopes**2 / self.pattern
        own, owns = squares[self.own].sum(), self.own.sum()
        counts, sums = (owns, squares.size - owns), (own, squares[~self.own].sum())
        _update_lambdas(self.lambdas, counts, sums, self.shape, self.rate, rng)
        self.state.prior_variance[:, :-1] = self._variances()

    def record(self) -> dict[str, Floats]:
        own, other = np.outer(np.log(self.lambdas), np.ones(len(self.fit)))
        return super().record() | {"log_lambda1": own, "log_lambda2": other}

    def _variances(self) -> Floats:
        return np.where(self.own, *self.lambdas) * self.pattern


def _own_variance(design: Design, series: int) -> float:
    y = design.y[series]
    own = np.column_stack([design.predictors[:, design.source == series], np.ones(y.size)])
    residuals = y - own @ np.linalg.lstsq(own, y)[0]
    # The floor is for a series that its lags fit exactly, such as a trend.
    return max(float(residuals @ residuals) / max(y.size - own.shape[1], 1), 1e-6)


@kernel
def _shrink(prior: Horseshoe, coefficients: Floats, variance: Floats, rng: Generator) -> None:
    for i in range(len(coefficients)):
        update_horseshoe(prior, i, coefficients[i, :-1], rng)
        for j in range(prior.local.shape[1]):
            variance[i, j] = prior.local[i, j] * prior.shared[i]


@kernel
def _update_lambdas(
    lambdas: Floats,
    counts: tuple[int, int],
    squares: tuple[float, float],
    shape: float,
    rate: float,
    rng: Generator,
) -> None:
    """Their conditional laws are generalised inverse Gaussian; Metropolis steps cost nothing."""
    for group in range(2):
        step_size = 2.4 / math.sqrt(shape + counts[group] / 2)
        for _ in range(10):
            current, move = lambdas[group], step_size * rng.standard_normal()
            proposed = current * math.exp(move)
            gain = (shape - counts[group] / 2) * move - rate * (proposed - current)
            if accept(gain - squares[group] / 2 * (1 / proposed - 1 / current), rng):
                lambdas[group] = proposed
