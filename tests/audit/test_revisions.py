"""A revision with one cause is put down to that cause alone, and the parts add up."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, window_of, write_study

import rollcast
from rollcast.audit.runs import Run
from rollcast.fingerprint import file_digest

SLOPES = np.array([[0.6, 0.3, 0], [0, 0.7, 0.2], [0.1, 0, 0.5]])
MODELS = {
    "mean": "mean",
    "walk": "random_walk",
    "var": {"type": "bvar_conjugate", "lags": 1},
    "own": {"type": "python", "function": "own.py:forecast"},
}
OWN = """
def forecast(window, horizons, draws, rng):
    return window.y[-4:].mean() + rng.normal(size=(draws, horizons))
"""


@pytest.fixture(scope="module")
def data():
    """So long that one more period hardly moves the parameters."""
    y, shocks = np.zeros((1500, 3)), np.random.default_rng(0).normal(size=(1500, 4))
    for t in range(1, len(y)):
        y[t] = SLOPES @ y[t - 1] + shocks[t, :3] + 0.7 * shocks[t, 3]
    return window_of(y).data


def fit(data, **changes):
    return rollcast.fit(data, "bvar_conjugate", **{"lags": 1, "outliers": False} | changes)


@pytest.fixture(scope="module")
def old(data):
    return fit(data)


def parts(old, new):
    """By variable and target, with a column for each cause and series."""
    rows = rollcast.explain(old, new)
    whole = rows.groupby(["variable", "target"])
    moved = whole["new"].first() - whole["old"].first()
    assert whole["change"].sum().to_numpy() == pytest.approx(moved, abs=1e-9)
    assert whole["old"].first().to_numpy() == pytest.approx(old.summary()["mean"])
    rows["part"] = (rows["cause"] + " " + rows["series"]).str.strip()
    return rows.pivot(index=["variable", "target"], columns="part", values="change").fillna(0)


def all_but(table, *named):
    return table.drop(columns=[*named, "Monte Carlo"]).abs().to_numpy().max(initial=0)


def test_a_revised_value_moves_the_forecast_by_powers_of_the_slopes(data, old):
    revised = data.copy()
    revised.iloc[-1, 1] += 2
    found = parts(old, fit(revised))
    slopes = np.linalg.lstsq(data[:-1].assign(constant=1), data[1:])[0][:3].T
    wanted = [2 * np.linalg.matrix_power(slopes, h)[0, 1] for h in range(1, 5)]
    assert found["revised data b"]["a"].to_numpy() == pytest.approx(wanted, abs=0.02)
    # The revised value is one of those that the parameters are estimated from, so they move too.
    assert all_but(found, "revised data b") < 0.02 and found["Monte Carlo"].abs().max() < 0.03


def test_only_the_series_that_surprises_has_news(data, old):
    expected = old.summary()["mean"].xs(old.periods[0], level="period")
    released = pd.concat([data, (expected + np.array([0, 0, 3])).to_frame(old.periods[0]).T])
    found = parts(old, fit(released))
    wanted = [3 * np.linalg.matrix_power(SLOPES, h)[1, 2] for h in range(4)]
    assert found["news c"]["b"].to_numpy() == pytest.approx(wanted, abs=0.12)
    assert found["news c"]["c"].iloc[0] == pytest.approx(3)
    assert all_but(found, "news c", "re-estimation") < 1e-6 and all_but(found, "news c") < 0.02


def test_a_release_on_the_edge_is_news_of_the_series_that_are_not_out(data, old):
    released = pd.concat([data, pd.DataFrame({"c": 4.0}, old.periods[:1])])
    found = parts(old, fit(released))
    surprise = 4 - old.summary()["mean"]["c"].iloc[0]
    assert found["news c"]["a"].iloc[0] == pytest.approx(0.49 / 1.49 * surprise, rel=0.15)
    assert all_but(found, "news c") == 0


def test_settings_and_the_seed_are_told_apart(data, old):
    tighter = parts(old, fit(data, tightness=0.005))
    assert all_but(tighter, "settings") == 0 and tighter["settings"].abs().max() > 0.1
    for other in (fit(data, seed=2), fit(data, draws=500)):
        assert list(parts(old, other)) == ["Monte Carlo"]
        assert rollcast.explain(old, other)["within_noise"].mean() > 0.9


def test_new_data_and_new_settings_each_get_their_own_part(data, old):
    revised = data.copy()
    revised.iloc[-1, 1] += 2
    new = fit(revised, tightness=0.005)
    both, data_alone = parts(old, new), parts(old, fit(revised))
    assert both["revised data b"].to_numpy() == pytest.approx(data_alone["revised data b"])
    assert both["settings"].to_numpy() == pytest.approx(parts(fit(revised), new)["settings"])


def test_a_revision_that_only_the_parameters_feel_is_re_estimation(data, old):
    revised = data.copy()
    revised.iloc[:700] *= -1
    revised.iloc[:700:2] *= -1
    found = parts(old, fit(revised))
    assert all_but(found, "re-estimation") < 1e-9 and found["re-estimation"].abs().max() > 0.1


def finished(folder, table, **changes):
    study = write_study(
        folder,
        table,
        data={"path": "data.csv", "series": {"gdp": "annualised", "cpi": "growth"}},
        origins={"first": "2014Q1"},
        horizons=6,
        models=MODELS,
        quantities={"yearly": {"series": "gdp", "transform": "yoy_percent"}},
        pools={"pool": {"models": ["mean", "walk", "var"]}},
        **changes,
    )
    (folder / "own.py").write_text(OWN)
    backtest = Backtest(study)
    backtest.report()
    return Run(backtest.site.study / backtest.plan.run_path)


def test_diff_explains_a_round_for_every_model_and_can_be_audited(tmp_path, cli):
    table = made_up_data()
    earlier = table[:-1].copy()
    earlier.iloc[-1, 0] *= 0.99
    before, after = finished(tmp_path, earlier), finished(tmp_path, table)
    printed = cli("diff", before.folder, after.folder, "--output", out := tmp_path / "out")
    growth = 400 * np.log(table["gdp"]).diff()
    assert printed.index(f"gdp: 2014Q4 {growth.iloc[-1]:.2f}") < printed.index("mean forecasts")

    rows = pd.read_parquet(out / "revisions.parquet")
    whole = rows.groupby(["model", "variable", "target"]).agg(
        {"change": "sum", "old": "first", "new": "first"}
    )
    assert whole["change"].to_numpy() == pytest.approx(whole.eval("new - old"), abs=1e-9)
    assert set(whole.index.unique("model")) == {*MODELS, "pool"}
    for run, side in [(before, "old"), (after, "new")]:
        annual = run.table("annual").astype({"year": str}).rename(columns={"year": "target"})
        shown = pd.concat([run.table("current"), annual]).set_index(whole.index.names)["mean"]
        shared = shown.index.intersection(whole.index)
        assert len(shared) > 80 and whole[side][shared].to_numpy() == pytest.approx(shown[shared])
    assert whole["new"]["pool", "gdp", "2014Q4"] == pytest.approx(growth.iloc[-1])
    change = rows.set_index(["model", "variable", "target", "cause", "series"])[
        "change"
    ].sort_index()
    walk = change["walk", "gdp", "2015Q1"]
    assert walk["revised data", "gdp"] == pytest.approx(-400 * np.log(0.99), abs=1e-4)
    assert walk["news", "gdp"] == pytest.approx(growth.diff().iloc[-1], abs=1e-4)
    members = sum(change[m, "gdp", "2015Q1", "news", "gdp"] for m in ("mean", "walk", "var"))
    assert change["pool", "gdp", "2015Q1", "news", "gdp"] == pytest.approx(members / 3)

    traced = json.loads(cli("trace", out / "revisions.csv", "--row", 2, "--json"))
    assert [traced[side]["fits"][0]["origin"] for side in traced] == ["2014Q3", "2014Q4"]
    assert "follows from its two runs" in cli("verify", out)
    forged = shutil.copytree(out, tmp_path / "forged")
    rows.assign(change=rows["change"] * 1.01).to_parquet(forged / "revisions.parquet")
    assert "has changed" in cli("verify", forged, code=1)
    record = json.loads((forged / "revisions.json").read_text())
    record["files"]["revisions.parquet"] = file_digest(forged / "revisions.parquet")
    (forged / "revisions.json").write_text(json.dumps(record))
    assert "does not follow" in cli("verify", forged, code=1)
    assert "mean forecasts" in cli("diff", after.folder, before.folder)


def test_diff_explains_the_forecast_that_the_report_leads_with(tmp_path, cli):
    """Even if that is the baseline's, as it is here: a mean suits this data better than a walk."""
    folders = []
    for table in (made_up_data()[:-1], made_up_data()):
        run = Backtest(write_study(tmp_path, table, origins={"first": "2008Q1"}, baseline="mean"))
        folders.append(run.report())
    assert run.summary().variables[0].lead.model == "mean"
    assert "mean, before" in cli("diff", *folders)
    assert "walk, before" in cli("diff", *folders, "--model", "walk")
