from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother
from support import AGREES, DISAGREES, largest_z, window_of

from rollcast.data.transforms import transformed
from rollcast.errors import InputError
from rollcast.models.driver import concatenated, stacked
from rollcast.models.dynamic_factor import DynamicFactor
from rollcast.models.information import Information
from rollcast.models.nowcast import Nowcast
from rollcast.models.nowcast.grid import observed_cells
from rollcast.models.nowcast.regressions import BRIDGE_DOF, DRIFT, FIRST_PREDICTOR
from rollcast.models.nowcast.sampler import NowcastSampler
from rollcast.models.nowcast.smoother import draw_unknowns
from rollcast.models.window import Window
from rollcast.sampling.volatility import VolatilityPrior

BRIEF = Nowcast(factors=1)
both_models = pytest.mark.parametrize(
    "model", [BRIEF, DynamicFactor(max_iterations=40)], ids=lambda m: m.type
)


def economy(quarters, rng, noise=0.3):
    """Monthly levels of a, b and c, which share a cycle, and the quarterly change in their sum."""
    cycle = np.zeros(3 * quarters + 3)
    for t in range(1, cycle.size):
        cycle[t] = 0.6 * cycle[t - 1] + rng.normal()
    changes = cycle[:, None] + rng.normal(0, 0.5, (cycle.size, 3))
    months = pd.period_range("1979-10", periods=cycle.size, freq="M")
    levels = pd.DataFrame(changes.cumsum(axis=0), months, list("abc"))
    means = levels.groupby(months.asfreq("Q")).mean()
    gdp = 2 + means.sum(axis=1).diff().iloc[1:] / 3 + rng.normal(0, noise, quarters)
    return levels, gdp.to_frame("gdp")


def expected_gdp(levels, months_short):
    """In that economy's last quarter, if its last months are not out yet."""
    changes = levels.sum(axis=1).diff().to_numpy()[-6:].copy()
    for month in range(6 - months_short, 6):
        changes[month] = 0.57 * changes[month - 1]  # the cycle's 0.6, less the share of noise
    return 2 + changes[1:] @ [1, 2, 3, 2, 1] / 9


def mixed_window(levels, data, targets=("gdp",), edge=None):
    transforms = dict.fromkeys(levels, "diff")
    return Window(
        data,
        targets,
        edge=pd.DataFrame() if edge is None else edge,
        monthly=transformed(levels, transforms).iloc[3:],
        monthly_published=levels,
        transforms=transforms,
    )


def ragged_window(quarters, rng):
    """A late start, a missing level, a missing quarter, and an edge at both frequencies."""
    levels, data = economy(quarters, rng)
    data = data.assign(other=rng.normal(data["gdp"]))
    levels = levels.iloc[:-1].copy()
    levels.iloc[:8, 0] = levels.iloc[-9, 1] = levels.iloc[-4:, 2] = np.nan
    data.iloc[-4, 0] = data.iloc[-2, 0] = np.nan
    return mixed_window(levels, data.iloc[:-2], edge=data.iloc[-2:-1])


def kalman_moments(smoother, observed, summed, months):
    """Each cell's mean and sd from statsmodels, with the cells of nine months as the state.

    `summed` is a column, a month, and the known sum of its cells in that month and the one before.
    """
    terms, (columns, seen), depth = smoother.terms, smoother.values.shape, 9
    lagged, size = np.zeros((columns, depth + 1, columns)), depth * columns
    equation = np.arange(columns).repeat(np.diff(terms.starts))
    np.add.at(lagged, (equation, terms.lag, terms.column), smoother.slopes)
    transition, selection = (
        np.zeros((size, size, months + 1)),
        np.zeros((size, columns, months + 1)),
    )
    transition[columns:, :-columns] = np.eye(size - columns)[..., None]
    intercept = np.zeros((size, months + 1))
    for t in range(months):
        exists = (np.arange(columns) < smoother.monthly) | (t % 3 == 2)
        if t < smoother.presample:
            selection[:columns, :, t] = np.diag(exists)
            continue
        last = t if t < seen else seen - 1 - (seen - 1 - t) % 3  # later months repeat these
        inverse = exists[:, None] * np.linalg.inv(lagged[:, 0])
        transition[:columns, :, t] = -inverse @ lagged[:, 1:].reshape(columns, size)
        selection[:columns, :, t] = inverse / np.sqrt(smoother.precisions[:, last])
        intercept[:columns, t] = inverse @ smoother.intercepts[:, last]
    values = np.full((months + 1, columns + 1), np.nan)  # the first row precedes the window
    values[1 : seen + 1, :columns], values[summed[1] + 1, -1] = observed[:, :seen].T, summed[2]
    design = np.eye(columns + 1, size)
    design[-1] = np.isin(np.arange(size), [summed[0], columns + summed[0]])
    kalman = KalmanSmoother(columns + 1, size, columns)
    kalman.bind(values)
    kalman.design, kalman.transition, kalman.selection = design, transition, selection
    kalman.state_intercept, kalman.state_cov = intercept, np.eye(columns)
    kalman.initialize_known(np.zeros(size), np.zeros((size, size)))
    found = kalman.smooth()
    variance = np.einsum("iit->it", found.smoothed_state_cov)[:columns, 1:]
    return found.smoothed_state[:columns, 1:], np.sqrt(variance.clip(0))


