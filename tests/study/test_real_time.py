import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

from rollcast.errors import InputError
from rollcast.planning.planner import plan_study

ORIGINS = pd.period_range("2012Q1", "2014Q3", freq="Q")


def vintage_matrix():
    """Each vintage has a base of its own, and revises its last values."""
    truth, rng, columns = made_up_data()["gdp"], np.random.default_rng(1), {}
    for number, origin in enumerate(ORIGINS):
        known = truth[:origin] * (1 + number)
        known.iloc[-3:] *= np.exp(rng.normal(0, 0.005, 3))
        columns[f"GDP{(origin + 1).strftime('%yQ%q')}"] = known
    return pd.DataFrame(columns)


def real_time(folder, matrix, data=None, **changes):
    data = {"vintages": "data.csv", "series": {"GDP": "growth"}} | (data or {})
    return write_study(folder, matrix, data=data, origins={"first": "2012Q1"}, **changes)


def test_neither_fits_nor_pool_weights_see_a_later_vintage(tmp_path):
    matrix, pools = vintage_matrix(), {"pool": {"weights": "performance"}}
    corrupt = matrix.copy()
    corrupt.loc[:, "GDP14Q1":] *= np.random.default_rng(0).uniform(1, 9, (len(matrix), 1))
    pair = [
        Backtest(real_time(tmp_path / name, table, pools=pools))
        for name, table in [("a", matrix), ("b", corrupt)]
    ]
    for ours, theirs in zip(*(run.plan.fits for run in pair), strict=True):
        same = np.array_equal(
            pair[0].read(ours).forecast.value, pair[1].read(theirs).forecast.value
        )
        assert same == (ours.origin <= "2013Q3")
    ours, theirs = (run.tables()["pool_weights"].set_index("origin")["weight"] for run in pair)
    assert ((ours == theirs) == (ours.index <= "2013Q3")).all() and (ours["2013Q3"] != 0.5).all()


@pytest.mark.parametrize(
    ("release", "column"), [(1, "GDP13Q1"), (2, "GDP13Q2"), ("latest", "GDP14Q4")]
)
def test_outcomes_are_transformed_within_their_release(release, column, tmp_path):
    matrix, quantities = vintage_matrix(), {"total": {"series": "GDP", "transform": "cumulative"}}
    study = real_time(tmp_path, matrix, {"release": release}, quantities=quantities)
    rows = Backtest(study).tables()["forecasts"].query("origin == '2012Q2' and horizon == 2")
    logs = 100 * np.log(matrix[column])
    assert rows["actual"].head(2).tolist() == pytest.approx(
        [logs.diff(n)["2012Q4"] for n in (1, 2)]
    )
    assert set(rows["vintage"]) == {"2012Q3"} and set(rows["data"]) == {"real-time"}


def test_a_new_vintage_adds_one_origin(tmp_path):
    old, new = (
        set(plan_study(real_time(tmp_path, table), tmp_path).plan.fits)
        for table in (vintage_matrix().iloc[:-1, :-1], vintage_matrix())
    )
    assert old < new and {fit.origin for fit in new - old} == {"2014Q3"}


def test_vintages_that_start_late_or_end_early(tmp_path):
    matrix = vintage_matrix()
    matrix.loc["2012Q4", "GDP13Q1"] = matrix.loc[:"2003Q4", "GDP13Q2"] = np.nan
    run = Backtest(real_time(tmp_path, matrix))
    assert ["2013Q2" in run.plan.notes[0], "2013Q1" in run.plan.notes[1]] == [True, True]
    rows = run.tables()["forecasts"].query("model == 'walk' and origin == '2012Q4'")
    assert rows["target"].tolist() == ["2013Q1", "2013Q2"]
    assert rows["sd"].iloc[1] / rows["sd"].iloc[0] == pytest.approx(np.sqrt(3 / 2))


def test_a_folder_of_vintages_with_a_renamed_series(tmp_path):
    (tmp_path / "files").mkdir()
    for name, last, column in [
        ("2014m1", "2013Q3", "M2x"),
        ("2014m2", "2013Q4", "M2x"),
        ("2014m3", "2013Q4", "M2x"),
        ("2014-08", "2014Q2", "money"),
    ]:
        made_up_data()[:last].rename(columns={"gdp": column}).to_csv(
            tmp_path / f"files/QD_{name}.csv"
        )
    data = {"vintages": "files", "series": {"M2": "growth"}, "aliases": {"M2": "money"}}
    plan = plan_study(write_study(tmp_path, data=data, origins={"first": "2013Q4"}), tmp_path).plan
    assert {fit.origin: fit.vintage for fit in plan.fits} == {
        "2013Q4": "2014-02",
        "2014Q2": "2014-08",
    }
    assert (
        "M2 is called money" in plan.notes[1] and "no vintage are left out: 2014Q1" in plan.notes[2]
    )


def test_a_quarterly_vintage_of_a_monthly_series_is_from_the_middle_month(tmp_path):
    jobs = made_up_data(160)["gdp"].set_axis(pd.period_range("2000-01", periods=160, freq="M"))
    matrix = pd.DataFrame({"JOBS12Q4": jobs[:"2012-10"], "JOBS13Q1": jobs[:"2013-01"]})
    data = {"vintages": "data.csv", "series": {"JOBS": "growth"}}
    study = write_study(tmp_path, matrix, data=data, origins={"first": "2012-10"})
    fits = plan_study(study, tmp_path).plan.fits
    assert {fit.origin: fit.vintage for fit in fits} == {"2012-10": "2012Q4", "2013-01": "2013Q1"}


def test_a_file_named_for_a_quarter_is_not_seen_before_its_end(tmp_path):
    jobs = made_up_data(160)["gdp"].set_axis(pd.period_range("2000-01", periods=160, freq="M"))
    (tmp_path / "files").mkdir()
    jobs[:"2013-02"].to_csv(tmp_path / "files/2013Q1.csv")
    data = {"vintages": "files", "series": {"gdp": "growth"}}
    study = write_study(tmp_path, data=data, origins={"first": "2012-10"})
    assert {fit.origin for fit in plan_study(study, tmp_path).plan.fits} == {"2013-02"}


def test_only_a_target_has_to_vary(tmp_path):
    table = made_up_data().assign(dummy=[0] * 59 + [1])
    data = {"path": "data.csv", "series": {"gdp": "growth", "dummy": "level"}}
    settings = {"data": data, "models": {"var": {"type": "bvar_sv"}}}
    study = write_study(tmp_path, table, targets="gdp", **settings)
    assert len(plan_study(study, tmp_path).plan.fits) == 4
    with pytest.raises(InputError, match="dummy is constant"):
        plan_study(write_study(tmp_path, table, **settings), tmp_path)


def test_the_newest_vintage_is_used_even_if_it_ends_early(tmp_path):
    matrix = vintage_matrix()
    matrix.loc["2014Q3"] = np.nan
    assert plan_study(real_time(tmp_path, matrix), tmp_path).plan.origins[-1] == "2014Q3"
