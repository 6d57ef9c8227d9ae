import ast
from importlib.resources import files
from itertools import product

import numpy as np
import pytest
from scipy.stats import norm
from support import window_of

from rollcast.models.markov_switching import MarkovSwitching
from rollcast.models.markov_switching.hamilton import Parameters, run_filter, simulate, smooth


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
    assert forecast.warnings == ("a regime holds about one period",)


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
    value, location, _ = simulate(y, parameters, filtered[-1], 3, 200_000, rng)
    assert location.mean(axis=0) == pytest.approx(mean, abs=0.015)
    assert np.mean(value**2, axis=0) == pytest.approx(square, rel=0.02)
