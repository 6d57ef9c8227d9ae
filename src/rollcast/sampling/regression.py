"""Coefficients of weighted regressions that share their predictors, under Gaussian priors."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import inline, step
from rollcast.sampling.lanes import load, store
from rollcast.sampling.linalg import (
    PANEL,
    Gram,
    combine_columns,
    combine_rows,
    factorise,
    new_gram,
    solve_backward,
    solve_forward,
)


class Regressions(NamedTuple):
    wide: bool  # whether there are more predictors than periods
    gram: Gram  # of the predictors, (periods, predictors), or if wide of their transpose
    prior_variance: Floats  # (equations, predictors); prior means are zero
    coefficients: Floats  # (equations, predictors)
    fit: Floats  # (equations, periods)
    by_period: Floats  # scratch, like the next
    by_predictor: Floats


def new_regressions(predictors: Floats, prior_variance: Floats) -> Regressions:
    periods, size = predictors.shape
    return Regressions(
        wide=size > periods,
        gram=new_gram(predictors.T if size > periods else predictors),
        prior_variance=np.ascontiguousarray(prior_variance),
        coefficients=np.zeros(prior_variance.shape),
        fit=np.zeros((len(prior_variance), periods)),
        by_period=np.zeros(periods),
        by_predictor=np.zeros(size),
    )


@inline
def predictor_cell(state: Regressions, t: int, j: int) -> tuple[int, int, int]:
    """Where `gram.panels` keeps predictor j in period t."""
    return (t // PANEL, j, t % PANEL) if state.wide else (j // PANEL, t, j % PANEL)


@inline
def set_row(state: Regressions, t: int, row: Floats) -> None:
    """Give period t new predictors. `row` is padded with zeros to a whole number of panels."""
    panels = state.gram.panels
    if state.wide:
        for j in range(state.by_predictor.size):
            panels[predictor_cell(state, t, j)] = row[j]
    else:
        for panel in range(len(panels)):
            store(panels[panel], t * PANEL, load(row, panel * PANEL, PANEL))


@step
def draw_coefficients(
    state: Regressions, i: int, y: Floats, precision: Floats, rng: Generator
) -> None:
    if state.wide:
        _draw_wide(state, i, y, precision, rng)
    else:
        _draw_narrow(state, i, y, precision, rng)


@step
def _draw_narrow(state: Regressions, i: int, y: Floats, precision: Floats, rng: Generator) -> None:
    gram, drawn = state.gram, state.coefficients[i]
    for j in range(drawn.size):
        state.by_predictor[j] = 1 / state.prior_variance[i, j]
    for t in range(y.size):
        state.by_period[t] = precision[t] * y[t]
    factorise(gram, precision, state.by_predictor)
    combine_rows(gram, state.by_period, drawn)
    solve_forward(gram, drawn)
    for j in range(drawn.size):
        drawn[j] += rng.standard_normal()
    solve_backward(gram, drawn)
    combine_columns(gram, drawn, state.fit[i])


@step
def _draw_wide(state: Regressions, i: int, y: Floats, precision: Floats, rng: Generator) -> None:
    """Bhattacharya, Chakraborty and Mallick (2016): linear in the number of predictors."""
    gram, drawn, gap, noise = state.gram, state.coefficients[i], state.fit[i], state.by_period
    for j in range(drawn.size):
        drawn[j] = math.sqrt(state.prior_variance[i, j]) * rng.standard_normal()
    combine_rows(gram, drawn, gap)
    for t in range(y.size):
        noise[t] = 1 / precision[t]
        gap[t] = y[t] - gap[t] - math.sqrt(noise[t]) * rng.standard_normal()
    factorise(gram, state.prior_variance[i], noise)
    solve_forward(gram, gap)
    solve_backward(gram, gap)
    combine_columns(gram, gap, state.by_predictor)
    for j in range(drawn.size):
        drawn[j] += state.prior_variance[i, j] * state.by_predictor[j]
    combine_rows(gram, drawn, state.fit[i])
