"""A linear part under the hierarchical Minnesota prior.

Slopes have variance lambda1 / l^2 on a series' own lag l, and lambda2 s_i^2 / (l^2 s_j^2) on
another's. s is a series' residual sd in its own autoregression; each lambda ~ Gamma(shape, rate).
A series that is shrunk to a random walk has those variances on its l-th last change, and
LEVEL_VARIANCE lambda s_i^2 on its last level.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.var.design import Design
from rollcast.models.var.linear import Linear, used_predictors
from rollcast.models.var.persistence import Persistence, error_sds
from rollcast.sampling.drifting import Equations
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.metropolis import accept
from rollcast.sampling.residuals import Residuals, evidence_along, integrate_factors

OWN, OTHERS = range(2)
LEVEL_VARIANCE = 2.0


class Minnesota(NamedTuple):
    shape: float
    rate: float
    lambdas: Floats  # (2,)
    group: Integers  # (equations, slopes): OWN or OTHERS
    pattern: Floats  # (equations, slopes): a variance over its lambda
    others_fit: Floats  # (equations, periods): scratch


class MinnesotaLinear(Linear):
    def __init__(
        self,
        design: Design,
        shape: float,
        rate: float,
        persistence: Persistence | None = None,
        own_only: bool = False,
    ) -> None:
        series, used = np.arange(len(design.y)), used_predictors(design, own_only)
        is_walk = persistence.is_walk[design.source] if persistence else False
        squares = error_sds(design) ** 2
        # A walk's predictors are its level, which is standardised, then its changes.
        for_walks = np.where(
            design.lag == 1, 1 / LEVEL_VARIANCE, squares[design.source] * (design.lag - 1) ** 2
        )
        tightness = np.where(is_walk, for_walks, squares[design.source] * design.lag**2)
        self.prior = Minnesota(
            shape=shape,
            rate=rate,
            lambdas=np.array([0.1, 0.01]),
            group=np.array(
                np.where(design.source[used] == series[:, None], OWN, OTHERS), order="C"
            ),
            pattern=np.array(squares[:, None] / tightness[used], order="C"),
            others_fit=np.zeros(design.y.shape),
        )
        variance = self.prior.lambdas[self.prior.group] * self.prior.pattern
        super().__init__(design, variance, persistence, own_only)

    def update(self, residuals: Residuals, rng: Generator) -> None:
        super().update(residuals, rng)
        _shrink(self.equations, self.prior, residuals, rng)

    def draw(self) -> Arrays:
        return super().draw() | {"lambdas": self.prior.lambdas.copy()}


@kernel
def _shrink(state: Equations, prior: Minnesota, residuals: Residuals, rng: Generator) -> None:
    regression = state.regression
    for group in (OWN, OTHERS):
        _draw_lambda(prior, group, regression.coefficients, rng)
    if len(state.fit) > len(state.predictors):  # or else no equation has another series' lags
        _rescale_others(state, prior, residuals, rng)
    for i in range(len(state.fit)):
        for j in range(prior.group.shape[1]):
            regression.prior_variance[i, j] = prior.lambdas[prior.group[i, j]] * prior.pattern[i, j]


@step
def _draw_lambda(prior: Minnesota, group: int, coefficients: Floats, rng: Generator) -> None:
    """Its conditional law is generalised inverse Gaussian; Metropolis steps cost nothing."""
    slopes = squares = 0.0
    for i in range(len(prior.group)):
        for j in range(prior.group.shape[1]):
            if prior.group[i, j] == group:
                slopes += 1
                squares += coefficients[i, j] ** 2 / prior.pattern[i, j]
    for _ in range(10):
        current = prior.lambdas[group]
        move = 2.4 / math.sqrt(prior.shape + slopes / 2) * rng.standard_normal()
        proposed = current * math.exp(move)
        gain = (prior.shape - slopes / 2) * move - prior.rate * (proposed - current)
        if accept(gain - squares / 2 * (1 / proposed - 1 / current), rng):
            prior.lambdas[group] = proposed


@step
def _rescale_others(
    state: Equations, prior: Minnesota, residuals: Residuals, rng: Generator
) -> None:
    """Scale sqrt(lambda2) and its slopes together. Hundreds of slopes would hold it in place."""
    (equations, periods), part = state.fit.shape, prior.others_fit
    x, coefficients, slopes = (
        state.predictors[0],
        state.regression.coefficients,
        state.by_predictor[0],
    )
    for i in range(equations):
        constant = 0.0
        for j in range(x.shape[1]):
            slopes[j] = coefficients[i, j] if prior.group[i, j] == OTHERS else 0.0
            constant -= slopes[j] * state.predictor_centre[0, j]
        for t in range(periods):
            total = constant
            for j in range(x.shape[1]):
                total += slopes[j] * x[t, j]
            part[i, t] = total
    squares, cross = evidence_along(residuals, part)
    # The likelihood is Gaussian in the factor, which leaves the prior to decide.
    factor = 1 + cross / squares + rng.standard_normal() / math.sqrt(squares)
    gain = (2 * prior.shape - 1) * math.log(abs(factor))
    if accept(gain - prior.rate * prior.lambdas[OTHERS] * (factor**2 - 1), rng):
        prior.lambdas[OTHERS] *= factor**2
        for i in range(equations):
            for t in range(periods):
                state.fit[i, t] += (factor - 1) * part[i, t]
                residuals.values[i, t] -= (factor - 1) * part[i, t]
            for j in range(prior.group.shape[1]):
                coefficients[i, j] *= factor if prior.group[i, j] == OTHERS else 1.0
        integrate_factors(residuals)
