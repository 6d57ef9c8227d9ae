import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA
from statsmodels.tsa.stattools import kpss
from support import published_window, window_of

from rollcast.data.panel import read_panel
from rollcast.data.transforms import transformed
from rollcast.errors import InputError
from rollcast.models.arima import Arima
from rollcast.models.arima.estimation import estimate
from rollcast.models.arima.orders import kpss_statistic
from rollcast.models.naive import Mean, MovingAverage, RandomWalk
from rollcast.models.registry import parse_model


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


@pytest.mark.parametrize("differences", ["auto", 0])
def test_arima_keeps_the_persistence_of_a_yield(differences, real_data, rng):
    y = read_panel(real_data / "fred-md/2026-02-MD.csv").values["GS10"]["1985":"2019"]
    forecast = Arima(differences=differences).fit(window_of(y), 3, rng)
    assert forecast.location[0, 0, 0] == pytest.approx([y.iloc[-1]] * 3, abs=0.15)


def test_arima_passes_over_an_estimate_on_the_unit_circle(real_data, rng):
    jobs = read_panel(real_data / "fred-qd/2026-02-QD.csv").values["SRVPRD"]
    growth = transformed(jobs.to_frame(), {"SRVPRD": "growth"})["1970":"2017"]
    assert np.abs(Arima().fit(window_of(growth), 4, rng).location).max() < 1


@pytest.mark.parametrize(("d", "drift"), [(0, 0), (1, 0), (1, 1), (2, 0)])
def test_arima_chooses_the_differences_and_the_drift(d, drift, rng):
    y = rng.normal(drift, 1, 300)
    for _ in range(d):
        y = y.cumsum()
    forecast = Arima(max_order=0).fit(window_of(y), 2, rng)
    assert forecast.tables["orders"]["d"].item() == d
    ahead = np.arange(1, 3)
    expected = [0 * ahead, y[-1] + drift * ahead, y[-1] + (y[-1] - y[-2]) * ahead]
    assert forecast.location[0, 0, 0] == pytest.approx(expected[d], abs=0.3)


def test_arima_on_differences_agrees_with_statsmodels_on_levels(rng):
    y = lfilter([1, 0.4], [1, -0.7], rng.normal(size=200)).cumsum().cumsum()
    ours = Arima(order=(1, 2, 1)).fit(window_of(y), 6, rng)
    theirs = ARIMA(y, order=(1, 2, 1)).fit().get_forecast(6)
    assert ours.location[0, 0, 0] == pytest.approx(theirs.predicted_mean, abs=0.02)
    assert ours.scale[0, 0, 0] == pytest.approx(theirs.se_mean, rel=0.005)


@pytest.mark.parametrize(
    "kind", ["mean", "random_walk", "moving_average", "arima", "markov_switching"]
)
@pytest.mark.parametrize("shape", ["peg", "held changes", "spike", "huge", "tiny"])
def test_bands_are_sensible_on_awkward_series(kind, shape, rng):
    noise, moves = rng.normal(size=120), np.append(rng.normal(0, 0.25, 80), np.zeros(40))
    y, narrowest, widest = {
        "peg": (5 + moves.cumsum(), 0.02, 10),
        "held changes": (moves, 0.02, 2),
        "spike": (np.where(np.arange(120) == 60, 1.0, 0), 0.001, 1),
        "huge": (1e12 + 1e3 * noise, 2e3, 8e3),
        "tiny": (1e-12 * noise, 2e-12, 8e-12),
    }[shape]
    paths = parse_model(kind).fit(window_of(y), 2, rng).value[..., 0]
    low, high = np.quantile(paths, [0.05, 0.95])
    assert narrowest < high - low < widest and low - widest < y[-1] < high + widest


def test_a_moving_average_has_the_errors_that_theory_gives_it(rng):
    walk = rng.normal(size=20_000).cumsum()
    paths = MovingAverage(draws=20_000).fit(window_of(walk), 3, rng).value[0, :, 0]
    assert paths.mean(axis=0) == pytest.approx([walk[-4:].mean()] * 3, abs=0.05)
    ahead, lagging = np.arange(1, 4), (1 + 4 + 9) / 16  # how far the average trails the last value
    assert np.cov(paths.T) == pytest.approx(lagging + np.minimum.outer(ahead, ahead), rel=0.08)


