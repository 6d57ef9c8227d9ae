import numpy as np
import pytest
import statsmodels.api as sm
from arch.bootstrap import MCS
from scipy.signal import lfilter

from rollcast.evaluation import evidence

TIME = np.arange(1, 61)
FIRST = np.sin(TIME**2 / 7) + 0.4 * np.cos(TIME / 3)
SECOND = 1.2 * np.cos(TIME * 1.3) + 0.3 * np.sin(TIME / 5) + 0.2


def overlapping_errors(rng, horizon, size):
    return lfilter(np.ones(horizon), 1, rng.normal(size=(*size, 150 + horizon)))[..., horizon:]


@pytest.mark.parametrize(
    ("errors", "horizon", "expected"),
    [
        (FIRST, 1, (-1.471860704, 0.1463727986)),
        (FIRST + TIME / 30, 4, (2.902549552, 0.005197699259)),
        (FIRST, 4, (-2.145148957, 0.03606827926)),  # a negative variance: varestimator = "bartlett"
    ],
)
def test_diebold_mariano_matches_r(errors, horizon, expected):
    """As dm.test(errors, SECOND, h = horizon) of R's forecast 9.0.2 gave."""
    assert evidence.diebold_mariano(errors**2 - SECOND**2, horizon) == pytest.approx(expected)


def test_degenerate_losses_have_a_defined_answer():
    assert evidence.diebold_mariano(np.zeros(30), 4) == (0, 1)
    assert 0 < evidence.diebold_mariano(np.tile([1.0, -0.9], 15), 2)[1] < 1  # a negative variance
    assert evidence.confidence_set(np.ones((30, 3)), 1).tolist() == [1, 1, 1]
    assert evidence.confidence_set(np.ones((30, 2)) * [1, 2], 1).tolist() == [1, 0]


def test_clark_west_is_the_t_statistic_of_their_regression():
    adjusted = FIRST**2 - (SECOND**2 - (FIRST - SECOND) ** 2)
    theirs = sm.OLS(adjusted, np.ones(60)).fit().tvalues[0]
    assert evidence.clark_west(FIRST, SECOND, 1)[0] == pytest.approx(theirs)


def test_the_confidence_set_matches_arch_whatever_the_order(rng):
    losses = rng.normal(size=(125, 4)) + np.array([0.5, 0, 0.1, 0.25])
    theirs = MCS(losses, 0.1, 1000, 5, method="max", seed=0)
    theirs.compute()
    found = evidence.confidence_set(losses[:, [0, 1, 2, 3, 2]], 1)
    assert found == pytest.approx(theirs.pvalues["Pvalue"][[0, 1, 2, 3, 2]].to_numpy())


def test_the_fluctuation_limit_is_that_of_brownian_motion(rng):
    walks = rng.normal(size=(8000, 1000)).cumsum(axis=1)
    largest = np.abs(walks[:, 300:] - walks[:, :-300]).max(axis=1) / np.sqrt(300)
    assert np.quantile(largest, 0.95) == pytest.approx(evidence.FLUCTUATION_LIMIT, abs=0.06)


@pytest.mark.parametrize("horizon", [1, 2, 4])
def test_five_per_cent_tests_reject_about_that_often(horizon, rng):
    rejected = []
    for one, other in overlapping_errors(rng, horizon, (4000, 2)):
        differences = one**2 - other**2
        largest = np.nanmax(np.abs(evidence.fluctuation(differences, horizon)))
        rejected.append([
            evidence.diebold_mariano(differences, horizon)[1] < 0.05,
            evidence.clark_west(one, one - 0.2 * other, horizon)[1] < 0.05,
            largest > evidence.FLUCTUATION_LIMIT,
        ])  # fmt: skip
    assert np.mean(rejected, axis=0) == pytest.approx([0.055] * 3, abs=0.025)


@pytest.mark.slow
@pytest.mark.parametrize("horizon", [1, 4])
def test_the_confidence_set_drops_an_equal_model_about_that_often(horizon, rng):
    losses = overlapping_errors(rng, horizon, (1000, 3)) ** 2
    rejected = [evidence.confidence_set(each.T, horizon).min() < 0.05 for each in losses]
    assert 0.03 <= np.mean(rejected) <= 0.08
