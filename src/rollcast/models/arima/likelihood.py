"""The exact likelihood of an ARMA(p, q), by Ansley's (1979) method.

Past its first p values, the series less its autoregression is a moving average. So its covariance
is banded, and a Cholesky factor turns it into independent errors in linear time.

The optimiser's parameters are the mean, if there is one, and then each partial autocorrelation r of
the two polynomials as r / sqrt(1 - r^2). Any such values are stationary and invertible.
"""

import math
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats
from rollcast.sampling.jit import kernel, step

STEP = 1e-5  # of the gradient's forward differences
NOT_DEFINED = 1e10  # the misfit where rounding leaves the covariance no factor
LEAST_VARIANCE = 1e-24  # of the shocks of a standardised series, which a trend may fit exactly


class Arma(NamedTuple):
    columns: Floats  # (1 + unknowns, periods): the series, then its missing cells' directions
    has_mean: bool
    # All the rest are worked out from the parameters.
    ar: Floats  # (p + 1,): 1 - phi_1 L - ..., by power of the lag
    ma: Floats  # (q + 1,): 1 + theta_1 L + ...
    autocovariance: Floats  # (p + q + 1,): of the autoregression alone, with unit shocks
    impulse: Floats  # (q + 1,): the series' response to a shock
    factor: Floats  # (periods, band + 1): L of L D L' by lag, with 1 / D in place of its diagonal
    errors: Floats  # like `columns`: each as independent errors of the shocks' variance


def new_arma(columns: Floats, p: int, q: int, has_mean: bool) -> Arma:
    return Arma(
        columns=np.ascontiguousarray(columns),
        has_mean=has_mean,
        ar=np.zeros(p + 1),
        ma=np.zeros(q + 1),
        autocovariance=np.zeros(p + q + 1),
        impulse=np.zeros(q + 1),
        factor=np.zeros((columns.shape[1], max(p - 1, q) + 1)),
        errors=np.zeros(columns.shape),
    )


@kernel
def misfit_and_gradient(arma: Arma, parameters: Floats, gradient: Floats) -> float:
    """Minus the log likelihood a known value. `arma` is left at these parameters."""
    for j in range(gradient.size):
        held = parameters[j]
        parameters[j] += STEP
        gradient[j] = _misfit(arma, parameters)
        parameters[j] = held
    misfit = _misfit(arma, parameters)
    for j in range(gradient.size):
        gradient[j] = (gradient[j] - misfit) / STEP
    return misfit


@step
def _misfit(arma: Arma, parameters: Floats) -> float:
    """The shocks' variance is concentrated out, and the missing cells are integrated out."""
    log_det, errors = whiten(arma, parameters), arma.errors
    for j in range(1, len(errors)):  # Gram-Schmidt: take each direction out of the rest
        size = _dot(errors[j], errors[j])
        log_det += math.log(size)
        for other in range(len(errors)):
            if other == 0 or other > j:
                slope = _dot(errors[other], errors[j]) / size
                for t in range(errors.shape[1]):
                    errors[other, t] -= slope * errors[j, t]
    known = errors.shape[1] - (len(errors) - 1)
    variance = _dot(errors[0], errors[0]) / known + LEAST_VARIANCE
    misfit = 0.5 * (math.log(2 * math.pi * variance) + 1 + log_det / known)
    return misfit if math.isfinite(misfit) else NOT_DEFINED


@kernel
def whiten(arma: Arma, parameters: Floats) -> float:
    """Fill `errors`. Returns the log determinant of the covariance, with unit shocks."""
    _set_polynomials(arma, parameters[int(arma.has_mean) :])
    log_det, factor, p = _factorise(arma), arma.factor, arma.ar.size - 1
    for j, column in enumerate(arma.columns):
        errors, mean = arma.errors[j], parameters[0] if arma.has_mean and j == 0 else 0.0
        for t in range(errors.size):
            error = 0.0
            for lag in range(p + 1 if t >= p else 1):
                error += arma.ar[lag] * (column[t - lag] - mean)
            for lag in range(min(t, factor.shape[1] - 1), 0, -1):
                error -= factor[t, lag] * errors[t - lag]
            errors[t] = error
        for t in range(errors.size):
            errors[t] *= math.sqrt(factor[t, 0])
    return log_det


@step
def _set_polynomials(arma: Arma, partials: Floats) -> None:
    """By the Durbin-Levinson recursion, which gives the autocovariances on its way."""
    ar, ma, gamma, p = arma.ar, arma.ma, arma.autocovariance, arma.ar.size - 1
    ar[0] = ma[0] = gamma[0] = 1.0
    for k in range(1, p + 1):
        gamma[0] *= 1 + partials[k - 1] ** 2
    for k in range(1, gamma.size):
        if k <= p:
            _add_lag(ar, k, partials[k - 1])
        gamma[k] = 0.0
        for lag in range(1, min(k, p) + 1):
            gamma[k] -= ar[lag] * gamma[k - lag]
    for k in range(1, ma.size):
        _add_lag(ma, k, partials[p + k - 1])
    for k in range(ma.size):
        arma.impulse[k] = ma[k]
        for lag in range(1, min(k, p) + 1):
            arma.impulse[k] -= ar[lag] * arma.impulse[k - lag]


@step
def _add_lag(polynomial: Floats, k: int, unbounded: float) -> None:
    r = polynomial[k] = unbounded / math.sqrt(1 + unbounded**2)
    for i in range(1, k // 2 + 1):
        low, high = polynomial[i], polynomial[k - i]
        polynomial[i], polynomial[k - i] = low + r * high, high + r * low


@step
def _factorise(arma: Arma) -> float:
    factor, band = arma.factor, arma.factor.shape[1] - 1
    log_det, product, is_settled = 0.0, 1.0, False
    for t in range(len(factor)):
        row, reach = factor[t], min(t, band)
        if is_settled:
            for lag in range(band + 1):
                row[lag] = factor[t - 1, lag]
        else:
            for lag in range(reach, -1, -1):  # this leaves the row of L D
                row[lag] = _covariance(arma, t, lag)
                for further in range(lag + 1, reach + 1 if lag else 0):
                    row[lag] -= row[further] * factor[t - lag, further - lag]
            for lag in range(1, reach + 1):
                row[0] -= row[lag] ** 2 * factor[t - lag, 0]
                row[lag] *= factor[t - lag, 0]
            # Once the past tells the shocks, an error is a shock, and the rows repeat.
            is_settled = t >= arma.ar.size + band and abs(row[0] - 1) < 1e-15
            row[0] = 1 / row[0]
        product *= row[0]
        if product < 1e-100:  # one logarithm serves many periods
            log_det, product = log_det - math.log(abs(product)), 1.0
    return log_det - math.log(product)


@step
def _covariance(arma: Arma, t: int, lag: int) -> float:
    """Of periods t and t - lag, where each is a moving average unless it is among the first p."""
    ma, p, covariance = arma.ma, arma.ar.size - 1, 0.0
    if t < p:
        for i in range(ma.size):
            for j in range(ma.size):
                covariance += ma[i] * ma[j] * arma.autocovariance[abs(lag + i - j)]
        return covariance
    earlier = arma.impulse if t - lag < p else ma
    for k in range(lag, ma.size):
        covariance += ma[k] * earlier[k - lag]
    return covariance


@step
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for t in range(a.size):
        total += a[t] * b[t]
    return total
