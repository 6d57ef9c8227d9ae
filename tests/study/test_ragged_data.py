"""Gaps, ragged edges, delays and months, through planning, fitting and scoring."""

import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

import rollcast
from rollcast.errors import InputError
from rollcast.models.naive import Mean
from rollcast.planning.changes import Changes
from rollcast.planning.keys import Tasks
from rollcast.planning.planner import plan_study

GDP = made_up_data()[["gdp"]]
MONTHS = pd.period_range("2000-01", "2014-12", freq="M", name="period")
JOBS = made_up_data(180, seed=1)[["other"]].set_axis(MONTHS).rename(columns={"other": "jobs"})
VAR = {"type": "bvar_conjugate", "lags": 1, "draws": 200}
GROWTH = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "growth"}}


@pytest.fixture
def months_model(monkeypatch):
    """A model that is handed the indicators, so that a test can look at its windows."""
    monkeypatch.setattr(Mean, "takes_months", True)
    monkeypatch.setattr(Mean, "is_multivariate", True)
    return {"models": {"now": "mean"}, "targets": "gdp"}


def windows(study):
    planned = plan_study(study, study.parent)
    tasks = Tasks(planned.plan, planned.vintages)
    return {(fit.origin, fit.as_of): tasks.of(fit).window() for fit in planned.plan.fits}


def mixed(folder, gdp=GDP, jobs=JOBS, **changes):
    folder.mkdir(exist_ok=True)
    jobs.to_csv(folder / "jobs.csv")
    series = {"gdp": "growth", "jobs": {"transform": "growth", "delay": 1}}
    data = {"path": ["data.csv", "jobs.csv"], "series": series}
    origins = {"first": "2013Q1", "as_of": [1, 2, 3, 4]}
    return write_study(folder, gdp, **{"data": data, "origins": origins} | changes)


def monthly_vintages(folder, last="2014-12", spoil_after="9999", **changes):
    """Jobs come a month late, and GDP two months after its quarter. Each vintage revises both."""
    (folder / "jobs").mkdir(parents=True, exist_ok=True)
    columns = {}
    for month in pd.period_range("2013-01", last, freq="M"):
        rng, size = np.random.default_rng(month.ordinal), 0.1 if str(month) > spoil_after else 1e-3
        jobs, gdp = JOBS[: month - 1], GDP["gdp"][: (month - 1).asfreq("Q") - 1]
        (jobs * np.exp(rng.normal(0, size, jobs.shape))).to_csv(folder / f"jobs/{month}.csv")
        columns[f"gdp{month.year}M{month.month}"] = gdp * np.exp(rng.normal(0, size, gdp.size))
    data = {"vintages": ["data.csv", "jobs"], "series": {"gdp": "growth", "jobs": "growth"}}
    settings = {"data": data, "origins": {"first": "2013Q1", "as_of": [1, 2, 3, 4]}}
    settings |= {"targets": "gdp", "models": {"mean": "mean", "var": VAR}}
    return write_study(folder, pd.DataFrame(columns), **settings | changes)


def test_a_value_that_is_out_is_kept_and_not_scored(tmp_path):
    table = made_up_data()
    table.loc["2014Q4", "gdp"] = np.nan
    quantities = {"prices": {"series": "cpi", "transform": "level"}}
    models = {"walk": "random_walk", "var": VAR}
    run = Backtest(write_study(tmp_path, table, data=GROWTH, models=models, quantities=quantities))
    tables = run.tables()
    known = tables["current"].query("known")
    assert set(known["target"]) == {"2014Q4"} and len(known) == 4
    growth = 100 * np.log(table["cpi"]).diff()["2014Q4"]
    for column in ("mean", "q05", "q95"):
        assert known[column].tolist() == pytest.approx([growth, table["cpi"]["2014Q4"]] * 2)
    assert set(tables["scores"].query("horizon == 1")["n"]) == {2}
    walk = tables["current"].query("model == 'walk' and variable == 'cpi' and horizon == 2")
    assert walk["mean"].item() == pytest.approx(growth, abs=0.1)
    assert "gdp to 2014Q3; cpi to 2014Q4" in run.plan.notes[0]


def test_a_backtest_on_revised_data_waits_for_each_delay(tmp_path):
    series = {"gdp": {"transform": "growth", "delay": 1}, "cpi": "growth"}
    found = windows(write_study(tmp_path, data=GROWTH | {"series": series}, models={"var": VAR}))
    window = found["2014Q2", 0]
    assert str(window.data.index[-1]) == "2014Q1" and str(window.published.index[-1]) == "2014Q2"
    assert window.edge.notna().to_numpy().tolist() == [[False, True]]
    assert window.published["gdp"].isna().iloc[-1]


def test_each_month_sees_one_more_of_an_indicator(tmp_path, months_model):
    found = windows(mixed(tmp_path, GDP[:"2014Q3"], JOBS[:"2014-11"], **months_model))
    ends = {date: str(window.monthly.index[-1]) for date, window in found.items()}
    assert [ends["2013Q4", month] for month in (1, 2, 4)] == ["2013-12", "2014-01", "2014-03"]
    assert list(ends.items())[-1] == (("2014Q3", 3), "2014-11")
    window = found["2013Q4", 4]
    assert list(window.data) == ["gdp"] and str(window.data.index[-1]) == "2013Q4"
    growth = 100 * np.log(JOBS["jobs"]).diff()["2000-04":"2014-03"]
    assert window.monthly["jobs"].to_numpy() == pytest.approx(growth.to_numpy())


