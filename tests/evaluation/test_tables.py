import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import Backtest, made_up_data, write_study

from rollcast.evaluation.accuracy import average_scores
from rollcast.evaluation.collect import joined
from rollcast.evaluation.forecasts import LOSSES
from rollcast.evaluation.model_tables import TAKEN
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.run import collect_share
from rollcast.evaluation.tables import summarise
from rollcast.planning.planner import plan_study
from rollcast.planning.scoring import recession_periods
from rollcast.report.columns import TABLES, describe_tables
from rollcast.report.words import plain
from rollcast.store.tables import write_table

MEAN = {"mean": {"type": "mean", "draws": 40_000}}


def test_rmse_pools_the_squares():
    rows = pd.DataFrame(0.0, [0, 1], [*LOSSES, *(f"{name}_mc" for name in LOSSES)])
    rows = rows.assign(model="m", squared_error=[0.0, 4.0], crps=[1, np.nan])
    found = average_scores(rows, ["model"]).iloc[0]
    assert found["rmse"] == pytest.approx(1.414, abs=1e-3) and np.isnan(found["crps"])


def test_the_historical_mean_on_gnp(real_data, tmp_path):
    data = {
        "path": str(real_data / "real_gnp.csv"),
        "series": {"real_gnp": "growth"},
        "start": "1952Q2",
    }
    origins = {"first": "1984Q4", "last": "2021Q4"}
    study = write_study(tmp_path, data=data, origins=origins, horizons=12, models={"mean": "mean"})
    scores = Backtest(study).tables()["scores"]
    found = [*scores.loc[0, ["rmse", "mae", "crps"]], scores["crps"].mean()]
    assert found == pytest.approx([1.131, 0.531, 0.456, 0.457], abs=0.01)


def test_quantities_events_and_years_match_their_formulas(tmp_path):
    quantities = {
        name: {"series": "gdp", "transform": name} for name in ("annualised", "yoy", "cumulative")
    }
    settings = {"models": MEAN, "horizons": 4, "origins": {"first": "2014Q3"}}
    bare = plan_study(write_study(tmp_path, **settings), tmp_path).plan
    run = Backtest(write_study(tmp_path, **settings, quantities=quantities, thresholds={"gdp": 1}))
    tables, growth = run.tables(), 100 * np.log(made_up_data()["gdp"]).diff()
    assert run.plan.fits == bare.fits
    law, now = (
        stats.norm(growth.mean(), growth.std()),
        tables["current"].set_index(["variable", "horizon"]),
    )
    assert now.loc[("cumulative", 3), ["mean", "sd"]].tolist() == pytest.approx(
        [3 * law.mean(), 3**0.5 * law.std()], abs=0.03
    )
    assert now.loc[("yoy", 2), "mean"] == pytest.approx(
        growth.tail(2).sum() + 2 * law.mean(), abs=0.03
    )
    logs = tables["scores"].set_index("variable")["log_score"]
    assert logs["annualised"] == pytest.approx(logs["gdp"] - np.log(4)) and logs[
        "yoy"
    ] == pytest.approx(logs["gdp"])
    events, falls = tables["events"].set_index(["event", "horizon"]), law.cdf(0)
    assert events.loc[("above 1", 3), "by_horizon"] == pytest.approx(1 - law.cdf(1) ** 3, abs=0.01)
    assert events.loc[("falls twice in a row", 3), "at_horizon"] == pytest.approx(
        falls**2, abs=0.01
    )
    levels = made_up_data()["gdp"].tail(4)
    typical = levels.iloc[-1] * np.exp(law.mean() / 100 * np.arange(1, 5))
    assert tables["annual"]["median"].item() == pytest.approx(
        100 * (typical.sum() / levels.sum() - 1), abs=0.04
    )