def test_gaps_and_forecasts_match_a_kalman_smoother(rng):
    window = ragged_window(20, rng)
    model = Nowcast(tails="normal", drift=0, chains=1, draws=4000)
    sampler = NowcastSampler(model, window, rng)
    sampler.sample(np.array([30]), rng)
    smoother, layout = sampler.state.smoother, sampler.layout
    variances = rng.uniform(0.2, 1, len(smoother.values))
    smoother.precisions[:, smoother.presample :] = 1 / variances[:, None]
    smoother.precisions[:, 20:50] *= rng.uniform(0.1, 3, (variances.size, 30))
    grids, draws = [], []
    for _ in range(model.draws):
        draw_unknowns(smoother, rng)
        grids.append(smoother.values.copy())
        draws.append(sampler.sample(np.array([0]), rng))
    b, months = layout.names.tolist().index("b"), smoother.values.shape[1]
    levels = window.monthly_published["b"]
    known_sum = (levels.iloc[-8] - levels.iloc[-10] - 2 * layout.centre[b]) / layout.unit[b]
    summed = b, months - 8, known_sum
    mean, sd = kalman_moments(smoother, observed_cells(window, layout), summed, 66)
    assert np.all(np.abs(np.mean(grids, axis=0) - mean[:, :months]) < 0.07 * sd[:, :months] + 1e-6)
    assert np.std(grids, axis=0) == pytest.approx(sd[:, :months], rel=0.05, abs=1e-5)

    posterior = stacked([sampler.constants() | concatenated(draws)])
    posterior["floor"][:], posterior["volatility"][..., 2:4] = 0, 0
    posterior["volatility"][..., 1] = np.log(variances)
    forecast = model.forecast(posterior, Information(window, 4), rng)
    mean, sd = (layout.unit[-1] * x[-1, 56::3] for x in (mean, sd))
    value, location, scale = forecast.value[0, :, 0], forecast.location[0, :, 0], forecast.scale
    assert np.abs((value.mean(axis=0) - layout.centre[-1] - mean) / sd).max() < 0.06
    assert value.std(axis=0) == pytest.approx(sd, rel=0.05)
    mixture = np.sqrt(location.var(axis=0) + np.mean(scale[0, :, 0] ** 2, axis=0))
    assert mixture == pytest.approx(sd, rel=0.05)


def tame_sampler(rng):
    """With priors that keep the series from exploding, and short data from saying too much."""
    model = Nowcast(factors=1, lags=1, tails="normal", drift=0.5, bridge=0.5)
    sampler = NowcastSampler(model, ragged_window(12, rng), rng)
    prior = VolatilityPrior(level_sd=0.3, persistence_a=5.0, shock_scale=0.2)
    for name in ("factors", "indicators", "quarterly"):
        block = getattr(sampler.state, name)
        block.regression.prior_variance[:, FIRST_PREDICTOR:] *= 0.1
        block = block._replace(volatility=block.volatility._replace(prior=prior))
        sampler.state = sampler.state._replace(**{name: block})
    return sampler


def joint_distribution_z(rng, size=6000, wrong_by=1.0):
    """Every cell is drawn afresh from the equations, and then the sampler sees all but the gaps."""
    sampler = tame_sampler(rng)
    state, smoother = sampler.state, sampler.state.smoother
    indicators, quarterly = state.indicators.regression, state.quarterly.regression
    monthly_sds, quarterly_sds = (np.sqrt(one.prior_variance) for one in (indicators, quarterly))
    quarterly_sds[:, FIRST_PREDICTOR : FIRST_PREDICTOR + 3] = state.quarterly.bridge_variance**0.5
    indicators.prior_variance[:] *= wrong_by

    terms, (columns, months) = smoother.terms, smoother.values.shape
    equation = np.arange(columns).repeat(np.diff(terms.starts))
    exists = (np.arange(columns)[:, None] < smoother.monthly) | (np.arange(months) % 3 == 2)
    is_lag = ~np.isin(np.arange(equation.size), terms.starts)[:, None]
    term, month = np.nonzero(exists[equation] & is_lag & (np.arange(months) >= smoother.presample))
    places = equation[term] * months + month, terms.column[term] * months + month - terms.lag[term]
    visited = []
    for _ in range(size):
        sampler.sample(np.array([2]), rng)
        of_gdp = quarterly.coefficients[1] / quarterly_sds[1]
        of_months = (indicators.coefficients / monthly_sds)[[0, 2], DRIFT:]
        visited.append([*of_gdp[FIRST_PREDICTOR:][:3], *of_gdp[[DRIFT, -1, -2]], *of_months.flat])
        system = np.eye(columns * months)
        np.add.at(system, places, smoother.slopes[term])
        shocks = exists * (smoother.intercepts + rng.normal(0, smoother.precisions**-0.5))
        smoother.values[:] = np.linalg.solve(system, shocks.ravel()).reshape(columns, months)
        draw_unknowns(smoother, rng)
    prior = rng.standard_normal((size, len(visited[0])))
    prior[:, :3] = rng.standard_t(BRIDGE_DOF, (size, 3))
    return largest_z(visited, prior)


