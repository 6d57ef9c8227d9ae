"""A VAR's linear equations, whose intercepts may drift as random walks.

    y_it - centre_i = slopes_i' (predictors_t - their centres) + intercept_i + walk_it + error_it

A walk ends at zero, so the intercept is the last period's. A walk and the slopes on persistent
series can tell the same story, and would hold each other in place. So the slopes are drawn with
the walk integrated out: a Kalman filter, run back from the last period, whitens the regression.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.autoregression import draw_path
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.linalg import PANEL
from rollcast.sampling.metropolis import accept, log_uniform
from rollcast.sampling.regression import Regressions, draw_coefficients, new_regressions, set_row
from rollcast.sampling.residuals import Residuals, close_equation, open_equation

PINNED = 1e16  # the precision of an observation that holds a walk at zero


class Equations(NamedTuple):
    # Of the whitened data. Its coefficients are the slopes less their prior means, then the
    # intercept.
    regression: Regressions
    predictors: Floats  # (1, periods, slopes), or a set for each equation
    prior_mean: Floats  # (equations, slopes)
    centre: Floats  # (equations,)
    predictor_centre: Floats  # (1 or equations, slopes)
    drift_scale: Floats  # (equations,): the sd of a walk's step is |N(0, this^2)|
    drift: Floats  # (equations,): that sd
    walk: Floats  # (equations, periods)
    fit: Floats  # (equations, periods)
    by_period: Floats  # (2, periods): scratch, like the next
    by_predictor: Floats  # (2, slopes + PANEL)


def new_equations(
    predictors: Floats, prior_mean: Floats, prior_variance: Floats, drift_scale: Floats
) -> Equations:
    """`prior_variance` ends with the intercept's. The fit starts at zero."""
    (sets, periods, slopes), equations = predictors.shape, len(prior_mean)
    regression = new_regressions(np.zeros((periods, slopes + 1)), prior_variance)
    regression.coefficients[:, :-1] = -prior_mean
    return Equations(
        regression=regression,
        predictors=np.array(predictors, order="C"),
        prior_mean=prior_mean,
        centre=np.zeros(equations),
        predictor_centre=np.zeros((sets, slopes)),
        drift_scale=drift_scale,
        drift=drift_scale.copy(),
        walk=np.zeros((equations, periods)),
        fit=np.zeros((equations, periods)),
        by_period=np.zeros((2, periods)),
        by_predictor=np.zeros((2, slopes + PANEL)),
    )


@kernel
def update_equations(state: Equations, residuals: Residuals, rng: Generator) -> None:
    """Draw each equation in turn, given the other equations' residuals."""
    y, precision = residuals.y, residuals.precision
    for i, fit in enumerate(state.fit):
        open_equation(residuals, i, fit)
        if state.drift_scale[i] > 0:
            _draw_drift(state, i, y, precision, rng)
        _whiten(state, i, y, precision)
        draw_coefficients(state.regression, i, state.by_period[0], state.by_period[1], rng)
        _fit_without_walk(state, i)
        if state.drift_scale[i] > 0:
            _draw_walk(state, i, y, precision, rng)
        close_equation(residuals, i, fit)


@step
def _draw_drift(state: Equations, i: int, y: Floats, precision: Floats, rng: Generator) -> None:
    """A Metropolis step on the sd of the walk's steps, with the walk integrated out."""
    errors, current, scale = state.by_period[0], state.drift[i], state.drift_scale[i]
    for t in range(y.size):
        errors[t] = y[t] - state.fit[i, t] + state.walk[i, t]
    proposed = abs(current + scale * log_uniform(0.1, 2.0, rng) * rng.standard_normal())
    gain = _log_likelihood(errors, precision, proposed)
    gain -= _log_likelihood(errors, precision, current)
    if accept(gain + (current**2 - proposed**2) / (2 * scale**2), rng):
        state.drift[i] = proposed


@step
def _log_likelihood(errors: Floats, precision: Floats, drift: float) -> float:
    """Of a walk plus noise, less a constant."""
    level = variance = deviance = 0.0
    product = 1.0  # of the variances of the surprises, over the noise's: logs are slow
    for t in range(errors.size - 1, -1, -1):
        ratio, surprise = 1 + variance * precision[t], errors[t] - level
        weight = precision[t] / ratio
        deviance, product = deviance + weight * surprise**2, product * ratio
        if product > 1e200:
            deviance, product = deviance + math.log(product), 1.0
        level += variance * weight * surprise
        variance = variance / ratio + drift**2
    return -(deviance + math.log(product)) / 2


@step
def _whiten(state: Equations, i: int, y: Floats, precision: Floats) -> None:
    """Give the regression each predictor's surprises, and `by_period` y's and their precisions."""
    own_set = i % len(state.predictors)
    x, prior_mean = state.predictors[own_set], state.prior_mean[i]
    levels, surprises = state.by_predictor[0], state.by_predictor[1]
    slopes, level, variance = prior_mean.size, state.centre[i], 0.0
    for j in range(slopes):
        levels[j] = state.predictor_centre[own_set, j]
    surprises[slopes] = 1.0
    for t in range(y.size - 1, -1, -1):
        weight = precision[t] / (1 + variance * precision[t])
        gain, expected = variance * weight, 0.0
        for j in range(slopes):
            surprise = surprises[j] = x[t, j] - levels[j]
            levels[j] += gain * surprise
            expected += prior_mean[j] * surprise
        set_row(state.regression, t, surprises)
        state.by_period[0, t], state.by_period[1, t] = y[t] - level - expected, weight
        level += gain * (y[t] - level)
        surprises[slopes] *= 1 - gain
        variance = variance * (1 - gain) + state.drift[i] ** 2


@step
def _fit_without_walk(state: Equations, i: int) -> None:
    own_set, slopes = i % len(state.predictors), state.by_predictor[0]
    x, coefficients = state.predictors[own_set], state.regression.coefficients[i]
    constant = state.centre[i] + coefficients[-1]
    for j in range(x.shape[1]):
        slopes[j] = state.prior_mean[i, j] + coefficients[j]
        constant -= slopes[j] * state.predictor_centre[own_set, j]
    for t in range(len(x)):
        total = constant
        for j in range(x.shape[1]):
            total += slopes[j] * x[t, j]
        state.fit[i, t] = total


@step
def _draw_walk(state: Equations, i: int, y: Floats, precision: Floats, rng: Generator) -> None:
    """And add it to the fit."""
    evidence, score, walk, drift = (
        state.by_period[0],
        state.by_period[1],
        state.walk[i],
        state.drift[i],
    )
    for t in range(y.size):
        evidence[t] = precision[t] * drift**2
        score[t] = precision[t] * drift * (y[t] - state.fit[i, t])
    evidence[-1] = PINNED
    draw_path(1.0, 0.0, evidence, score, walk, rng)
    for t in range(y.size):
        walk[t] *= drift
        state.fit[i, t] += walk[t]
