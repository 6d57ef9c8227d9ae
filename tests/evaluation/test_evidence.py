import numpy as np
import pytest
from scipy import fft, stats
from scipy.signal import lfilter

from rollcast.evaluation import evidence

SIZES = [(40, 1), (40, 4), (40, 12), (80, 8), (148, 12)]


def overlapping(rng, samples, size, horizon, models):
    """Sums of `horizon` independent normals, as (sample, origin, model)."""
    shocks = rng.normal(size=(samples, size + horizon, models))
    return lfilter(np.ones(horizon), 1, shocks, axis=1)[:, horizon:]


def test_diebold_mariano_is_the_t_test_of_the_cosine_transform(rng):
    differences = rng.normal(0.2, 1, 125)
    total, *cosines = fft.dct(differences, norm="ortho")[:11]  # 0.4 x 125^(2/3) of them
    statistic = total / np.sqrt(np.mean(np.square(cosines)))
    expected = statistic, 2 * stats.t(10).sf(abs(statistic))
    assert evidence.diebold_mariano(differences, 1) == pytest.approx(expected)


def test_degenerate_losses_have_a_defined_answer():
    assert evidence.diebold_mariano(np.zeros(30), 4) == (0, 1)
    assert evidence.diebold_mariano(np.ones(30), 4) == (np.inf, 0)
    assert evidence.confidence_set(np.ones((30, 3)), 1).tolist() == [1, 1, 1]
    assert evidence.confidence_set(np.ones((30, 2)) * [1, 2], 1).tolist() == [1, 0]
    assert evidence.confidence_set(np.ones((30, 3)) * [1, 2, 4], 1).tolist() == [1, 0, 0]
    assert np.nanmax(evidence.fluctuation(np.zeros(30), 1)) == 0


def test_the_confidence_set_is_free_of_order_and_units_and_of_two_is_diebold_mariano(rng):
    losses = rng.normal(size=(125, 4)) + np.array([0.5, 0, 0.1, 0.25])
    found = evidence.confidence_set(losses, 2)
    assert found.argmin() == 0 and found.max() == 1
    assert evidence.confidence_set(1e-9 * losses[:, [3, 2, 1, 0, 2]], 2) == pytest.approx(
        found[[3, 2, 1, 0, 2]]
    )
    two = evidence.confidence_set(losses[:, 2:], 2).min()
    assert two == pytest.approx(evidence.diebold_mariano(losses[:, 2] - losses[:, 3], 2)[1])


def test_the_fluctuation_limit_tends_to_that_of_brownian_motion():
    assert evidence._fluctuation_limit(3000, 1) == pytest.approx(3.012, abs=0.12)


@pytest.mark.parametrize(("size", "horizon"), SIZES)
def test_five_per_cent_tests_reject_that_often(size, horizon, rng):
    rejected = []
    for one, other in overlapping(rng, 3000, size, horizon, 2).swapaxes(1, 2):
        rejected.append([
            evidence.diebold_mariano(one - other, horizon)[1] < 0.05,
            evidence.clark_west(one, one - 0.2 * other, horizon)[1] < 0.05,
        ])  # fmt: skip
        if 0.3 * size > horizon:
            largest = np.nanmax(np.abs(evidence.fluctuation(one - other, horizon)))
            rejected[-1].append(largest > evidence.FLUCTUATION_LIMIT)
    assert all(0.03 <= rate <= 0.07 for rate in np.mean(rejected, axis=0))


@pytest.mark.parametrize(("size", "horizon"), SIZES)
@pytest.mark.parametrize("models", [2, 7])
def test_the_confidence_set_drops_an_equal_model_one_time_in_ten(size, horizon, models, rng):
    mixing = np.triu(np.ones((models, models)))  # unequal variances, and correlated
    samples = overlapping(rng, 1500, size, horizon, models) @ mixing
    dropped = [evidence.confidence_set(losses, horizon).min() < 0.1 for losses in samples]
    assert 0.07 <= np.mean(dropped) <= 0.13


def test_the_confidence_set_drops_a_model_that_is_worse(rng):
    samples = overlapping(rng, 300, 80, 4, 5)
    samples[..., 0] += 3 * 4 * np.sqrt(2 / 80)  # three standard errors of a difference
    assert np.mean([evidence.confidence_set(losses, 4)[0] < 0.1 for losses in samples]) > 0.8


def test_the_confidence_set_drops_the_models_that_one_good_model_beats(rng):
    samples = overlapping(rng, 200, 80, 1, 7)
    samples[..., 0] -= 4 * np.sqrt(2 / 80)
    assert np.mean([evidence.confidence_set(losses, 1)[1:] < 0.1 for losses in samples]) > 0.6
