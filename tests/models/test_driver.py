"""The driver, on chains whose true error is known, and on each model that it runs."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from support import window_of

from rollcast.models.ar_sv import ArSv
from rollcast.models.base import Forecast
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.information import Information
from rollcast.models.mcmc import Effort, GrowingChain, MarkovChainModel
from rollcast.models.precision import monte_carlo_errors, standard_error
from rollcast.models.registry import parse_model
from rollcast.models.tree_var import TreeVar

MODELS = [ArSv(), BvarSv(lags=2), TreeVar(lags=2, trees=20, linear=True)]


class Autoregression:
    """A chain whose stationary law is N(0, 1), started well away from it."""

    def __init__(self, persistence):
        self.persistence, self.state = persistence, 2.0

    def constants(self):
        return {}

    def sample(self, gaps, rng):
        shocks = np.sqrt(1 - self.persistence**2) * rng.standard_normal(gaps.sum())
        shocks[0] += self.persistence * self.state
        path = lfilter([1], [1, -self.persistence], shocks)
        self.state = path[-1]
        return {"mean": path[gaps.cumsum() - 1]}


class Toy(MarkovChainModel):
    """Its forecast is N(0, 2)."""

    type: str = "toy"
    persistence: float

    def new_sampler(self, window, rng):
        return Autoregression(self.persistence)

    def draw_bytes(self, series):
        return 8

    def forecast(self, posterior, information, rng):
        location = self.for_each_path(posterior["mean"])[..., None]
        return Forecast.univariate(rng.normal(location), location, 1.0)


class Counter:
    sweeps = 0

    def constants(self):
        return {}

    def sample(self, gaps, rng):
        numbers = self.sweeps + gaps.cumsum()
        self.sweeps = numbers[-1]
        return {"sweep": numbers}


@pytest.fixture
def window(rng):
    return window_of(lfilter([1], [1, -0.7], rng.normal(size=(60, 2)), axis=0), ["b"])


@pytest.mark.parametrize("persistence", [0.99, 0.997])
def test_the_true_error_is_within_the_tolerance_and_few_fits_are_flagged(persistence, window, rng):
    fits = [Toy(persistence=persistence, tolerance=0.1).fit(window, 1, rng) for _ in range(200)]
    errors = np.array([fit.location.mean() for fit in fits]) / np.sqrt(2)
    assert 0.05 < np.sqrt(np.mean(errors**2)) < 0.1
    assert np.mean([bool(fit.warnings) for fit in fits]) < 0.05


@pytest.mark.parametrize(
    ("effort", "setting"),
    [({"max_sweeps": 2000}, "max_sweeps"), ({"warmup": 0}, "draws"), ({"chains": 1}, "chains")],
)
def test_a_chain_that_stops_far_too_early_is_flagged(effort, setting, window, rng):
    """Four chains can agree by luck, though here their true error is three times the tolerance."""
    fits = [Toy(persistence=0.9995, **effort).fit(window, 1, rng) for _ in range(300)]
    assert np.mean([bool(fit.warnings) for fit in fits]) > 0.97
    (flag,) = {flag for fit in fits for flag in fit.warnings}
    assert "unreliable" in flag and flag.endswith(f"`{setting}`")


def test_a_few_draws_are_flagged_however_well_they_agree(window, rng):
    assert ArSv(draws=20).fit(window, 1, rng).warnings


@pytest.mark.parametrize("persistence", [0, 0.9, 0.97, 1])
def test_the_standard_error_is_near_the_truth(persistence, rng):
    shocks = rng.normal(size=(4, 125, 3000))
    shocks[:, 1:] *= np.sqrt(1 - persistence**2)
    draws = lfilter([1], [1, -persistence], shocks, axis=1) + rng.normal(size=shocks.shape)
    truth = draws.mean(axis=(0, 1)).std()
    assert 0.85 < np.median(standard_error(draws)) / truth < 1.15


def test_one_explosive_draw_neither_hides_an_error_nor_makes_one(rng):
    location = rng.normal(size=(4, 500, 1, 1)) + np.array([0, 0, 0, 1]).reshape(4, 1, 1, 1)
    before = monte_carlo_errors(location, np.ones_like(location))
    location[0, 0] = 1e6
    assert monte_carlo_errors(location, np.ones_like(location)) == pytest.approx(before, rel=0.05)


def test_warm_up_grows_with_a_chain_and_its_draws_stay_spread_out(rng):
    chain = GrowingChain(Counter(), Effort(warmup=50, draws=100, thin=1), 100, 10_000, rng)
    while chain.can_advance():
        chain.advance()
        kept = chain.draws()["sweep"]
        assert kept.size == 100 and np.diff(kept).min() > 0
    assert kept[-1] == 10_000 and 2500 < kept[0] < 2700
    assert np.histogram(kept, bins=5, range=(2500, 10_000))[0] == pytest.approx([20] * 5, abs=2)


def test_stated_effort_is_run_exactly_and_survives_a_dump(window, rng):
    model = parse_model(ArSv(warmup=7, draws=3, thin=5).model_dump())
    chain = GrowingChain(Counter(), model.first_effort, 3, model.most_sweeps, rng)
    chain.advance()
    assert chain.draws()["sweep"].tolist() == [12, 17, 22] and not chain.can_advance()
    assert model.fit(window, 2, rng).value.shape == (4, 3, 1, 2)
    assert not parse_model(ArSv().model_dump()).stated_effort


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.type)
def test_a_current_fit_forecasts_again_from_its_posterior_alone(model, window):
    current = parse_model(model.as_current().model_dump())
    fit = current.fit(window, 3, np.random.default_rng(1))
    assert not fit.warnings and max(monte_carlo_errors(fit.location, fit.scale)) < 0.05
    assert fit.value[..., 0, 0].size == current.stored_draws()
    assert {trace.shape for trace in fit.traces.values()} == {fit.value.shape[:2]}

    def again(information):
        return current.forecast(fit.posterior, information, np.random.default_rng(1).spawn(2)[1])

    information = Information(replace(window, data=window.data.copy()), 3)
    assert np.array_equal(again(information).value, fit.value)
    means = []
    for last_value in (-2, 2):
        information.window.data.loc[window.data.index[-1], "b"] = last_value
        means.append(again(information).location[..., 0].mean())
    assert (means[1] - means[0]) / 4 == pytest.approx(0.7, abs=0.3)


def test_a_small_budget_is_kept_to(rng):
    model = TreeVar(max_sweeps=90)
    chain = GrowingChain(Counter(), model.first_effort, model.posterior_draws(2), 90, rng)
    chain.advance()
    assert chain.draws()["sweep"][[0, -1]].tolist() == [31, 90] and not chain.can_advance()


def test_a_budget_and_a_fixed_length_are_refused_together():
    with pytest.raises(ValueError, match="max_sweeps cannot go with"):
        ArSv(max_sweeps=5000, draws=100)
    parse_model(ArSv(max_sweeps=5000).quickest().model_dump())


def test_a_backtest_fit_keeps_no_posterior(window, rng):
    assert ArSv().fit(window, 1, rng).posterior == {}