@pytest.mark.filterwarnings("ignore")  # statsmodels' own, of starting values and of KPSS's table
@pytest.mark.parametrize("name", ["GDPC1", "CPIAUCSL", "PAYEMS", "HOUST"])
def test_arma_estimates_equal_statsmodels(name, real_data):
    levels = read_panel(real_data / "fred-qd/2026-02-QD.csv").values[name]["1965":"2019"]
    y = np.diff(np.log(levels))
    y /= y.std()
    assert kpss_statistic(y) == pytest.approx(kpss(y, nlags=3)[0])
    for p, q in [(1, 0), (0, 2), (1, 1), (2, 1), (2, 2), (4, 1), (1, 3)]:
        ours = estimate(y[None], p, q, has_mean=True)
        theirs = ARIMA(y, order=(p, 0, q), concentrate_scale=True).fit(
            cov_type="none", method_kwargs={"maxiter": 500}
        )
        assert (ours.log_likelihood, ours.aicc) == pytest.approx(
            (theirs.llf, theirs.aicc), abs=0.01
        )
        found = [ours.parameters[0], *-ours.ar[1:], *ours.ma[1:]]
        assert found == pytest.approx(theirs.params, abs=0.005)


@pytest.mark.parametrize(
    ("model", "transform", "order"),
    [
        (Arima(order=(2, 0, 1)), "level", (2, 0, 1)),
        (Arima(order=(1, 1, 1)), "level", (1, 1, 1)),
        (Arima(order=(1, 1, 0)), "diff", (1, 2, 0)),
        (RandomWalk(), "diff", (0, 2, 0)),
    ],
)
def test_forecasts_past_gaps_match_a_kalman_filter(model, transform, order, rng):
    """On changes, the filter sees the levels, so it too knows the sums. The last is missing."""
    levels = lfilter([1, 0.4], [1, -1.1, 0.3], rng.normal(size=150))
    for _ in range(order[1]):
        levels = levels.cumsum()
    levels[[20, 50, 51, 52, 146, 148]] = np.nan
    ours = model.fit(published_window(levels, transform), 1, rng)
    is_diff = transform == "diff"
    theirs = ARIMA(levels[4 - is_diff :], order=order).fit().get_forecast(1)
    mean = theirs.predicted_mean[0] - is_diff * levels[-1]
    assert ours.location[0, 0, 0, 0] == pytest.approx(mean, abs=0.01)
    assert ours.scale[0, 0, 0, 0] == pytest.approx(theirs.se_mean[0], rel=0.005)
    assert ours.value.std() == pytest.approx(theirs.se_mean[0], rel=0.06)


def test_averages_count_a_known_sum_and_pass_over_a_missing_value(rng):
    levels = rng.normal(1, 1, 40).cumsum()
    levels[[20, -3]] = np.nan
    changes, as_levels = published_window(levels, "diff"), published_window(levels)
    for model, window, expected in [
        (Mean(), changes, (levels[-1] - levels[3]) / 36),
        (Mean(), as_levels, np.nanmean(levels[4:])),
        (MovingAverage(), changes, (levels[-1] - levels[-5]) / 4),
        (MovingAverage(), as_levels, np.nanmean(levels[-4:])),
        (MovingAverage(periods=2), changes, levels[-1] - levels[-2]),
        (RandomWalk(drift=True), as_levels, levels[-1] + (levels[-1] - levels[4]) / 35),
    ]:
        assert model.fit(window, 2, rng).location[0, 0, 0, 0] == pytest.approx(expected)
    sd = Mean().fit(as_levels, 1, rng).scale[0, 0, 0, 0]
    assert sd == pytest.approx(np.nanstd(levels[4:], ddof=1))


@pytest.mark.parametrize(
    ("kind", "remedy"), [("arima", "at most 200"), ("markov_switching", "lower `order`")]
)
def test_too_many_gaps_are_refused(kind, remedy, rng):
    y = np.where(np.arange(601) % 3, np.nan, rng.normal(size=601))
    with pytest.raises(InputError, match=remedy):
        parse_model(kind).fit(window_of(y), 1, rng)
