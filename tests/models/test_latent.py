"""Gaps and shadow values in the univariate samplers, `ar_sv` and `ucsv`."""

import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX
from support import AGREES, DISAGREES, largest_z, published_window, standard_error, window_of

from rollcast.data.panel import read_panel
from rollcast.models.ar_sv import ArSv
from rollcast.models.ar_sv.sampler import FIRST_LAG, ArSampler
from rollcast.models.latent import draw_latent, new_latent
from rollcast.models.ucsv import Ucsv
from rollcast.models.ucsv.sampler import FIRST_TREND_SD, LEVEL_SD, UcsvSampler

SLOPES, ONE_SWEEP = np.array([1.1, -0.3]), np.ones(1, int)


def drawn_series(window, rng, sweeps=4000):
    """At fixed parameters: an AR(2) with unit shocks."""
    latent, visited = new_latent(window, 0.0, 1.0), []
    errors = lfilter([1, *-SLOPES], [1], latent.series)
    for _ in range(sweeps):
        draw_latent(latent, SLOPES, errors, np.ones(errors.size), rng)
        visited.append(latent.series.copy())
    return np.array(visited)


@pytest.mark.parametrize("d", [0, 1], ids=["level", "diff"])
def test_drawn_gaps_match_a_kalman_smoother(d, rng):
    levels = lfilter([1], [1, *-SLOPES], rng.normal(size=44))
    levels = levels.cumsum() if d else levels
    missing = [10, *range(15, 27), 30, 32, 42]
    levels[missing] = np.nan
    drawn = drawn_series(published_window(levels, "diff" if d else "level"), rng)
    drawn = levels[3] + drawn.cumsum(axis=1) if d else drawn
    smoother = SARIMAX(levels, order=(2, d, 0)).smooth([*SLOPES, 1.0])
    smoothed = smoother.get_prediction(information_set="smoothed")
    is_known = np.isfinite(levels[4:])
    assert np.allclose(drawn[:, is_known], levels[4:][is_known])  # so known sums were kept
    drawn, mean, sd = (
        drawn[:, ~is_known],
        smoothed.predicted_mean[missing],
        smoothed.se_mean[missing],
    )
    assert np.max(np.abs(drawn.mean(axis=0) - mean) / standard_error(drawn)) < AGREES
    assert drawn.std(axis=0) == pytest.approx(sd, rel=0.08)


def test_shadow_values_match_rejection_sampling(rng):
    known = [3, 3, 3, 3, 2.0, 1.5, 0.5]
    drawn = drawn_series(published_window([*known, *[0] * 8], floor=0), rng, 8000)[:, 3:]
    paths = np.column_stack([np.tile(known[-2:], (100_000, 1)), rng.normal(size=(100_000, 8))])
    for t in range(2, 10):
        paths[:, t] += paths[:, [t - 1, t - 2]] @ SLOPES
    assert largest_z(drawn, paths[(paths[:, 2:] <= 0).all(axis=1), 2:]) < AGREES


def geweke_window(periods, rng):
    """Changes, with two that have a known sum. Which of the last four are censored is set later."""
    levels = np.append(10 + rng.random(periods), np.zeros(4))
    levels[[4, 8]] = np.nan
    return published_window(levels, "diff", floor=0)


def censor(latent, floor=-0.3):
    """The last four cells are seen only if above a limit."""
    last = latent.series[-4:]
    latent.lower[-4:] = np.where(last < floor, -np.inf, last)
    latent.upper[-4:] = np.maximum(last, floor)


def test_ar_sv_keeps_the_joint_distribution_with_gaps_and_shadow_values(rng):
    draws, model = 20_000, ArSv(lags=1, drift=0.0001, coefficient_sd=0.4, tails="normal")
    sampler = ArSampler(model, geweke_window(10, rng))
    volatility = sampler.state.volatility
    prior = volatility.prior._replace(level_sd=0.3, shock_scale=0.01)
    sampler.state = state = sampler.state._replace(volatility=volatility._replace(prior=prior))
    state.floors.variance[:], state.presample[:], visited = 0, 0, []
    series, regression = state.latent.series, state.regression
    for _ in range(draws):
        intercept, _, slope = regression.coefficients[0]
        shocks = rng.normal(intercept, state.precision**-0.5)
        series[:] = lfilter([1], [1, -slope], [rng.normal(), *shocks])
        regression.gram.panels[0, : state.y.size, FIRST_LAG] = series[:-1]
        regression.fit[0] = intercept + slope * series[:-1]
        censor(state.latent)
        sampler.sample(np.array([2]), rng)
        visited.append([*regression.coefficients[0, [0, 2]], *series[[0, 4, 5, -3, -1]]])
    intercept, slope, h = rng.normal(0, [[1], [0.4], [0.3]], (3, draws))
    paths = [rng.normal(size=draws)]
    for _ in range(9):
        paths.append(rng.normal(intercept + slope * paths[-1], np.exp(h / 2)))
    prior = np.column_stack([intercept, slope, *(paths[t] for t in (0, 4, 5, -3, -1))])
    assert largest_z(visited, prior) < AGREES


