import numpy as np
import pytest

from rollcast.sampling.regression import new_regressions, update_regressions


@pytest.mark.parametrize(("periods", "size"), [(1, 1), (40, 8), (33, 21), (19, 19), (11, 30)])
def test_draws_match_the_closed_form(periods, size, rng):
    x = rng.normal(size=(periods, size)).cumsum(axis=1)  # collinear, as lags are
    y, precision = rng.normal(size=(1, periods)), rng.uniform(0.1, 30, (1, periods))
    variance = np.exp(rng.uniform(-20, 3, (1, size)))
    state, draws = new_regressions(x, variance), np.empty((10_000, size))
    for draw in draws:
        update_regressions(state, y, precision, rng)
        draw[:] = state.coefficients
    exact = x.T * precision @ x + np.diag(1 / variance[0])
    white = (draws - np.linalg.solve(exact, x.T * precision @ y[0])) @ np.linalg.cholesky(exact)
    assert np.abs(white.mean(axis=0)).max() < 0.045
    assert np.abs(white.T @ white / len(draws) - np.eye(size)).max() < 0.06
    assert state.fit[0] == pytest.approx(x @ draws[-1])
