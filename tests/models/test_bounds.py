import numpy as np
import pytest
from scipy.stats import kstest, norm, truncnorm
from support import published_window

from rollcast.data.levels import extend_levels
from rollcast.data.transforms import TRANSFORMS
from rollcast.evaluation.scores import moments
from rollcast.models.base import Forecast
from rollcast.models.bounds import censored, find_shadows
from rollcast.models.registry import parse_model
from rollcast.sampling.truncated import truncated_normal
from rollcast.store.draws import StoredFit


def test_truncated_normal_draws_have_scipys_law(rng):
    inf = np.inf
    for low, high in [(-inf, inf), (-inf, 0.3), (-1, 1), (0, inf), (1, 3), (2, 2.3), (-inf, -30)]:
        draws = [
            truncated_normal(1.0, 2.0, 1.0 + 2 * low, 1.0 + 2 * high, rng) for _ in range(5000)
        ]
        assert kstest(draws, truncnorm(low, high, 1, 2).cdf).pvalue > 0.001


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_censored_paths_imply_levels_within_the_bounds(transform, rng):
    window = published_window(rng.uniform(1.1, 1.9, 12), transform, floor=1, ceiling=2)
    paths = rng.normal(window.y.mean(), 2 * window.y.std(), (500, 6))
    value = censored(Forecast.univariate(paths, 0, 1), window).value[0, :, 0]
    levels = extend_levels(window.published["x"].to_numpy(), value.T, transform, 4)[12:].T
    assert (levels.min(), levels.max()) == pytest.approx((1, 2))
    is_inside = (levels > 1 + 1e-9) & (levels < 2 - 1e-9)
    assert is_inside.any() and np.array_equal(value[is_inside], paths[is_inside])


def test_a_censored_forecast_is_scored_by_its_own_moments(rng):
    means = np.array([0.6, 9.0])
    shadow = Forecast.univariate(rng.normal(means, 1, (100_000, 2)), means, 1)
    forecast = censored(shadow, published_window(np.ones(9), floor=0.1))
    mean, sd = moments(*(x[0, :, 0].T for x in (forecast.location, forecast.scale, forecast.dof)))
    assert mean[0] == pytest.approx(0.1 + 0.5 * norm.cdf(0.5) + norm.pdf(0.5), abs=0.01)
    assert sd[0] == pytest.approx(forecast.value[..., 0].std())
    assert (forecast.scale[..., 1] == 1).all()  # out of the floor's reach, so it keeps its law
    stored = StoredFit(forecast, {"targets": ["x"], "first_horizon": 1}).as_table()
    assert float(stored["value"].to_numpy().min()) == 0.1  # or no band would hold an outcome of 0.1


def test_shadow_values_lie_beyond_what_the_bound_implies():
    levels = [1, 1, 1, 1, 0.5, 0.25, 0.1, np.nan, 0.2, 3]
    rows, guess, lower, upper = find_shadows(published_window(levels, "diff", floor=0.25))["x"]
    assert rows.tolist() == [1, 2] and (lower == -np.inf).all()
    assert upper == pytest.approx([-0.25, 0]) and guess == pytest.approx([-0.25, -0.15])
    rows, _, lower, upper = find_shadows(published_window(levels, floor=0.2, ceiling=2))["x"]
    assert rows.tolist() == [2, 4, 5] and lower[-1] == 2 and upper.tolist() == [0.2, 0.2, np.inf]
    assert not find_shadows(published_window(levels, floor=0))


@pytest.mark.parametrize(
    "kind", ["mean", "random_walk", "moving_average", "arima", "markov_switching", "ar_sv", "ucsv"]
)
def test_every_models_paths_respect_a_floor(kind, rng):
    rate = (np.linspace(4, -0.5, 60) + rng.normal(0, 0.4, 60)).clip(0.1)
    paths = parse_model(kind).fit(published_window(rate, floor=0.1), 8, rng).value
    assert paths.min() == 0.1 < paths.max()
