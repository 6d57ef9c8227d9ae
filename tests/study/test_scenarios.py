"""Scenarios on a fitted model, and in a study."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import made_up_data, rollcast, window_of, write_study

import rollcast as api
from rollcast.errors import InputError
from rollcast.models.information import Information
from rollcast.planning.planner import plan_study

SLOPES, SHOCKS = np.array([[0.5, -0.4], [0.3, 0.8]]), np.array([[1, 0.5], [0, 0.6]])
SCENARIOS = {
    "path": {"other": {"2014Q4": 1, "2015Q1": 130, "2015Q2": 128}},
    "fast": {"yearly": {"2015Q4": 6}, "cpi": {"2015Q2": {"above": 0, "below": 1}}},
    "under": {"other": {"2015Q1": 50}},
}


def linear_data(periods, rng):
    y = np.zeros((periods, 2))
    for t in range(1, periods):
        y[t] = SLOPES @ y[t - 1] + rng.normal(size=2) @ SHOCKS
    return window_of(y).data


@pytest.fixture(scope="module")
def fitted():
    data = linear_data(150, np.random.default_rng(0))
    return api.fit(data, "bvar_conjugate", lags=1, horizons=3, draws=8000)


def test_a_difference_and_its_band_follow_the_gaussian_formula(fitted, rng):
    """At many independent draws of the parameters."""
    mean, covariance, squares, dof, centre, unit = (
        fitted.forecast.posterior[name][0]
        for name in ("mean", "covariance", "squares", "dof", "centre", "unit")
    )
    sigma = stats.invwishart(dof, squares).rvs(20_000, rng)
    noise = rng.normal(size=(20_000, 3, 2)) @ np.linalg.cholesky(sigma).mT
    slopes = mean + np.linalg.cholesky(covariance) @ noise
    first = np.append((fitted.window.data.iloc[-1] - centre) / unit, 1) @ slopes
    second = np.vecdot(first, slopes[:, :2, 1]) + slopes[:, 2, 1]
    shared = (sigma @ slopes[:, :2, 1:])[..., 0]  # of the first period with b in the second
    variance = np.vecdot(shared, slopes[:, :2, 1]) + sigma[:, 1, 1]
    wanted = unit[0] * shared[:, 0] / variance * ((3 - centre[1]) / unit[1] - second)

    weights = stats.norm(second, np.sqrt(variance)).pdf((3 - centre[1]) / unit[1])
    plain = unit[0] * first[:, 0]
    difference = np.average(plain + wanted, weights=weights) - plain.mean()
    spread = np.quantile(wanted, [0.05, 0.95], weights=weights, method="inverted_cdf")

    rows = fitted.scenario({"b": {fitted.periods[1]: 3}}).summary()
    found = rows.loc["a"].iloc[0]
    assert found["difference"] == pytest.approx(difference, abs=0.01)
    band = found[["difference_q05", "difference_q95"]].tolist()
    assert band == pytest.approx(
        difference + spread - np.average(wanted, weights=weights), abs=0.02
    )
    assert rows["mean"].tolist() == pytest.approx(fitted.summary()["mean"] + rows["difference"])
    assert rows.loc["b"].iloc[1][["mean", "q05", "q95", "sd"]].tolist() == [3, 3, 3, 0]


def test_the_tail_probability_is_the_plain_forecasts(fitted):
    period, paths = str(fitted.periods[1]), fitted.forecast.value[0, :, 1, 1]
    high = np.quantile(paths, 0.9)
    as_range, as_value = (fitted.scenario({"b": {period: x}}) for x in ({"above": high}, high))
    assert as_range.tail_probability == pytest.approx(0.1, abs=0.015)
    assert as_value.tail_probability == pytest.approx(0.2, abs=0.025)
    assert as_range.draws.query("variable == 'b' and horizon == 2")["value"].min() >= high - 1e-6


@pytest.mark.parametrize(
    ("assumed", "cause"),
    [
        ({"b": {"1737Q4": 400}}, "over 20 standard deviations"),
        ({"b": {"1737Q2": 0}}, "already published"),
        ({"b": {"1739Q1": 0}}, "past the last horizon"),
        ({"c": {"1737Q4": 0}}, "c is not among"),
        ({"b": {"1737Q4": {"above": 2, "below": 1}}}, "above should be less than below"),
        ({"b": {"1737Q4": float("nan")}}, "finite"),
        ({"b": {"1737": 0}}, "not a period"),
        ({}, "0 conditions"),
    ],
)
def test_a_bad_scenario_is_refused_with_its_cause(fitted, assumed, cause):
    with pytest.raises(InputError, match=cause):
        fitted.scenario(assumed)


def test_a_tree_vars_scenario_matches_rejection_sampling(rng):
    y = np.zeros((300, 2))
    for t in range(1, 300):  # b follows a, but only when a is positive
        y[t] = [0.5 * y[t - 1, 0], 2 * max(y[t - 1, 0], 0)] + rng.normal(size=2) * [1, 0.5]
    settings = {"lags": 1, "trees": 30, "warmup": 200, "draws": 50, "thin": 4, "horizons": 3}
    trees = api.fit(window_of(y).data, "tree_var", **settings)
    trees = replace(trees, model=trees.model.model_copy(update={"draws": 1500}))
    many = trees.model.model_copy(update={"draws": 50_000})
    plain = many.forecast(trees.forecast.posterior, Information(trees.window, 3), rng).value
    plain = plain.reshape(-1, 2, 3)
    limit = np.quantile(plain[:, 1, 2], 0.93)
    kept = plain[plain[:, 1, 2] > limit]

    found = trees.scenario({"b": {trees.periods[2]: {"above": limit}}})
    ours = found.found.forecast.value[0]
    for series, horizon in np.ndindex(2, 3):
        assert stats.ks_2samp(ours[:, series, horizon], kept[:, series, horizon]).statistic < 0.05
    moved = (kept.mean(axis=0) - plain.mean(axis=0)).ravel()
    assert found.summary()["difference"].tolist() == pytest.approx(moved, abs=0.1)
    assert moved[0] > 0.4  # two periods before the condition


def test_a_scenario_weighs_the_draws_as_rejection_sampling_does_on_an_edge(rng):
    """With so short a sample, the parameters are much of what a range tells of."""
    data = linear_data(16, rng)
    data.iloc[-1] = [np.nan, 0.5]
    short = api.fit(data, "bvar_conjugate", lags=1, horizons=4, draws=40_000, tightness=1)
    plain = short.forecast.value[0]
    limit = np.quantile(plain[:, 1, 3], 0.9)
    moved = plain[plain[:, 1, 3] > limit].mean(axis=0) - plain.mean(axis=0)
    found = short.scenario({"b": {short.periods[3]: {"above": limit}}})
    gaps = found.summary()["difference"].to_numpy().reshape(2, 4) - moved
    assert np.all(np.abs(gaps) <= 0.07 * plain.std(axis=0) + 1e-9) and not found.note


def test_a_scenario_that_few_draws_expect_still_rests_on_enough(fitted):
    found = fitted.scenario({name: dict.fromkeys(fitted.periods, 9) for name in "ab"})
    assert "flattened" in found.note
    assert found.effective_paths == 400 and found.tail_probability == 0


def scenario_study(folder, scenarios):
    table = made_up_data()
    series = {"gdp": "growth", "cpi": "growth", "other": {"transform": "level", "floor": 60}}
    return write_study(
        folder,
        table.assign(other=130 * table["other"] / table["other"].iloc[-1]),
        data={"path": "data.csv", "series": series},
        origins={"first": "2014Q3"},
        horizons=4,
        quantities={"yearly": {"series": "gdp", "transform": "yoy_percent"}},
        models={
            "mean": "mean",
            "var": {"type": "bvar_conjugate", "lags": 1},
            "small": {"type": "bvar_conjugate", "lags": 1, "series": ["gdp", "cpi"]},
        },
        scenarios=scenarios,
    )


def test_a_study_gives_scenarios_that_are_edited_traced_and_verified(tmp_path, cli):
    rollcast("run", scenario_study(tmp_path, SCENARIOS), "--cores", 1, cwd=tmp_path)
    run = api.load("s", results := tmp_path / "results")
    checks = run.table("scenario_checks").set_index(["scenario", "model"])
    assert checks["status"].unstack().to_dict("list") == {
        "mean": ["not supported"] * 3,
        "small": ["made", "not supported", "not supported"],
        "var": ["made", "made", "refused"],
    }
    assert "other in 2014Q4, which is out" in checks["reason"]["path", "var"]
    assert checks["reason"]["under", "var"] == "other in 2015Q1 is below its floor of 60."
    table = run.table("scenarios")
    assert set(run.table("current")) < set(table)
    rows = table.set_index(["scenario", "model", "variable", "target"])
    assert len(rows.index.droplevel(["variable", "target"]).unique()) == 3
    assert rows["q05"]["path", "var", "other", "2015Q2"] == 128
    assert rows["q95"]["fast", "small", "yearly", "2015Q4"] == pytest.approx(6)
    growth = run.scenario_draws("var", "fast").query("variable == 'gdp'").groupby("draw")["value"]
    assert growth.sum().to_numpy() == pytest.approx(100 * np.log(1.06), rel=1e-5)
    assert growth.first().std() > 0.5

    files = {path: path.stat().st_mtime_ns for path in results.glob("s/[dps]*/*/*")}
    edited = scenario_study(tmp_path, SCENARIOS | {"path": {"other": {"2015Q1": 131}}})
    assert "0 fits to run" in rollcast("run", edited, "--cores", 1, cwd=tmp_path)
    assert all(path.stat().st_mtime_ns == time for path, time in files.items())
    again = api.load("s", results).table("scenarios").set_index(rows.index.names)
    assert again["mean"]["path", "var", "other", "2015Q1"] == 131
    pd.testing.assert_frame_equal(again.loc["fast"], rows.loc["fast"])

    traced = cli("trace", "s/scenarios.csv", "--row", 2, "--results", results, "--json")
    traced = json.loads(traced)
    assert [fit["origin"] for fit in traced["fits"]] == ["2014Q4"]
    assert traced["scenarios"][0]["assumed"] == ["other in 2015Q1: 131"]
    assert "intact" in cli("verify", results, "--refit", 2)
    (results / "s" / traced["scenarios"][0]["file"]).write_text("")
    assert "has changed" in cli("verify", results, code=1)


@pytest.mark.parametrize(
    ("scenario", "cause"),
    [
        ({"gpd": {"2015Q1": 1}}, "scenarios.x: gpd is not among .* Did you mean gdp"),
        ({"gdp": {"2015Q4": 1}, "yearly": {"2015Q4": 1}}, "two conditions in 2015Q4"),
        ({"gdp": {"2015Q1": {"over": 1}}}, "unknown key"),
    ],
)
def test_a_mistake_in_a_scenario_stops_the_plan(scenario, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        plan_study(scenario_study(tmp_path, {"x": scenario}), tmp_path)