def ucsv_joint_z(rng, planted_volatility_sd=1.0, draws=30_000):
    sampler = UcsvSampler(Ucsv(volatility_sd=planted_volatility_sd), geweke_window(12, rng))
    state, visited = sampler.state, []
    state.steps.floors.variance[:] = 0
    for _ in range(draws):
        state.latent.series[:] = rng.normal(0, state.steps.precision**-0.5).cumsum()
        state.latent.series[:] += rng.normal(0, state.noise.precision**-0.5)
        censor(state.latent)
        sampler.sample(ONE_SWEEP, rng)
        row = [state.trend[0], *np.diff(state.latent.series)[[4, -1]]]
        for part in (state.noise.volatility, state.steps.volatility):
            row += [part.log_variance[0, -1], part.shock_sd[0]]
        visited.append([*row, state.noise.volatility.tails.outlier_chance[0]])
    level, sd = rng.normal(0, LEVEL_SD, (2, draws, 1)), np.abs(rng.normal(0, 0.5, (2, draws, 1)))
    walks = rng.normal(size=(2, draws, 12))
    walks[1, :, 0] = 0  # the first period has no step
    h, chance = level + sd * walks.cumsum(axis=2), rng.beta(2.5, 37.5, (draws, 1))
    sizes = np.where(rng.random((draws, 12)) < chance, rng.integers(2, 21, (draws, 12)), 1)
    noise, steps = rng.normal(0, np.exp(h / 2))
    changes = np.diff(noise * sizes) + steps[:, 1:]
    prior = [rng.normal(0, FIRST_TREND_SD, draws), changes[:, 4], changes[:, -1]]
    prior += [h[0, :, -1], sd[0], h[1, :, -1], sd[1], chance]
    visited, prior = np.array(visited), np.column_stack(prior)
    visited[:, 1:3], prior[:, 1:3] = (np.log(np.abs(x[:, 1:3])) for x in (visited, prior))
    return largest_z(visited, prior)


def test_ucsv_keeps_the_joint_distribution_with_gaps_and_shadow_values(rng):
    assert ucsv_joint_z(rng) < AGREES
    assert ucsv_joint_z(rng, planted_volatility_sd=1.3, draws=8000) > DISAGREES


def test_ucsv_forecasts_a_local_level_as_a_kalman_filter_does_and_ignores_a_spike(rng):
    y = rng.normal(0, 0.5, 600).cumsum() + rng.normal(size=600)
    y[[100, -4, -2]] = np.nan
    theta = (np.sqrt(0.25**2 + 1) - 2.25) / 2  # of the same model as an ARIMA(0, 1, 1)
    exact = SARIMAX(y, order=(0, 1, 1)).filter([theta, -1 / theta]).get_forecast(8)
    y[-4] = y[-5] + 15
    forecast = Ucsv(volatility_sd=0.05).fit(window_of(y), 8, rng)
    low, median, high = np.quantile(forecast.value[:, :, 0], [0.16, 0.5, 0.84], axis=(0, 1))
    assert median == pytest.approx(exact.predicted_mean, abs=0.2) and not forecast.warnings
    assert (high - low) / 2 == pytest.approx(exact.se_mean, rel=0.15)
    assert ((forecast.value - forecast.location) / forecast.scale).std() == pytest.approx(1, 0.05)


@pytest.mark.parametrize("model", [ArSv(), Ucsv()], ids=lambda model: model.type)
def test_the_funds_rate_stays_at_its_floor_for_a_while_and_then_may_leave(model, real_data, rng):
    rate = read_panel(real_data / "fred-qd/2026-02-QD.csv").values["FEDFUNDS"][:"2012Q4"]
    forecast = model.fit(published_window(rate.to_numpy(), floor=0.25), 12, rng)
    at_floor = np.mean(forecast.value[:, :, 0] == 0.25, axis=(0, 1))
    assert forecast.value.min() == 0.25 and not forecast.warnings
    assert at_floor[0] > 0.9 and 0.3 < at_floor[-1] < 0.9
