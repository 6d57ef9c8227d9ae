"""Automatic orders, as in Hyndman and Khandakar (2008): d by KPSS tests, then the rest by AICc."""

from itertools import product

import numpy as np

from rollcast.arrays import Floats
from rollcast.models.arima import MOST_DIFFERENCES
from rollcast.models.arima.estimation import Estimate, estimate

KPSS_CRITICAL = 0.463  # at 5%, against stationarity about a mean
# A root this close to the unit circle is often an artefact, so such a fit must win by a clear
# margin of AICc. It is not ruled out, since a persistent series has no other kind of good fit.
SMALLEST_ROOT, CLEAR_MARGIN = 1.01, 10
ON_THE_CIRCLE = 1e-5


def differences_needed(y: Floats) -> int:
    for d in range(MOST_DIFFERENCES):
        changes = np.diff(y, d)
        is_exact_trend = np.ptp(np.diff(changes)) <= 1e-10 * np.ptp(changes)  # no noise to fit
        if is_exact_trend or kpss_statistic(changes) <= KPSS_CRITICAL:
            return d
    return MOST_DIFFERENCES


def kpss_statistic(y: Floats) -> float:
    """Kwiatkowski, Phillips, Schmidt and Shin (1992), with Bartlett weights."""
    errors, lags = y - y.mean(), int(3 * np.sqrt(y.size) / 13)
    long_run = errors @ errors
    for lag in range(1, lags + 1):
        long_run += 2 * (1 - lag / (lags + 1)) * errors[lag:] @ errors[:-lag]
    return float(np.mean(errors.cumsum() ** 2) / long_run)


def best_arma(columns: Floats, d: int, max_order: int) -> Estimate:
    """With d = 1, AICc also decides on a drift."""
    lags = product(range(max_order + 1), repeat=2)
    best = min((estimate(columns, p, q, has_mean=d < 2) for p, q in lags), key=_criterion)
    if d != 1:
        return best
    return min(best, estimate(columns, best.p, best.q, has_mean=False), key=_criterion)


def _criterion(fit: Estimate) -> float:
    ar_roots, ma_roots = (np.abs(np.roots(polynomial[::-1])) for polynomial in (fit.ar, fit.ma))
    # On the circle itself the first values' variance is not defined, nor is the likelihood.
    if np.any(ar_roots < 1 + ON_THE_CIRCLE):
        return np.inf
    is_sound = fit.converged and np.all(np.append(ar_roots, ma_roots) > SMALLEST_ROOT)
    return fit.aicc if is_sound else fit.aicc + CLEAR_MARGIN
