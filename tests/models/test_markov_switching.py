import ast
from importlib.resources import files
from itertools import product

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm
from support import published_window, window_of

from rollcast.models.markov_switching import MarkovSwitching
from rollcast.models.markov_switching.hamilton import Parameters, run_filter, smooth
from rollcast.models.markov_switching.paths import last_states, simulate


def estimates(forecast):
    return forecast.tables["estimates"].set_index("parameter")["value"]


def hamiltons_series():
    """statsmodels keeps it in a test module, which cannot be imported under our pytest settings."""
    source = files("statsmodels.tsa.regime_switching") / "tests" / "test_markov_autoregression.py"
    assignments = (node for node in ast.parse(source.read_text()).body if hasattr(node, "targets"))
    return np.array(
        next(ast.literal_eval(a.value) for a in assignments if a.targets[0].id == "rgnp")
    )


def test_hamiltons_estimates_on_his_series(rng):
    found = estimates(MarkovSwitching().fit(window_of(hamiltons_series()), 1, rng))
    published = {"mean_0": -0.358, "mean_1": 1.164, "sd_0": 0.769, "stay_0": 0.755, "stay_1": 0.904}
    published |= {"lag_1": 0.014, "lag_2": -0.058, "lag_3": -0.247, "lag_4": -0.213}
    assert found[list(published)].to_dict() == pytest.approx(published, abs=0.003)
    assert found["log_likelihood"] == pytest.approx(-181.263, abs=0.001)


def test_the_collapse_of_2020_is_found_and_flagged(gnp, rng):
    forecast = MarkovSwitching().fit(window_of(gnp[:"2024Q3"]), 1, rng)
    assert estimates(forecast)["log_likelihood"] >= -385
    assert forecast.warnings == ("a regime holds about one period: turn on `switching_variance`",)
    assert (
        not MarkovSwitching(switching_variance=True).fit(window_of(gnp[:"2024Q3"]), 1, rng).warnings
    )


def test_filter_smoother_and_forecasts_match_an_enumeration_of_regime_paths(rng):
    transition = np.array([[0.6, 0.3, 0.1], [0.1, 0.8, 0.1], [0.3, 0.2, 0.5]])
    means, sds, lags = np.array([-1, 0.5, 2]), np.array([1.2, 0.5, 0.8]), np.array([0.4, -0.3])
    parameters, y = Parameters(means, sds, lags, transition), np.array([0.3, -1, 1.5, 0.2, -0.8])
    paths = np.array(list(product(range(3), repeat=8)))
    weight = np.linalg.matrix_power(transition, 200)[0, paths[:, 0]]
    weight *= transition[paths[:, :-1], paths[:, 1:]].prod(axis=1)
    gaps = np.zeros((len(paths), 8))
    gaps[:, :5] = y - means[paths[:, :5]]
    for t in range(2, 8):
        expected = gaps[:, [t - 1, t - 2]] @ lags
        if t < 5:
            weight *= norm.pdf(gaps[:, t], expected, sds[paths[:, t]])
        else:
            gaps[:, t] = expected
    responses = np.array([[1, 0, 0], [0.4, 1, 0], [0.4**2 - 0.3, 0.4, 1]])
    centres, spreads = (gaps + means[paths])[:, 5:], sds[paths[:, 5:]] ** 2 @ responses.T**2
    mean, square = (np.average(x, 0, weight) for x in (centres, centres**2 + spreads))

    log_likelihood, filtered = run_filter(y, parameters)
    assert log_likelihood == pytest.approx(np.log(weight.sum()))
    low = smooth(filtered, parameters).reshape(3, 3, -1).sum(axis=2)[:, 0]
    assert low == pytest.approx(np.average(paths[:, 2:5] == 0, 0, weight))
    states = last_states(window_of(y), parameters, filtered, 200_000, rng)
    value, location, _ = simulate(states, parameters, 3, rng)
    assert location.mean(axis=0) == pytest.approx(mean, abs=0.015)
    assert np.mean(value**2, axis=0) == pytest.approx(square, rel=0.02)


def test_a_forecast_past_a_missing_level_matches_an_enumeration_of_regime_paths(rng):
    """Changes 1 and 2 are missing but add up to -2.5, and change 3, the last, is known."""
    transition, means, sds = (
        np.array([[0.7, 0.3], [0.1, 0.9]]),
        np.array([-1, 1]),
        np.array([1, 0.6]),
    )
    parameters = Parameters(means, sds, np.array([0.5]), transition)
    window = published_window([0, 0, 0, 0, 0.8, 1.1, np.nan, -1.4, -1.9], "diff")
    log_likelihood, filtered = run_filter(window.y, parameters)
    assert log_likelihood == pytest.approx(run_filter(window.y[:2], parameters)[0])

    start = filtered[0].reshape(2, 2).sum(axis=1)
    responses = np.tril(0.5 ** np.subtract.outer(np.arange(4.0), np.arange(4)))
    seen, weights, forecasts = np.array([[1, 1, 0, 0], [0, 0, 1, 0]]), [], []
    for path in np.array(list(product(range(2), repeat=5))):
        mean = means[path[1:]] + (0.3 - means[path[0]]) * 0.5 ** np.arange(1, 5)
        covariance = responses * sds[path[1:]] ** 2 @ responses.T
        surprise, spread = [-2.5, -0.5] - seen @ mean, seen @ covariance @ seen.T
        prior = start[path[0]] * transition[path[:-1], path[1:]].prod()
        weights.append(prior * multivariate_normal.pdf(surprise, cov=spread))
        forecasts.append(mean[-1] + covariance[-1] @ seen.T @ np.linalg.solve(spread, surprise))
    value, _, _ = simulate(
        last_states(window, parameters, filtered, 200_000, rng), parameters, 1, rng
    )
    assert value.mean() == pytest.approx(np.average(forecasts, weights=weights), abs=0.015)