def test_joint_distribution_with_gaps(rng):
    assert joint_distribution_z(rng) < AGREES


def test_joint_distribution_sees_a_wrong_prior(rng):
    assert joint_distribution_z(rng, size=1500, wrong_by=3.0) > DISAGREES


@both_models
def test_each_month_sharpens_the_nowcast(model, rng):
    levels, data = economy(120, rng)
    sds = []
    for months_short in (3, 2, 0):
        window = mixed_window(levels.iloc[: len(levels) - months_short], data.iloc[:-1])
        forecast = model.fit(window, 3, rng)
        low, median, high = np.quantile(forecast.value[:, :, 0], [0.05, 0.5, 0.95], axis=(0, 1))
        sds.append((high - low) / 3.29)
        assert abs(median[0] - expected_gdp(levels, months_short)) < 0.6 * sds[-1][0]
    first, last = np.transpose(sds)[[0, -1]]
    assert first[0] > 1.5 * first[1] > 3 * first[2] and 0.2 < first[2] < 0.5
    assert last == pytest.approx(data["gdp"].std(), rel=0.3)


@both_models
def test_ragged_data_and_two_targets(model, rng):
    window = replace(ragged_window(30, rng), targets=("other", "gdp"))
    window.monthly["absent"], window.monthly["constant"] = np.nan, 1.0
    forecast = model.fit(window, 3, rng)
    known = window.edge["other"].iloc[0]
    assert forecast.value[:, :, 0, 0] == pytest.approx(known, abs=1e-9)
    assert np.isnan(forecast.scale[:, :, 0, 0]).all() and np.isfinite(forecast.value).all()
    assert np.isnan(forecast.scale).mean() == pytest.approx(1 / 6)


def test_a_target_is_known_once_its_own_months_are(rng):
    levels, _ = economy(60, rng)
    data = levels[["a"]].groupby(levels.index.asfreq("Q")).mean().diff().iloc[1:]
    forecast = BRIEF.fit(mixed_window(levels, data.iloc[:-1], ("a",)), 1, rng)
    band = np.quantile(forecast.value, [0.05, 0.95])
    assert band == pytest.approx(data["a"].iloc[-1], abs=0.05 * data["a"].std())


def test_news_moves_a_kept_posterior_as_it_moves_a_new_fit(rng):
    levels, data = economy(120, rng)
    levels.iloc[-2:] += 2
    old, new = (mixed_window(levels.iloc[:end], data.iloc[:-1]) for end in (-2, -1))
    model = BRIEF.as_current()
    before, after = model.fit(old, 2, rng), model.fit(new, 2, rng)
    updated = [
        model.forecast(before.posterior, Information(new, 2), stream).value[..., 0].mean()
        for stream in rng.spawn(2)
    ]
    move = after.value[..., 0].mean() - before.value[..., 0].mean()
    assert updated[0] - before.value[..., 0].mean() == pytest.approx(move, rel=0.15)
    assert updated[0] == pytest.approx(updated[1], abs=0.01)


def test_an_extreme_month_is_followed_and_then_forgotten(rng):
    levels, data = economy(120, rng)
    levels.iloc[-18:-15] -= 30
    data.iloc[-6:-4, 0] += [-30, 30]
    during = BRIEF.fit(mixed_window(levels.iloc[:-15], data.iloc[:-6]), 1, rng).value
    assert np.median(during) == pytest.approx(data["gdp"].iloc[-6], abs=5)
    after = BRIEF.fit(mixed_window(levels, data.iloc[:-1]), 1, rng).value
    low, high = np.quantile(after, [0.01, 0.99])
    assert low < data["gdp"].iloc[-1] < high < low + 3


@pytest.mark.parametrize(
    "settings", [{"factors": 0}, {"tails": "outliers", "drift": 0}, {"lags": 12}]
)
def test_other_designs_and_the_shortest_window(settings, rng):
    levels, data = economy(17, rng)
    forecast = Nowcast(**settings).fit(mixed_window(levels, data.iloc[:-1]), 1, rng)
    low, high = np.quantile(forecast.value, [0.005, 0.995])
    assert low < data["gdp"].iloc[-1] < high


@both_models
def test_a_study_without_months_is_refused(model, rng):
    with pytest.raises(InputError, match="needs quarterly targets, and a monthly series"):
        model.fit(window_of(rng.normal(size=(40, 2))), 1, rng)