def test_tables_do_not_depend_on_how_the_origins_are_shared_out(tmp_path):
    series = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "growth"}}
    pools = {"p": {"weights": "performance"}}
    run = Backtest(write_study(tmp_path, data=series, origins={"first": "2011Q1"}, pools=pools))
    shares = [collect_share(run.site.study, run.plan, run.read, share, 3) for share in range(3)]
    collected = joined(run.plan, [tables for share in shares for tables in share.tables])
    shared, whole = summarise(run.plan, Outcomes(run.plan, run.vintages), collected), run.tables()
    assert shared.keys() == whole.keys() and whole["pool_weights"]["weight"].nunique() > 10
    for name in whole:
        pd.testing.assert_frame_equal(shared[name], whole[name], check_exact=True)


def test_every_table_and_column_is_described(tmp_path):
    models = {"mean": "mean", "arima": {"type": "arima", "max_order": 0}}
    run = Backtest(write_study(tmp_path, models=models, subsamples={"late": {"first": "2014Q3"}}))
    tables = run.tables()
    names = {*tables, *(name.removesuffix("_mc") for table in tables.values() for name in table)}
    text = describe_tables(run.plan, tables)
    assert [name for name in names if f"`{name}`" not in text] == [] and TABLES.keys() <= TAKEN


def test_the_current_forecast_is_from_the_newest_data_whatever_the_spacing(tmp_path):
    for last, newest in [(None, "2014Q4"), ("2014Q2", "2014Q2")]:
        origins = {"first": "2012Q1", "every": 4, "last": last}
        tables = Backtest(write_study(tmp_path, origins=origins)).tables()
        assert set(tables["current"]["origin"]) == {newest}
        assert set(tables["scores_by_origin"]["origin"]) == {"2012Q1", "2013Q1", "2014Q1"}


@pytest.mark.parametrize(("level", "sd"), [(1e12, 1e3), (0, 1e-42)])
def test_a_band_survives_storage_at_any_scale(level, sd, tmp_path, rng):
    data = made_up_data().assign(gdp=rng.normal(level, sd, 60))
    study = write_study(tmp_path, data, data={"path": "data.csv", "series": {"gdp": "level"}})
    write_table(tmp_path, "current", Backtest(study).tables()["current"])
    row = pd.read_csv(tmp_path / "current.csv").iloc[0]
    assert (row["q95"] - row["q05"]) / data["gdp"].std() == pytest.approx(3.29, rel=0.05)


def test_clark_west_is_not_applied_to_an_arima_that_differences(tmp_path):
    series = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "level"}}
    models = {"mean": "mean", "auto": {"type": "arima", "max_order": 0}}
    models["stated"] = {"type": "arima", "order": [0, 1, 0]}
    study = write_study(tmp_path, data=series, models=models, origins={"first": "2013Q1"})
    tested = Backtest(study).tables()["comparisons"].dropna(subset="cw_p")
    assert set(zip(tested["model"], tested["variable"], strict=True)) == {("auto", "gdp")}


@pytest.mark.parametrize(
    ("frequency", "expected"),
    [("Q", ["2001Q2", "2001Q3", "2001Q4", "2020Q1", "2020Q2"]), ("Y", ["2001", "2020"])],
)
def test_no_recession_vanishes_at_a_lower_frequency(frequency, expected):
    months = pd.Series(0.0, pd.period_range("2000-01", "2021-12", freq="M"))
    months["2001-04":"2001-11"] = months["2020-03":"2020-04"] = 1
    found = recession_periods(months, frequency)
    assert found.index[found].astype(str).tolist() == expected


def test_a_study_without_a_mean_is_still_held_to_one(tmp_path):
    run = Backtest(
        write_study(tmp_path, models={"walk": "random_walk"}, origins={"first": "2008Q1"})
    )
    summary = run.summary()
    tables, verdict = summary.run.tables, summary.variables[0].verdicts[summary.view]
    assert plain(verdict.headline) == "A plain historical mean beats every model"
    study = write_study(tmp_path, models=MEAN, origins={"first": "2008Q1"})
    fitted = Backtest(study).tables()["scores"]
    assert tables["scores"]["naive_crps"].tolist() == pytest.approx(
        fitted["crps"].tolist(), rel=0.01
    )
