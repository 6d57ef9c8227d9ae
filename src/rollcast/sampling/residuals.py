"""A VAR's residuals with their factors integrated out, for drawing one equation at a time.

Given the factors, an equation's mean is held in place by its small own error, and the factors by
the means, so the two creep along together. Given only the other equations' residuals, it is still
a weighted regression, with a wider error. The factors must be drawn afresh before they are used.

Time is the innermost loop throughout, so that it vectorises.
"""

from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats
from rollcast.sampling.jit import kernel, step


class Residuals(NamedTuple):
    values: Floats  # (series, periods): y less its conditional mean
    weights: Floats  # (series, periods): the precision of each series' own error
    loadings: Floats  # (factors, series)
    factor_precision: Floats  # (factors, periods): under their prior
    factor_mean: Floats  # (factors, periods): given the residuals, like the next
    factor_covariance: Floats  # (factors, factors, periods)
    y: Floats  # (periods,): of the equation that is open, like the rest
    precision: Floats  # (periods,)
    released_fit: Floats  # (periods,)
    gain: Floats  # (factors, periods): the factors' covariance with its common error


def new_residuals(
    values: Floats, weights: Floats, loadings: Floats, factor_precision: Floats
) -> Residuals:
    """It shares these four arrays. After any changes, call `integrate_factors`."""
    factors, periods = factor_precision.shape
    state = Residuals(
        values=values,
        weights=weights,
        loadings=loadings,
        factor_precision=factor_precision,
        factor_mean=np.zeros((factors, periods)),
        factor_covariance=np.zeros((factors, factors, periods)),
        y=np.zeros(periods),
        precision=np.zeros(periods),
        released_fit=np.zeros(periods),
        gain=np.zeros((factors, periods)),
    )
    integrate_factors(state)
    return state


@kernel
def integrate_factors(state: Residuals) -> None:
    """The factors' law in each period, by one Kalman update for each series."""
    (factors, series), periods = state.loadings.shape, state.y.size
    mean, covariance, gain = state.factor_mean, state.factor_covariance, state.gain
    surprise, precision = state.y, state.precision
    for j in range(factors):
        for k in range(factors):
            for t in range(periods):
                covariance[j, k, t] = 0.0
        for t in range(periods):
            mean[j, t], covariance[j, j, t] = 0.0, 1 / state.factor_precision[j, t]
    for i in range(series):
        _predict(state, i, surprise, precision)
        for t in range(periods):
            precision[t] = state.weights[i, t] / (1 + state.weights[i, t] * precision[t])
        for j in range(factors):
            for t in range(periods):
                mean[j, t] += gain[j, t] * precision[t] * surprise[t]
            for k in range(factors):
                for t in range(periods):
                    covariance[j, k, t] -= gain[j, t] * gain[k, t] * precision[t]


@step
def open_equation(state: Residuals, i: int, fit: Floats) -> None:
    """Set `y` and `precision`: the regression that one part of equation i's mean faces."""
    _predict(state, i, state.y, state.precision)
    for t in range(fit.size):
        # The factors' law has seen this residual too, and the leverage takes that out again.
        leverage = state.weights[i, t] * state.precision[t]
        state.y[t] = fit[t] + state.y[t] / (1 - leverage)
        state.precision[t] = state.weights[i, t] * (1 - leverage)
        state.released_fit[t] = fit[t]


@step
def close_equation(state: Residuals, i: int, fit: Floats) -> None:
    """Take account of that part's new fit."""
    for t in range(fit.size):
        state.values[i, t] += state.released_fit[t] - fit[t]
    for j in range(len(state.gain)):
        for t in range(fit.size):
            change = state.released_fit[t] - fit[t]
            state.factor_mean[j, t] += state.gain[j, t] * state.weights[i, t] * change


@step
def evidence_along(state: Residuals, direction: Floats) -> tuple[float, float]:
    """Of c, if the means moved by c * direction: its precision, and that times its estimate."""
    (factors, series), periods = state.loadings.shape, state.y.size
    pull, precision, score = state.gain, 0.0, 0.0
    for i in range(series):
        for t in range(periods):
            precision += state.weights[i, t] * direction[i, t] ** 2
            score += state.weights[i, t] * direction[i, t] * state.values[i, t]
    for j in range(factors):
        for t in range(periods):
            pull[j, t] = 0.0
        for i in range(series):
            loading = state.loadings[j, i]
            for t in range(periods):
                pull[j, t] += loading * state.weights[i, t] * direction[i, t]
    for j in range(factors):
        for t in range(periods):
            score -= pull[j, t] * state.factor_mean[j, t]
        for k in range(factors):
            for t in range(periods):
                precision -= pull[j, t] * state.factor_covariance[j, k, t] * pull[k, t]
    return precision, score


@step
def precision_product(state: Residuals, left: Floats, right: Floats, first: int, end: int) -> float:
    """left' (the errors' precision) right, summed over a range of periods. It uses up `gain`."""
    (factors, series), product = state.loadings.shape, 0.0
    for t in range(first, end):
        for i in range(series):
            product += state.weights[i, t] * left[i, t] * right[i, t]
        for j in range(factors):
            state.gain[j, t] = 0.0
            for i in range(series):
                state.gain[j, t] += state.loadings[j, i] * state.weights[i, t] * left[i, t]
        for k in range(factors):
            pull = 0.0
            for i in range(series):
                pull += state.loadings[k, i] * state.weights[i, t] * right[i, t]
            for j in range(factors):
                product -= state.gain[j, t] * state.factor_covariance[j, k, t] * pull
    return product


@step
def _predict(state: Residuals, i: int, surprise: Floats, variance: Floats) -> None:
    """Series i's residual less its common error's mean, that error's variance, and `gain`."""
    factors, gain = len(state.gain), state.gain
    for t in range(surprise.size):
        surprise[t], variance[t] = state.values[i, t], 0.0
    for j in range(factors):
        for t in range(surprise.size):
            gain[j, t] = 0.0
        for k in range(factors):
            loading = state.loadings[k, i]
            for t in range(surprise.size):
                gain[j, t] += state.factor_covariance[j, k, t] * loading
        loading = state.loadings[j, i]
        for t in range(surprise.size):
            surprise[t] -= loading * state.factor_mean[j, t]
            variance[t] += loading * gain[j, t]
