import numpy as np
import pytest
from scipy.signal import lfilter
from support import AGREES, largest_z, window_of

from rollcast.models.ar_sv import ArSv
from rollcast.models.ar_sv.sampler import DRIFT, TRACED, new_state, run_chain
from rollcast.models.arima import Arima
from rollcast.models.naive import RandomWalk


def test_a_random_walks_variance_grows_with_the_horizon(rng):
    forecast = RandomWalk(draws=20_000).fit(window_of(np.array([0.0, 2, 0, 2, 4])), 3, rng)
    assert forecast.value.mean(axis=1).ravel() == pytest.approx([4, 4, 4], abs=0.1)
    assert forecast.value.var(axis=1).ravel() == pytest.approx([4, 8, 12], rel=0.05)


@pytest.mark.parametrize("order", [(1, 0, 0), (1, 0, 1), (0, 1, 0), (2, 1, 1), (0, 0, 0)])
def test_arima_paths_have_the_stated_moments(order, rng):
    y = 100 + 7 * lfilter([1, 0.4], [1, -0.7], rng.normal(size=150))
    forecast = Arima(order=order, draws=20_000).fit(window_of(y), 4, rng)
    standardised = (forecast.value - forecast.location) / forecast.scale
    assert standardised.mean(axis=1).ravel() == pytest.approx(np.zeros(4), abs=0.03)
    assert standardised.std(axis=1).ravel() == pytest.approx(np.ones(4), abs=0.03)
    assert 6 < forecast.scale[0, 0, 0, 0] < 1.01 * y.std(ddof=1)


def test_arima_finds_an_autoregression(rng):
    y = lfilter([1], [1, -0.8], rng.normal(size=600))
    forecast = Arima(max_order=1).fit(window_of(y), 3, rng)
    assert forecast.tables["orders"]["p"].item() == 1
    slope = np.polyfit(y[:-1], y[1:], 1)[0]
    expected = y.mean() + (y[-1] - y.mean()) * slope ** np.arange(1, 4)
    assert forecast.location[0, 0, 0] == pytest.approx(expected, abs=0.1)


def test_ar_sv_follows_a_fall_in_volatility_and_shrugs_off_an_outlier(rng):
    shocks = rng.normal(size=300) * np.repeat([3, 0.5], 150)
    shocks[280] = 15
    y = lfilter([1], [1, -0.5], shocks)
    paths = ArSv().fit(window_of(y), 1, rng).value.ravel()
    assert np.median(paths) == pytest.approx(0.5 * y[-1], abs=0.25)
    assert np.subtract(*np.quantile(paths, [0.84, 0.16])) / 2 == pytest.approx(0.5, abs=0.2)


def test_a_drifting_mean_keeps_the_joint_distribution(rng):
    state = new_state(ArSv(lags=0, drift=1.0, tails="normal"), np.zeros(6), 4, 1)
    volatility = state.volatility._replace(prior=state.volatility.prior._replace(level_sd=0.5))
    state, regression, visited = state._replace(volatility=volatility), state.regression, []
    for _ in range(40_000):
        state.y[:] = rng.normal(regression.fit, volatility.precision**-0.5)
        run_chain(state, 0, 1, np.empty((1, 4, 1)), np.empty((1, len(TRACED))), rng)
        visited.append([*regression.fit[0, [0, -1]], regression.coefficients[0, DRIFT]])
    loading = rng.normal(0, 0.5, (40_000, 1))
    means = rng.normal(size=(40_000, 1)) + loading * rng.normal(size=(40_000, 6)).cumsum(axis=1)
    assert largest_z(np.abs(visited), np.abs(np.hstack([means[:, [0, -1]], loading]))) < AGREES