def test_a_quarterly_model_sees_a_quarter_once_its_months_are_out(tmp_path):
    found = windows(mixed(tmp_path, targets="gdp", models={"var": VAR}))
    assert [len(found["2013Q4", month].edge) for month in (1, 2, 3, 4)] == [0, 0, 0, 1]


def test_nothing_published_after_a_date_changes_a_draw(tmp_path):
    pools = {"pool": {"weights": "performance"}}
    ours, theirs = (
        Backtest(monthly_vintages(tmp_path / after, spoil_after=after, pools=pools))
        for after in ("9999", "2014-08")
    )
    for one, other in zip(ours.plan.fits, theirs.plan.fits, strict=True):
        month = pd.Period(one.origin).asfreq("M", "end") + one.as_of
        draws = ours.read(one).forecast.value, theirs.read(other).forecast.value
        assert np.array_equal(*draws) == (str(month) <= "2014-08")
    scores = ours.tables()["scores"].query("horizon == 1")
    assert scores.groupby("as_of")["n"].apply(set).to_dict() == {m: {6} for m in (1, 2, 3, 4)}
    assert set(ours.tables()["current"]["vintage"]) == {"2014-12"}


def test_later_indicators_change_no_task(tmp_path, months_model):
    ours, theirs = (
        plan_study(monthly_vintages(tmp_path / at, spoil_after=at, **months_model), tmp_path).plan
        for at in ("9999", "2014-08")
    )
    assert {fit.vintage for fit in set(ours.fits) - set(theirs.fits)} == set(map(str, MONTHS[-4:]))


def test_a_new_monthly_vintage_refits_only_its_own_month(tmp_path):
    old, new = (
        plan_study(monthly_vintages(tmp_path, last, models={"mean": "mean"}), tmp_path)
        for last in ("2014-11", "2014-12")
    )
    (added,) = set(new.plan.fits) - set(old.plan.fits)
    changes = Changes(old.plan, old.vintages, new.plan, new.vintages)
    assert (added.origin, added.as_of) == ("2014Q3", 3)
    assert changes.reason_to_fit(added) == "new vintage 2014-12"


def test_an_indicator_may_join_in_a_later_vintage(tmp_path, months_model):
    series = {"gdp": "growth", "jobs": "growth", "sales": "growth"}
    data = {"vintages": ["data.csv", "jobs"], "series": series}
    study = monthly_vintages(tmp_path, data=data, **months_model)
    for path in (tmp_path / "jobs").glob("2014-*.csv"):
        pd.read_csv(path).eval("sales = 2 * jobs").to_csv(path, index=False)
    found = windows(study)
    assert [found[origin, 2].monthly["sales"].any() for origin in ("2013Q3", "2013Q4")] == [0, 1]
    assert "sales is not in the vintages up to 2013-12" in plan_study(study, tmp_path).plan.notes[0]


def test_a_missing_outcome_is_left_out_and_counted(tmp_path):
    table = made_up_data()
    table.loc["2014Q2", "gdp"] = np.nan
    run = Backtest(write_study(tmp_path, table, origins={"first": "2013Q1", "last": "2014Q2"}))
    scores = run.tables()["scores"]
    assert scores["n"].tolist() == [4, 4, 4, 4]
    assert "gdp lacks 2 outcomes, left out for all models: 2014Q2, 2014Q3." in run.plan.notes


def test_a_series_that_stopped_long_ago_ends_the_origins(tmp_path):
    table = made_up_data()
    table.loc["2013Q1":, "cpi"] = np.nan
    settings = {"data": GROWTH, "targets": "gdp", "models": {"var": VAR}}
    study = write_study(tmp_path, table, origins={"first": "2012Q1"}, **settings)
    assert plan_study(study, tmp_path).plan.origins[-1] == "2012Q4"
    study = write_study(tmp_path, table, origins={"first": "2012Q1", "last": "2014Q4"}, **settings)
    with pytest.raises(InputError, match="cpi ends in 2012Q4, over a year before"):
        plan_study(study, tmp_path)


def test_python_keeps_a_ragged_last_row():
    data = np.log(made_up_data()).diff()
    data.loc["2014Q4", "gdp"] = np.nan
    summary = rollcast.fit(data, "bvar_conjugate", lags=1, horizons=2).summary()
    known = summary.loc["cpi"].loc["2014Q4"]
    assert known[["q05", "q95"]].tolist() == pytest.approx([data["cpi"]["2014Q4"]] * 2)
    assert summary.loc["gdp"].loc["2014Q4"]["sd"] > 0.005


def test_a_nowcast_with_no_monthly_series_is_refused_in_planning(tmp_path):
    with pytest.raises(InputError, match=r"models\.now: it needs quarterly targets and monthly"):
        plan_study(write_study(tmp_path, models={"now": "nowcast"}), tmp_path)


def test_prices_and_unemployment_are_forecast_across_october_2025(real_data, tmp_path):
    series = {"CPIAUCSL": "fred", "UNRATE": "level"}
    data = {"path": str(real_data / "fred-md/2026-02-MD.csv"), "series": series, "start": "2000-01"}
    models = {"walk": "random_walk", "var": VAR}
    run = Backtest(write_study(tmp_path, data=data, origins={"first": "2025-09"}, models=models))
    current = run.tables()["current"].set_index(["model", "variable", "target"])
    assert current["median"]["var", "UNRATE", "2026-02"] == pytest.approx(4.3, abs=0.3)
    assert len(current) == 8 and current["sd"].gt(0).all()
    assert run.read(run.plan.current_fits[-1]).lineage["gaps"] == {
        name: ["2025-10"] for name in series
    }
