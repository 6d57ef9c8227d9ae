"""The prior's tightness and each period's volatility, from the data.

Lenza and Primiceri (2022) scale up the shocks of March to May 2020, and let that scale decay. Here
the same happens after any period that the rest of the sample finds extreme, so no date is given.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import chdtri

from rollcast.arrays import Booleans, Floats
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_conjugate.regression import Prior, Regression

# Giannone, Lenza and Primiceri's Gamma hyperpriors, and their bounds.
MODES, SDS = np.array([0.2, 1.0, 1.0]), np.array([0.4, 1.0, 1.0])
LOWEST, HIGHEST = np.full(3, 1e-4), np.array([5.0, 50.0, 50.0])
MONTHLY_DECAY = 0.8  # of volatility's excess over 1: the mode of Lenza and Primiceri's prior
# A period is extreme if its errors are both this unlikely, and this many times their usual size.
EXTREME_CHANCE, EXTREME_SIZE = 1e-4, 2.0
ROUNDS = 3  # one outlier can hide another until it is scaled down


def first_prior(model: BvarConjugate) -> Prior:
    """What is stated, and the hyperpriors' modes for the rest."""
    stated = [getattr(model, name) for name in Prior._fields]
    return Prior(*(mode if x == "learned" else x for x, mode in zip(stated, MODES, strict=True)))


def learn(
    model: BvarConjugate, regression: Regression, periods_per_year: int
) -> tuple[Prior, Floats]:
    prior = first_prior(model)
    is_learned = np.array([getattr(model, name) == "learned" for name in Prior._fields])
    is_learned[1:] &= regression.dummies > 0
    volatility: Floats = np.ones(regression.periods)
    if model.outliers:
        prior = _most_probable(regression, prior, is_learned, volatility)
        for _ in range(ROUNDS):
            volatility = _volatility(regression, prior, volatility, periods_per_year)
    return _most_probable(regression, prior, is_learned, volatility), volatility


def _most_probable(
    regression: Regression, start: Prior, is_learned: Booleans, volatility: Floats
) -> Prior:
    ratio = (MODES / SDS) ** 2
    shapes = (2 + ratio + np.sqrt((4 + ratio) * ratio)) / 2
    rates = np.sqrt(shapes) / SDS

    def with_logs(logs: Floats) -> Floats:
        values = np.array(start)
        values[is_learned] = np.exp(logs)
        return values

    def misfit(logs: Floats) -> float:
        values = with_logs(logs)
        hyperprior = np.sum((shapes - 1) * np.log(values) - rates * values)
        return -float(regression.log_evidence(Prior(*values), volatility) + hyperprior)

    if not is_learned.any():
        return start
    bounds = np.log([LOWEST, HIGHEST]).T[is_learned]
    logs, options = np.log(start)[is_learned], {"eps": 1e-4, "gtol": 0.02, "ftol": 1e-8}
    best = minimize(misfit, logs, method="L-BFGS-B", bounds=bounds, options=options)
    return Prior(*with_logs(best.x).tolist())


def _volatility(
    regression: Regression, prior: Prior, before: Floats, periods_per_year: int
) -> Floats:
    errors, from_coefficients = regression.held_out(prior, before)
    volatility = implied_volatility(errors, from_coefficients, regression.series)
    for t in range(1, volatility.size):
        lingering = future_volatility(volatility[t - 1], 1, periods_per_year)[0]
        volatility[t] = max(volatility[t], lingering)
    return volatility


def implied_volatility(errors: Floats, from_coefficients: Floats, series: int) -> Floats:
    """1 unless a period is extreme, given the mean squared error of that many series."""
    limit = max(chdtri(series, EXTREME_CHANCE) / series, EXTREME_SIZE**2)
    is_extreme = errors > limit * (1 + from_coefficients)
    return np.sqrt(np.where(is_extreme, errors - from_coefficients, 1))


def future_volatility(last: float, horizons: int, periods_per_year: int) -> Floats:
    months = 12 / periods_per_year * np.arange(1, horizons + 1)
    return 1 + (last - 1) * MONTHLY_DECAY**months
