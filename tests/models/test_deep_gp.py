"""What a user of the deep GP sees. test_deep_gp_references.py checks its sampler."""

import numpy as np
import pytest
from support import window_of

from rollcast.errors import InputError
from rollcast.evaluation.convergence import diagnose
from rollcast.models.deep_gp import DeepGp
from rollcast.models.information import Information

TOO_LITTLE = {"particles": 8, "max_particles": 8, "steps": 1}


def next_band(series, rng, **settings):
    """The 5%, 50% and 95% quantiles of the next value."""
    forecast = DeepGp(max_particles=40, **settings).fit(window_of(series), 4, rng)
    assert forecast.value.dtype == np.float64
    assert np.isfinite([forecast.value, forecast.location, forecast.scale]).all()
    return np.quantile(forecast.value[..., 0], [0.05, 0.5, 0.95])


def cycle(periods, rng):
    return np.sin(np.arange(periods) / 2) + 0.6 * rng.normal(size=periods)


@pytest.mark.parametrize("layers", [2, 3])
@pytest.mark.parametrize("origin", ["2020Q2", "2024Q4"])
def test_windows_that_hold_2020_converge_with_ordinary_bands(gnp, origin, layers, rng):
    forecast = DeepGp(layers=layers).fit(window_of(gnp[:origin]), 12, rng)
    assert not forecast.warnings
    low, high = np.quantile(forecast.value[..., 0], [0.05, 0.95])
    assert -1.5 < low < 0.3
    assert 1 < high < 2.5


@pytest.mark.parametrize("layers", [1, 2, 3])
@pytest.mark.parametrize("as_changes", [False, True])
def test_a_held_rate_may_move_again(as_changes, layers, rng):
    rate = np.r_[3 + 0.25 * rng.integers(-2, 3, 40).cumsum(), np.full(40, 0.25)]
    series = np.diff(rate) if as_changes else rate
    low, median, high = next_band(series, rng, layers=layers) - series[-1]
    assert abs(median) < 0.1
    assert -1 < low < -0.2
    assert 0.2 < high < 1


@pytest.mark.parametrize("place", [30, -1])
def test_a_lone_spike_leaves_the_band_to_the_other_values(place, rng):
    series = rng.normal(size=60)
    without = next_band(np.delete(series, place), rng)
    series[place] = 1e6
    assert next_band(series, rng) == pytest.approx(without, abs=0.4)


def test_a_lone_spike_on_a_constant_gives_a_band_of_some_width(rng):
    low, median, high = next_band(np.eye(60)[30], rng)
    assert abs(median) < 0.02
    assert 0.1 < high - low < 1


@pytest.mark.parametrize("layers", [1, 2])
def test_a_series_in_levels_goes_on_from_where_it_ends(layers, rng):
    series = 10_000 * np.exp(rng.normal(0.006, 0.006, 80).cumsum())
    low, _, high = next_band(series, rng, layers=layers) / series[-1]
    assert 0.97 < low < 1.006 < high < 1.04


def test_a_small_spread_around_a_huge_value_is_kept(rng):
    band = next_band(1e12 + 1e3 * rng.normal(size=80), rng)
    assert band - 1e12 == pytest.approx([-1700, 0, 1700], abs=500)


def test_a_sampler_stopped_far_too_early_is_flagged_until_it_has_the_work(rng):
    window = window_of(cycle(80, rng))
    assert DeepGp(**TOO_LITTLE).fit(window, 4, rng).warnings == (
        "the forecast is unreliable, since it depends on the seed: raise `max_particles`",
    )
    assert not DeepGp(**TOO_LITTLE | {"max_particles": 10_000}).fit(window, 4, rng).warnings


def test_too_few_draws_are_named_as_the_cause(rng):
    (warning,) = (
        DeepGp(layers=1, draws=20, max_particles=40)
        .fit(window_of(rng.normal(size=30)), 1, rng)
        .warnings
    )
    assert warning.endswith("raise `draws`")


def test_the_reported_ess_agrees_with_the_spread_over_seeds(rng):
    window, model = window_of(cycle(40, rng)), DeepGp(max_particles=40)
    forecasts = [model.fit(window, 1, stream) for stream in rng.spawn(30)]
    means = np.array([forecast.location for forecast in forecasts]).reshape(30, -1)
    true = means.var() / means.mean(axis=1).var(ddof=1)
    reported = np.median([diagnose(forecast, ["a"])["ess"] for forecast in forecasts])
    assert true < model.stored_draws() / 3, "the draws must be far from independent"
    assert 0.5 < reported / true < 2


