"""Coefficients of weighted regressions that share their predictors, under Gaussian priors."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.lanes import aligned_zeros
from rollcast.sampling.linalg import (
    cholesky,
    column_products,
    multiply,
    row_products,
    solve_triangle,
)


class Regressions(NamedTuple):
    predictors: Floats  # (periods, predictors)
    prior_variance: Floats  # (equations, predictors); prior means are zero
    coefficients: Floats  # (equations, predictors)
    fit: Floats  # (equations, periods)
    design: Floats  # (periods, predictors): scratch, like the rest
    gram: Floats  # square, in the smaller of periods and predictors
    by_period: Floats
    by_predictor: Floats


def new_regressions(predictors: Floats, prior_variance: Floats) -> Regressions:
    periods, size = predictors.shape
    return Regressions(
        predictors=np.ascontiguousarray(predictors),
        prior_variance=np.ascontiguousarray(prior_variance),
        coefficients=np.zeros(prior_variance.shape),
        fit=np.zeros((len(prior_variance), periods)),
        design=aligned_zeros((periods, size)),
        gram=aligned_zeros((min(periods, size),) * 2),
        by_period=np.zeros(periods),
        by_predictor=np.zeros(size),
    )


@kernel
def update_regressions(state: Regressions, y: Floats, precision: Floats, rng: Generator) -> None:
    """Draw every equation's coefficients given y and its precision, (equations, periods)."""
    periods, size = state.predictors.shape
    for i in range(len(y)):
        # Scaled so that coefficients and errors are both standard normal.
        prior_sd, coefficients = state.by_predictor, state.coefficients[i]
        for j in range(size):
            prior_sd[j] = math.sqrt(state.prior_variance[i, j])
        for t in range(periods):
            root = math.sqrt(precision[i, t])
            state.by_period[t] = root * y[i, t]
            for j in range(size):
                state.design[t, j] = root * state.predictors[t, j] * prior_sd[j]
        if size <= periods:
            _draw_few(state, coefficients, rng)
        else:
            _draw_many(state, coefficients, state.fit[i], rng)
        for j in range(size):
            coefficients[j] *= math.sqrt(state.prior_variance[i, j])
        multiply(state.predictors, coefficients, state.fit[i], False)


@step
def _factorise_with_identity(gram: Floats) -> None:
    for j in range(len(gram)):
        gram[j, j] += 1
    cholesky(gram)


@step
def _draw_few(state: Regressions, drawn: Floats, rng: Generator) -> None:
    column_products(state.design, state.gram)
    _factorise_with_identity(state.gram)
    multiply(state.design, state.by_period, drawn, True)
    solve_triangle(state.gram, drawn, False)
    for j in range(drawn.size):
        drawn[j] += rng.standard_normal()
    solve_triangle(state.gram, drawn, True)


@step
def _draw_many(state: Regressions, drawn: Floats, gap: Floats, rng: Generator) -> None:
    """Bhattacharya, Chakraborty and Mallick (2016): linear in the number of predictors."""
    for j in range(drawn.size):
        drawn[j] = rng.standard_normal()
    multiply(state.design, drawn, gap, False)
    for t in range(gap.size):
        gap[t] = state.by_period[t] - gap[t] - rng.standard_normal()
    row_products(state.design, state.gram)
    _factorise_with_identity(state.gram)
    solve_triangle(state.gram, gap, False)
    solve_triangle(state.gram, gap, True)
    multiply(state.design, gap, state.by_predictor, True)
    for j in range(drawn.size):
        drawn[j] += state.by_predictor[j]
