import numpy as np
import pytest
import scoringrules
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from rollcast.evaluation import scores
from rollcast.evaluation.forecasts import LOSSES, score_forecast
from rollcast.evaluation.predictive import Predictive

NUMBERS = st.floats(-1e3, 1e3)


def normal_forecast(rng, mean=0.0, shape=(1, 4, 500)):
    """N(mean, 2) as a mixture of N(location, 1)."""
    location = rng.normal(mean, 1, shape)
    return Predictive(
        rng.normal(location), location, np.ones(shape), np.full(shape, np.inf), location[:0]
    )


def test_crps_matches_the_gaussian_closed_form(rng):
    outcomes = np.array([-4.0, 0.9, 1.0, 3.0])
    exact = scoringrules.crps_normal(outcomes, 1.0, 2.0)
    assert scores.gaussian_crps(1.0, 2.0, outcomes) == pytest.approx(exact)
    assert scores.crps(np.sort(rng.normal(1, 2, 400_000)), outcomes) == pytest.approx(
        exact, rel=0.005
    )


@given(st.lists(NUMBERS, min_size=2, max_size=30), NUMBERS, st.floats(0.01, 0.99))
def test_scores_of_any_draws_match_scoringrules(draws, outcome, level):
    ordered, y = np.sort(draws), np.array(outcome)
    theirs = scoringrules.crps_ensemble(y, ordered, estimator="fair")
    assert scores.crps(ordered, y) == pytest.approx(theirs, abs=1e-8)
    at = scores.quantile(ordered, level)
    assert at == pytest.approx(np.quantile(draws, level), abs=1e-8)
    theirs = scoringrules.quantile_score(y, at, level)
    assert scores.quantile_score(at, level, y) == pytest.approx(theirs)


def test_tail_crps_matches_quadrature(rng):
    def integrand(p):
        return 2 * ((stats.norm.ppf(p) > 1.5) - p) * (stats.norm.ppf(p) - 1.5) * (2 * p - 1) ** 2

    found = scores.tail_crps(np.sort(rng.normal(size=400_000)), np.array(1.5))
    assert found == pytest.approx(integrate.quad(integrand, 0, 1)[0], rel=0.01)


@pytest.mark.parametrize("dof", [[3, 7, np.inf], [np.inf] * 3])
def test_log_score_and_moments_of_a_mixture(dof):
    location, scale, dof = np.array([[0, 1, -2], [1, 0.5, 3], dof])
    parts = stats.t(dof, location, scale)
    for y in (0.3, -30.0):
        found = scores.log_score(location, scale, dof, np.array(y))
        assert found == pytest.approx(np.log(parts.pdf(y).mean()))
    mean, sd = scores.moments(location, scale, dof)
    assert mean**2 + sd**2 == pytest.approx(np.mean(parts.var() + location**2))


def test_energy_score_matches_scoringrules(rng):
    draws = rng.normal(size=(3, 1500)).cumsum(axis=0) + np.repeat(
        [0, 4], 750
    )  # in blocks, as a pool's
    outcome = np.array([1.0, -2.0, 0.5])
    theirs = scoringrules.es_ensemble(outcome, draws.T)
    assert scores.energy_terms(draws, outcome).mean() == pytest.approx(theirs, rel=0.02)


def test_a_right_forecast_is_calibrated(rng):
    found = score_forecast(normal_forecast(rng, shape=(3000, 4, 200)), rng.normal(0, 2**0.5, 3000))
    assert stats.kstest(found["pit"], "uniform").pvalue > 0.01
    assert [found["coverage_50"].mean(), found["coverage_90"].mean()] == pytest.approx(
        [0.5, 0.9], abs=0.025
    )
    assert found["width_90"].mean() == pytest.approx(2 * 1.645 * 2**0.5, rel=0.01)
    assert found["log_score"].mean() == pytest.approx(-stats.norm(0, 2**0.5).entropy(), abs=0.04)


def test_monte_carlo_errors_are_the_spread_over_seeds(rng):
    found = score_forecast(normal_forecast(rng, shape=(600, 4, 500)), np.full(600, 1.8))
    for name in [name for name in LOSSES if "coverage" not in name]:
        assert np.sqrt(np.mean(found[f"{name}_mc"] ** 2)) == pytest.approx(
            found[name].std(), rel=0.12
        )
