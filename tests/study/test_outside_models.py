import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

from rollcast.errors import InputError
from rollcast.planning.planner import plan_study

SOURCE = """
def paths(window, horizons, draws, rng, sd=1):
    return rng.normal(0, sd, (draws, horizons))
"""


def own_model(folder, source=SOURCE, **settings):
    model = {"type": "python", "function": "mine.py:paths"} | settings
    study = write_study(folder, models={"mine": model})
    (folder / "mine.py").write_text(source)
    return study


def test_a_functions_key_covers_its_code_options_and_version(tmp_path):
    def key(*source, **settings):
        return plan_study(own_model(tmp_path, *source, **settings), tmp_path).plan.fits[0].key

    assert key() == key("# a comment\n" + SOURCE)
    assert (
        len({key(), key(SOURCE.replace("(0", "(1")), key(version=2), key(options={"sd": 2})}) == 4
    )


def test_a_function_sees_gaps_only_if_it_asks(tmp_path):
    counting = SOURCE.replace("normal(0, sd", "normal(window.data.isna().sum().item(), 0.01")
    data = made_up_data()
    data.loc["2010Q1", "gdp"] = np.nan
    own_model(tmp_path, counting)
    data.to_csv(tmp_path / "data.csv")
    with pytest.raises(InputError, match="2010Q1"):
        plan_study(tmp_path / "study.yaml", tmp_path)
    study = own_model(tmp_path, counting, gaps=True)
    data.to_csv(tmp_path / "data.csv")
    assert Backtest(study).tables()["current"]["mean"].tolist() == pytest.approx([2, 2], abs=0.01)


def test_paths_alone_have_every_score_but_the_log_score(tmp_path):
    scores = Backtest(own_model(tmp_path, grid={"sd": [1, 30]})).tables()["scores"]
    assert scores["log_score"].isna().all() and scores["sd"].tolist() == ["1", "1", "30", "30"]
    assert scores["crps"].iloc[-1] == pytest.approx(30 * 0.2337, rel=0.05)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("horizons))", "9))", "shape"), ("(0", "(float('nan')", "not finite")],
)
def test_a_functions_output_is_checked(old, new, message, tmp_path):
    with pytest.raises((ValueError, ArithmeticError), match=message):
        Backtest(own_model(tmp_path, SOURCE.replace(old, new)))


def test_an_entry_point_is_a_type(tmp_path, monkeypatch):
    (tmp_path / "installed_model.py").write_text(SOURCE)
    (info := tmp_path / "installed_model-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: installed-model\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[rollcast.models]\nnoise = installed_model:paths\n")
    monkeypatch.syspath_prepend(tmp_path)
    tables = Backtest(
        write_study(tmp_path, models={"n": {"type": "noise", "options": {"sd": 3}}})
    ).tables()
    assert tables["forecasts"]["sd"].to_numpy() == pytest.approx(3, rel=0.06)


def test_a_survey_is_converted_and_scored_on_a_common_sample(tmp_path):
    (tmp_path / "survey.csv").write_text("YEAR,QUARTER,now\n2014,3,4\n2014,4,8\n2015,1,1\n")
    survey = {"type": "imported", "path": "survey.csv", "columns": ["now"], "dated": "first_target"}
    models = {"mean": "mean", "survey": survey | {"units": "annualised_compound"}}
    tables = Backtest(write_study(tmp_path, models=models)).tables()
    rows = tables["forecasts"].query("model == 'survey'").set_index("target")
    assert rows["mean"]["2014Q3"] == pytest.approx(25 * np.log(1.04))
    scores = tables["scores"].set_index(["model", "horizon"])
    assert scores["n"].to_dict() == {("mean", 1): 2, ("mean", 2): 2, ("survey", 1): 2}
    assert scores["crps"].isna().tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("transform", "expected"), [("annualised_compound", 4), ("percent", 100 * (1.04**0.25 - 1))]
)
def test_a_survey_is_converted_to_published_rates(transform, expected, tmp_path):
    (tmp_path / "survey.csv").write_text("origin,horizon,value\n2014Q2,1,4\n")
    survey = {"type": "imported", "path": "survey.csv", "units": "annualised_compound"}
    data = {"path": "data.csv", "series": {"gdp": transform}}
    planned = plan_study(write_study(tmp_path, data=data, models={"survey": survey}), tmp_path)
    (forecast,) = planned.imported.values()
    assert forecast.value[0, 0, 0, 0] == pytest.approx(expected)


def test_imported_draws_are_scored_as_a_distribution(tmp_path, rng):
    cells = pd.MultiIndex.from_product(
        [["2014 Q1"], range(500), [1, 2]], names=["Origin", "draw", "horizon"]
    )
    table = pd.DataFrame({"value": rng.normal(5, 2, 1000)}, cells)
    table.to_csv(tmp_path / "draws.csv", sep=";", decimal=",")
    study = write_study(tmp_path, models={"theirs": {"type": "imported", "path": "draws.csv"}})
    rows = Backtest(study).tables()["forecasts"]
    assert rows["median"].tolist() == pytest.approx(
        table.groupby("horizon")["value"].median().tolist()
    )
    table.droplevel("draw").to_csv(tmp_path / "draws.csv")
    with pytest.raises(InputError, match="repeats a forecast"):
        plan_study(study, tmp_path)


def test_each_month_gets_the_newest_forecast_that_was_out(tmp_path):
    def study(**origins):
        models = {"mean": "mean", "theirs": {"type": "imported", "path": "theirs.csv"}}
        pools = {"p": {"centre": "theirs"}}
        return write_study(
            tmp_path, models=models, pools=pools, origins={"first": "2014Q1", **origins}
        )

    (tmp_path / "theirs.csv").write_text("origin,as_of,horizon,value\n2014Q2,2,1,5\n2014Q2,4,1,7\n")
    forecasts = Backtest(study(as_of=[1, 2, 3, 4])).tables()["forecasts"].query("horizon == 1")
    for model in ("theirs", "p"):
        means = forecasts[forecasts["model"] == model].set_index("as_of")["mean"]
        assert means.to_dict() == pytest.approx({2: 5, 3: 5, 4: 7})
    with pytest.raises(InputError, match=r"several months\. Set origins\.as_of"):
        plan_study(study(), tmp_path)
    with pytest.raises(InputError, match="no forecast that was out"):
        plan_study(study(as_of=[1], last="2014Q3"), tmp_path)


def test_a_misspelt_variable_is_named(tmp_path):
    rows = ["origin,variable,horizon,value", "2014Q2,GDP,1,5", "2014Q3,gpd,1,7"]
    study = write_study(tmp_path, models={"theirs": {"type": "imported", "path": "theirs.csv"}})
    (tmp_path / "theirs.csv").write_text("\n".join(rows))
    plan = plan_study(study, tmp_path).plan
    assert plan.origins == ["2014Q2"] and plan.notes[0].endswith("left out: 'gpd'.")
    (tmp_path / "theirs.csv").write_text("\n".join(rows[::2]))
    with pytest.raises(InputError, match="forecasts 'gpd', and none"):
        plan_study(study, tmp_path)
