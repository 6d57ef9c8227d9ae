"""A linear part under the hierarchical Minnesota prior.

Slopes have variance lambda1 / l^2 on a series' own lag l, and lambda2 s_i^2 / (l^2 s_j^2) on
another's. s is a series' residual sd in its own autoregression; each lambda ~ Gamma(shape, rate).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.var.design import Design, own_residuals
from rollcast.models.var.linear import Linear
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.metropolis import accept
from rollcast.sampling.regression import Regressions, update_regressions
from rollcast.sampling.residuals import Residuals, evidence_along, integrate_factors

OWN, OTHERS = range(2)


class Minnesota(NamedTuple):
    shape: float
    rate: float
    lambdas: Floats  # (2,)
    group: Integers  # (equations, slopes): OWN or OTHERS
    pattern: Floats  # (equations, slopes): a variance over its lambda
    predictors: Floats  # (slopes, periods)
    others_fit: Floats  # (equations, periods): scratch


class MinnesotaLinear(Linear):
    def __init__(self, design: Design, shape: float, rate: float) -> None:
        series = np.arange(len(design.y))
        residuals = [own_residuals(design, number) for number in range(series.size)]
        squares = np.mean(np.square(residuals), axis=1).clip(1e-6)  # lags fit a trend exactly
        self.prior = Minnesota(
            shape=shape,
            rate=rate,
            lambdas=np.array([0.1, 0.01]),
            group=np.where(design.source == series[:, None], OWN, OTHERS),
            pattern=squares[:, None] / (squares[design.source] * design.lag**2),
            predictors=design.predictors.T.copy(),
            others_fit=np.zeros(design.y.shape),
        )
        super().__init__(design, self.prior.lambdas[self.prior.group] * self.prior.pattern)

    def update(self, residuals: Residuals, rng: Generator) -> None:
        _update(self.state, self.prior, residuals, rng)

    def draw(self) -> Arrays:
        return super().draw() | {"lambdas": self.prior.lambdas.copy()}


@kernel
def _update(state: Regressions, prior: Minnesota, residuals: Residuals, rng: Generator) -> None:
    update_regressions(state, residuals, rng)
    for group in (OWN, OTHERS):
        _draw_lambda(prior, group, state.coefficients, rng)
    if len(state.fit) > 1:
        _rescale_others(state, prior, residuals, rng)
    for i in range(len(state.fit)):
        for j in range(prior.group.shape[1]):
            state.prior_variance[i, j] = prior.lambdas[prior.group[i, j]] * prior.pattern[i, j]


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
    state: Regressions, prior: Minnesota, residuals: Residuals, rng: Generator
) -> None:
    """Scale sqrt(lambda2) and its slopes together. Hundreds of slopes would hold it in place."""
    (equations, periods), part = state.fit.shape, prior.others_fit
    for i in range(equations):
        for t in range(periods):
            part[i, t] = state.fit[i, t] - state.coefficients[i, -1]
        for own in range(i, prior.group.shape[1], equations):
            for t in range(periods):
                part[i, t] -= state.coefficients[i, own] * prior.predictors[own, t]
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
                state.coefficients[i, j] *= factor if prior.group[i, j] == OTHERS else 1.0
        integrate_factors(residuals)
