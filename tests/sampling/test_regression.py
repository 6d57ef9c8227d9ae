import numpy as np
import pytest

from rollcast.sampling.drifting import new_equations, update_equations
from rollcast.sampling.residuals import new_residuals


def steady_equations(x, variance):
    """With no drift. The last column of x becomes the intercept's."""
    x[:, -1] = 1
    return new_equations(x[None, :, :-1], 0 * variance[:, :-1], variance, np.zeros(len(variance)))


@pytest.mark.parametrize(("periods", "size"), [(1, 1), (40, 8), (33, 21), (19, 19), (11, 30)])
def test_draws_match_the_closed_form(periods, size, rng):
    x = rng.normal(size=(periods, size)).cumsum(axis=1)  # collinear, as lags are
    y, precision = rng.normal(size=(1, periods)), rng.uniform(0.1, 30, (1, periods))
    variance = np.exp(rng.uniform(-20, 3, (1, size)))
    state, draws = steady_equations(x, variance), np.empty((10_000, size))
    residuals = new_residuals(y.copy(), precision, np.zeros((0, 1)), np.zeros((0, periods)))
    for draw in draws:
        update_equations(state, residuals, rng)
        draw[:] = state.regression.coefficients
    exact = x.T * precision @ x + np.diag(1 / variance[0])
    white = (draws - np.linalg.solve(exact, x.T * precision @ y[0])) @ np.linalg.cholesky(exact)
    assert np.abs(white.mean(axis=0)).max() < 0.045
    assert np.abs(white.T @ white / len(draws) - np.eye(size)).max() < 0.06
    assert state.fit[0] == pytest.approx(x @ draws[-1])


def test_equations_that_share_factors_match_the_closed_form(rng):
    """Drawn one at a time, with the factors integrated out, against one regression for all."""
    series, periods, size = 3, 12, 2
    x, y = rng.normal(size=(periods, size)), rng.normal(size=(series, periods))
    weights, loadings = rng.uniform(1, 8, y.shape), rng.normal(size=(2, series))
    factor_precision = rng.uniform(0.3, 3, (2, periods))
    state, draws = steady_equations(x, np.ones((series, size))), np.empty((30_000, series * size))
    exact, score = np.eye(series * size), np.zeros(series * size)
    for t in range(periods):
        covariance = np.diag(1 / weights[:, t]) + loadings.T / factor_precision[:, t] @ loadings
        exact += np.kron(np.linalg.inv(covariance), np.outer(x[t], x[t]))
        score += np.kron(np.linalg.solve(covariance, y[:, t]), x[t])

    residuals = new_residuals(y.copy(), weights, loadings, factor_precision)
    for draw in draws:
        update_equations(state, residuals, rng)
        draw[:] = state.regression.coefficients.ravel()
    white = (draws - np.linalg.solve(exact, score)) @ np.linalg.cholesky(exact)
    assert np.abs(white.mean(axis=0)).max() < 0.05
    assert np.abs(white.T @ white / len(draws) - np.eye(series * size)).max() < 0.06
    assert residuals.values == pytest.approx(y - state.fit)
