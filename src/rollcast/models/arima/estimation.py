"""Maximum likelihood for one ARMA, and its forecast.

The likelihood can have several maxima. The start, the parameters and the optimiser are those that
statsmodels uses, so that the two end at the same one.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import minimize

from rollcast.arrays import Floats
from rollcast.models.arima.likelihood import NOT_DEFINED, misfit_and_gradient, new_arma, whiten
from rollcast.models.unknowns import Unknowns, solve_unknowns


class Estimate(NamedTuple):
    parameters: Floats  # the optimiser's
    has_mean: bool
    ar: Floats  # the two polynomials, by power of the lag
    ma: Floats
    log_likelihood: float
    aicc: float
    converged: bool

    @property
    def p(self) -> int:
        return self.ar.size - 1

    @property
    def q(self) -> int:
        return self.ma.size - 1


def estimate(columns: Floats, p: int, q: int, has_mean: bool) -> Estimate:
    """`columns` holds a standardised series, and then its missing cells' directions."""
    arma = new_arma(columns, p, q, has_mean)

    def objective(parameters: Floats) -> tuple[float, Floats]:
        gradient = np.empty(parameters.size)
        return misfit_and_gradient(arma, parameters.copy(), gradient), gradient

    parameters, converged = _start(columns[0], p, q, has_mean), True
    if parameters.size:
        best = minimize(
            objective, parameters, jac=True, method="L-BFGS-B", options={"maxiter": 500}
        )
        parameters, converged = best.x, bool(best.success)
    misfit, _ = objective(parameters)
    known, size = columns.shape[1] - (len(columns) - 1), parameters.size + 1
    is_defined = misfit < NOT_DEFINED and known > size + 1
    aicc = 2 * known * (misfit + size / (known - size - 1)) if is_defined else np.inf
    return Estimate(parameters, has_mean, arma.ar, arma.ma, -known * misfit, aicc, converged)


def unknowns_given(fitted: Estimate, columns: Floats) -> Unknowns:
    """The law of the missing cells, among which the future may be."""
    arma = new_arma(columns, fitted.p, fitted.q, fitted.has_mean)
    whiten(arma, fitted.parameters)
    return solve_unknowns(arma.errors[0], arma.errors[1:].T)


def _start(y: Floats, p: int, q: int, has_mean: bool) -> Floats:
    """Hannan and Rissanen (1982): regress on lags, and on a longer autoregression's errors."""
    mean = np.full(int(has_mean), y.mean())
    y, first = y - mean.sum(), max(3 * q, p)
    if not 0 < first < y.size:
        return np.append(mean, np.zeros(p + q))
    longer, errors = _lags(y, 2 * q), np.zeros(y.size)
    errors[2 * q :] = y[2 * q :] - longer @ np.linalg.lstsq(longer, y[2 * q :])[0]
    predictors = np.hstack([_lags(y, p)[first - p :], _lags(errors, q)[first - q :]])
    slopes = np.linalg.lstsq(predictors, y[first:])[0]
    return np.concatenate([mean, _partials(-slopes[:p]), _partials(slopes[p:])])


def _lags(y: Floats, lags: int) -> Floats:
    """For each period that has them all, the newest first."""
    return sliding_window_view(y, lags + 1)[:, :-1][:, ::-1]


def _partials(coefficients: Floats) -> Floats:
    """The optimiser's parameters for 1 + c_1 L + ..., or zeros if it has a root in the circle."""
    partials = np.zeros(coefficients.size)
    for k in reversed(range(partials.size)):
        r, earlier = coefficients[k], coefficients[:k]
        if abs(r) >= 1:
            return np.zeros(partials.size)
        partials[k], coefficients = (
            r / np.sqrt(1 - r**2),
            (earlier - r * earlier[::-1]) / (1 - r**2),
        )
    return partials