@pytest.mark.parametrize(
    "stated",
    [{}, {"tails": "normal", "layers": 3}, {"chains": 3, "draws": 7, "particles": 9, "steps": 2}],
    ids=str,
)
def test_settings_survive_being_stored(stated):
    model = DeepGp(**stated)
    assert model.model_dump().items() >= stated.items()
    assert DeepGp(**model.model_dump()).model_dump() == model.model_dump()


def test_normal_tails_alone_give_the_papers_model():
    paper = DeepGp(tails="normal")
    assert (paper.warp, paper.theta_rates) == ("folding", [0.975, 0.65])
    assert DeepGp().warp == DeepGp(tails="normal", warp="monotone").warp == "monotone"


@pytest.mark.parametrize("stated", [{"tolerance": 0.02}, {"chains": 2}], ids=str)
def test_default_draws_are_enough_for_the_tolerance(stated, rng):
    model = DeepGp(layers=1, **stated)
    forecast = model.fit(window_of(rng.normal(size=30)), 1, rng)
    assert not forecast.warnings
    assert forecast.value.size == model.stored_draws()


def test_a_tolerance_out_of_reach_does_not_ask_for_endless_draws():
    model = DeepGp(tolerance=1e-300)
    assert model.stored_draws() < 100_000
    assert model.setting_to_raise() == "draws"


def test_a_kept_posterior_forecasts_from_other_information(rng):
    series = window_of(np.sin(np.arange(61) / 3) + 0.1 * rng.normal(size=61)).data
    model = DeepGp(keep_posterior=True, max_particles=40)
    fitted = model.fit(window_of(series[:60]), 2, rng)

    def next_mean(data):
        forecast = model.forecast(fitted.posterior, Information(window_of(data), 1), rng)
        return forecast.location.mean()

    assert next_mean(series[:60]) == pytest.approx(fitted.location[..., 0].mean(), abs=0.005)
    assert next_mean(series[:60] + 5) == pytest.approx(next_mean(series[:60]) + 5, abs=0.005)
    for known in (57, 61):
        assert next_mean(series[:known]) == pytest.approx(np.sin(known / 3), abs=0.25)
    with pytest.raises(InputError, match="last 60 periods"):
        next_mean(series[1:60])


def test_the_tables_follow_the_series_and_its_pace(rng):
    signal = np.sin(25 * np.linspace(0, 1, 100) ** 3)
    window = window_of(signal + 0.1 * rng.normal(size=100))
    tables = DeepGp(max_particles=40).fit(window, 1, rng).tables
    assert np.abs(tables["fitted"]["mean"] - signal).mean() < 0.06
    assert tables["fitted"]["sd"].median() == pytest.approx(0.12, abs=0.04)
    assert tables["warp"]["median"].iloc[90] > 3 * tables["warp"]["median"].iloc[10]


def test_priors_that_allow_no_start_are_refused(rng):
    with pytest.raises(InputError, match="Lower theta_rates"):
        DeepGp(theta_rates=[1e12, 1e12]).fit(window_of(rng.normal(size=30)), 1, rng)


def test_too_few_particles_are_flagged_though_the_chains_agree(rng):
    model = DeepGp(layers=1, particles=8, max_particles=8, tolerance=1)
    assert "max_particles" in model.fit(window_of(rng.normal(size=40)), 1, rng).warnings[0]


def test_the_current_forecast_has_more_particles_unless_they_are_stated():
    assert [DeepGp(**stated).as_current().particles for stated in ({}, {"particles": 50})] == [
        160,
        50,
    ]


def test_regimes_and_gaps_follow_the_signal(rng):
    """A sine, calm at first and then quick, with a trough that is seen only from its sides."""
    signal = np.sin(25 * np.linspace(0, 1, 101) ** 2 - 1.4)
    y = signal[:100] + 0.1 * rng.normal(size=100)
    y[[0, 48, 49, 50, 51, 98]] = np.nan
    tables = DeepGp(max_particles=40, low_regime_below=-0.5).fit(window_of(y), 1, rng).tables
    chances = dict(list(tables["regimes"].set_index("period").groupby("kind")["low_regime"]))
    low = np.append(chances["smoothed"], chances["forecast"])
    assert low[signal < -0.8].min() > 0.8 and low[signal > -0.2].max() < 0.2
    assert chances["filtered"].to_dict() == {"1724Q4": low[99]}
    assert list(chances["forecast"].index) == ["1725Q1"]
    assert tables["fitted"]["mean"][48:52].to_numpy() == pytest.approx(signal[48:52], abs=0.2)
    fast = tables["warp"]["fast_regime"]
    assert fast[:20].mean() < 0.2 and fast[-20:].mean() > 0.8
