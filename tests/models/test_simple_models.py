import numpy as np
import pytest
from scipy.signal import lfilter
from support import window_of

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
