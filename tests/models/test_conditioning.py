"""Paths under conditions, at fixed parameters, against formulas and rejection sampling."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother
from support import window_of

from rollcast.data.levels import extend_levels, quantity_of
from rollcast.data.transforms import transformed
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.conditions import Condition, on_cell, on_quantity
from rollcast.models.information import Information
from rollcast.models.tree_var import TreeVar
from rollcast.models.window import Bounds, Window

SLOPES = np.array([[0.5, 0.2, -0.3, 0.0], [-0.4, 0.7, 0.1, 0.2]])  # lag 1, then lag 2
LOADINGS, OWN_VARIANCES = np.array([[0.8, -0.5]]), np.array([0.5, 1.5])
CENTRE, UNIT, DRIFT = np.array([3.0, -1.0]), np.array([2.0, 0.5]), np.array([0.3, 0.6])
PAST = np.array([[0.5, -1.0], [1.0, 2.0]])
WINDOW = window_of(CENTRE + UNIT * PAST)
NAN = np.nan


class AsIfNonlinear(BvarSv):
    def slopes(self, posterior):
        return None


ENGINES = pytest.mark.parametrize("kind", [BvarSv, AsIfNonlinear], ids=["gaussian", "particles"])


def known_posterior(draws=50, volatility_sd=0.0, floor=0.0):
    levels = np.log([*OWN_VARIANCES, 1])
    draw = {
        "floor": np.full(2, floor),
        "coefficients": np.column_stack([SLOPES, np.ones(2)]),
        "loadings": LOADINGS,
        "drift": DRIFT,
        "volatility": np.array([[level, level, 0.9, volatility_sd, 4, 0.05] for level in levels]),
    }
    constants = {"columns": np.arange(2), "centre": CENTRE, "unit": UNIT}
    posterior = constants | {name: np.stack([array] * draws) for name, array in draw.items()}
    return {name: array[None] for name, array in posterior.items()}


def with_edge(window, rows):
    periods = pd.period_range(window.data.index[-1] + 1, periods=len(rows))
    return replace(window, edge=pd.DataFrame(rows, periods, window.data.columns))


def smoothed(future):
    """Means and variances by a Kalman smoother, whose state is two lags and the walk."""
    transition = np.zeros((6, 6))
    transition[:2] = np.hstack([SLOPES, np.eye(2)])
    transition[2:4, :2] = transition[4:, 4:] = np.eye(2)
    noise, steps = np.zeros((6, 6)), np.vstack([np.diag(DRIFT), np.zeros((2, 2)), np.diag(DRIFT)])
    noise[:2, :2] = LOADINGS.T @ LOADINGS + np.diag(OWN_VARIANCES)
    noise += steps @ steps.T
    intercept = np.array([1.0, 1, 0, 0, 0, 0])
    smoother = KalmanSmoother(2, 6, design=np.eye(2, 6), transition=transition, state_cov=noise)
    smoother["selection"], smoother["state_intercept"] = np.eye(6), intercept
    smoother.bind(np.ascontiguousarray((future - CENTRE) / UNIT))
    smoother.initialize_known(intercept + transition @ [*PAST[1], *PAST[0], 0, 0], noise)
    result = smoother.smooth()
    variances = np.einsum("iit->it", result.smoothed_state_cov)[:2]
    return (CENTRE + UNIT * result.smoothed_state[:2].T).T, UNIT[:, None] ** 2 * variances


@ENGINES
@pytest.mark.parametrize("edge", [[[NAN, 1.5]], [[NAN, 1.5], [NAN, NAN], [7, NAN]]], ids=len)
def test_an_edge_gives_the_moments_of_a_kalman_smoother(kind, edge, rng):
    model, window = kind(lags=2, tails="normal", draws=10_000), with_edge(WINDOW, edge)
    information = Information(window, 5)
    forecast = model.forecast(known_posterior(), information, rng)
    value, location, scale = forecast.value[0], forecast.location[0], forecast.scale[0]
    means, variances = smoothed(information.future.to_numpy())
    is_free = information.future.isna().to_numpy().T
    assert np.all(np.abs(value.mean(axis=0) - means) <= 0.04 * np.sqrt(variances.clip(1e-20)))
    assert value.var(axis=0) == pytest.approx(variances, rel=0.06, abs=1e-9)
    mixed = location.var(axis=0) + np.mean(scale**2, axis=0)
    assert mixed[is_free] == pytest.approx(variances[is_free], rel=0.06)
    assert np.isnan(scale[:, ~is_free]).all()
    if kind is BvarSv:  # its laws are exact, not only to within Monte Carlo error
        assert location[:, 0, 0] == pytest.approx(means[0, 0])
        assert scale[:, 0, 0] ** 2 == pytest.approx(variances[0, 0])


@ENGINES
@pytest.mark.parametrize("tails", ["normal", "student", "outliers"])
def test_ranges_match_rejection_sampling_and_inform_the_volatility(kind, tails, rng):
    posterior = known_posterior(volatility_sd=0.6, floor=0.2)
    plain = kind(lags=2, tails=tails, draws=300_000).forecast(
        posterior, Information(WINDOW, 3), rng
    )
    paths = plain.value[0]
    total, last = paths[:, 1, :2].sum(axis=1), paths[:, 0, 1]
    low, high = np.quantile(total, 0.92), np.median(last)
    is_kept = (total > low) & (last < high)
    assumed = (Condition("b", (1.0, 1.0), low, np.inf), on_cell("a", 1, -np.inf, high))
    model = kind(lags=2, tails=tails, draws=8000)
    ours = model.forecast(posterior, Information(WINDOW, 3, assumed), rng)

    assert ours.value[0, :, 1, :2].sum(axis=1).min() >= low - 1e-9
    for series, horizon in np.ndindex(2, 3):
        both = ours.value[0, :, series, horizon], paths[is_kept, series, horizon]
        assert stats.ks_2samp(*both).statistic < 0.035
    before, wanted, found = (
        np.log(scale[:, 1, 2]).mean()
        for scale in (plain.scale[0], plain.scale[0, is_kept], ours.scale[0])
    )
    assert found == pytest.approx(wanted, abs=0.025)
    assert tails == "outliers" or wanted > before + 0.05


@ENGINES
def test_a_value_at_its_floor_says_only_that_its_shadow_is_no_higher(kind, rng):
    model, posterior = kind(lags=2, tails="normal", draws=8000), known_posterior()
    window = replace(with_edge(WINDOW, [[NAN, -0.5]]), bounds={"b": Bounds(floor=-0.5)})
    ours = model.forecast(posterior, Information(window, 2), rng).value[0]
    plain = kind(lags=2, tails="normal", draws=60_000).forecast(
        posterior, Information(WINDOW, 2), rng
    )
    kept = plain.value[0, plain.value[0, :, 1, 0] <= -0.5]
    assert np.all(ours[:, 1, 0] == -0.5)
    assert stats.ks_2samp(ours[:, 1, 1], kept[:, 1, 1]).statistic < 0.03


def test_cells_that_the_posterior_drew_take_the_place_of_the_windows(rng):
    model, data = BvarSv(lags=2, draws=100), WINDOW.data.copy()
    data.iloc[0, 1] = NAN
    drawn = {"recent": np.full((1, 50, 2, 2), PAST[0, 1]), "is_drawn": data.isna().to_numpy()[None]}
    whole, gapped = (
        model.forecast(known_posterior() | more, Information(window, 2), np.random.default_rng(0))
        for more, window in [({}, WINDOW), (drawn, window_of(data))]
    )
    assert gapped.value == pytest.approx(whole.value)


@pytest.mark.parametrize(
    ("modelled", "quantity", "wanted"),
    [
        ("annualised", "yoy", 2.5),
        ("annualised", "yoy_percent", 2.5),
        ("annualised", "annualised_compound", 4.38),
        ("growth_diff", "level", 130),
        ("growth", "cumulative", 4),
        ("diff", "level", 130),
        ("level", "growth", 1),
        ("log", "yoy", 3),
    ],
)
def test_a_condition_on_a_quantity_is_met_by_any_path_with_its_sum(modelled, quantity, wanted, rng):
    published = window_of(100 * np.exp(rng.normal(0.005, 0.01, 30).cumsum())).data
    data = transformed(published, {"a": modelled}).dropna()
    window = Window(data, ("a",), published=published, transforms={"a": modelled})
    condition = on_quantity(window, "a", 5, quantity, wanted, wanted)
    paths = rng.choice(data["a"], (6, 10))
    paths[-1] += condition.low - np.array(condition.weights) @ paths
    levels = extend_levels(published["a"].to_numpy(), paths, modelled, 4)
    assert quantity_of(levels, 6, quantity, modelled, 4)[-1] == pytest.approx(wanted)


def test_a_level_after_a_missing_one_fixes_the_sum_of_two_growth_rates(rng):
    published = window_of(100 * np.exp(rng.normal(0.005, 0.01, (60, 2)).cumsum(axis=0))).data
    published.iloc[-2, 0] = NAN
    data = transformed(published, transforms := {"a": "growth", "b": "growth"})[1:]
    window = Window(data[:-2], ("a",), data[-2:], published=published, transforms=transforms)
    paths = BvarConjugate().fit(window, 3, rng).value[0, :, 0]
    total = 100 * np.log(published["a"].iloc[-1] / published["a"].iloc[-3])
    assert paths[:, :2].sum(axis=1) == pytest.approx(total) and paths[:, 0].std() > 0.3


@pytest.mark.parametrize(
    "model",
    [BvarConjugate(lags=1), BvarSv(lags=1, draws=200), TreeVar(lags=1, trees=20, draws=200)],
    ids=lambda model: model.type,
)
def test_a_fit_uses_its_edge_even_in_a_collapse(model, rng):
    shocks = rng.normal(size=(150, 1)) + 0.4 * rng.normal(size=(150, 4))
    window = window_of(
        np.column_stack([lfilter([1], [1, -0.5], shocks, axis=0), np.ones(150)]), "a"
    )
    plain = model.fit(window, 3, rng).value[:, :, 0]
    mild, wild = (
        model.fit(with_edge(window, [[NAN, *[size] * 3, 1], [NAN, size / 2, NAN, NAN, 1]]), 3, rng)
        for size in (-2, -25)
    )
    assert mild.value[..., 0, 0].mean() == pytest.approx(-2, abs=0.7)
    assert mild.value[..., 0, 0].std() < 0.7 * plain[..., 0].std()
    assert wild.value[..., 0, 0].mean() == pytest.approx(-25, rel=0.25)
    assert np.median(wild.scale[..., 0, 2]) >= np.median(mild.scale[..., 0, 2])
