import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data

from rollcast.planning.planner import plan_study

QUARTERS = pd.period_range("1990Q1", periods=120, freq="Q", name="period")


@pytest.fixture
def init(tmp_path, cli):
    """The plan of the study that is written for a file or a table."""

    def call(data, *options):
        if isinstance(data, pd.DataFrame):
            data.to_csv(tmp_path / "data.csv")
            data = tmp_path / "data.csv"
        (tmp_path / "s.yaml").unlink(missing_ok=True)
        cli("init", data, "--output", tmp_path / "s.yaml", *options)
        return plan_study(tmp_path / "s.yaml", tmp_path).plan

    return call


@pytest.fixture
def economy(rng):
    def walk(drift, sd):
        return rng.normal(drift, sd, len(QUARTERS)).cumsum()

    columns = {
        "Exports": 50 * np.exp(walk(0.01, 0.02)),
        "GDP deflator": 80 * np.exp(walk(0.005, 0.003)),
        "Nominal GDP": 900 * np.exp(walk(0.01, 0.01)),
        "Real GDP": 800 * np.exp(walk(0.005, 0.007)),
        "Bank rate": np.abs(3 + walk(0, 0.3)) - 0.5,
        "unemployment_rate": 6 + walk(0, 0.2),
    }
    return pd.DataFrame(columns, QUARTERS)


@pytest.mark.parametrize(
    ("file", "output", "prices"),
    [
        ("fred-qd/2026-02-QD.csv", "GDPC1", "PCEPILFE"),
        ("fred-md/2026-02-MD.csv", "INDPRO", "CPIAUCSL"),
    ],
)
def test_fred_gives_a_central_banks_targets(file, output, prices, real_data, init):
    plan = init(real_data / file)
    assert {name: plan.transforms[name] for name in plan.targets} == {
        output: "annualised",
        prices: "annualised",
        "UNRATE": "level",
        "FEDFUNDS": "level",
    }
    assert plan.bounds == {"FEDFUNDS": {"floor": 0.1}} and plan.labels.keys() == set(
        plan.transforms
    )
    assert plan.models["random_walk"].targets == ["UNRATE", "FEDFUNDS"]
    assert plan.models["ucsv"].targets == plan.models["moving_average"].targets == [prices]
    assert plan.origins[-1] >= "2025Q4" and "GS10" in plan.models["bvar"].series


def test_other_files_are_matched_by_their_names(economy, init):
    plan = init(economy)
    assert plan.targets == ["Real GDP", "GDP deflator", "unemployment_rate", "Bank rate"]
    assert [plan.transforms[name] for name in plan.targets] == ["annualised"] * 2 + ["level"] * 2
    assert plan.bounds == {"Bank rate": {"floor": min(0, economy["Bank rate"].min())}}
    assert plan.models["mean"].targets == ["Real GDP"] and "Exports" in plan.models["bvar"].series
    assert "random_walk" not in plan.scoring.pools["pool"]["models"]


def test_a_name_does_not_override_what_the_values_show(economy, init):
    rates = 400 * np.log(economy[["Real GDP", "GDP deflator"]]).diff()
    table = rates.set_axis(["gdp", "cpi"], axis=1).assign(unemployment=economy["Exports"] * 1000)
    assert init(table).transforms == {"gdp": "level", "cpi": "level", "unemployment": "annualised"}


def test_targets_can_be_named(economy, init, cli, tmp_path):
    plan = init(economy, "--targets", "exports, bank rate", "--targets", "Nominal GDP")
    assert plan.targets == ["Exports", "Bank rate", "Nominal GDP"]
    assert "unemployment_rate" in plan.transforms
    economy.assign(flat=1).to_csv(tmp_path / "flat.csv")
    for name, message in [("Exprots", "Did you mean Exports"), ("flat", "flat does not vary")]:
        options = ["--targets", name, "--output", tmp_path / "no.yaml"]
        assert message in cli("init", tmp_path / "flat.csv", *options, code=2)
    assert not (tmp_path / "no.yaml").exists()


def test_short_gaps_stay_and_a_stale_series_goes(economy, init):
    economy.loc["2015Q2", "Real GDP"] = economy.loc["2012Q1":, "Exports"] = np.nan
    plan = init(economy)
    assert (plan.start, plan.origins[-1]) == ("1990Q2", "2019Q4")
    assert "Exports" not in plan.transforms


@pytest.mark.parametrize(("frequency", "periods"), [("Y", 19), ("Q", 19), ("M", 19), ("M", 90)])
def test_the_shortest_files_get_models_that_fit_them(frequency, periods, init):
    index = pd.period_range("2000", periods=periods, freq=frequency, name="period")
    assert "ar_sv" in init(made_up_data(periods).set_axis(index)).models


@pytest.mark.parametrize(("level", "transform"), [(200, "yoy"), (0, "yoy_diff")])
def test_a_seasonal_series_is_forecast_with_its_pattern(level, transform, init, rng, tmp_path):
    pattern = np.tile([-10.0, 0, 2, 8], 30)
    table = pd.DataFrame({"sales": level + pattern + rng.normal(0, 0.3, 120).cumsum()}, QUARTERS)
    plan = init(table)
    assert plan.transforms == {"sales": transform} and not plan.notes
    study = tmp_path / "s.yaml"
    text = study.read_text().replace(f"first: {plan.origins[0]}", "first: 2019Q4")
    study.write_text(text.replace("type: ar_sv, lags: 4", "type: mean"))  # which is quicker
    now = Backtest(study).tables()["current"].query("variable == 'sales level' and model == 'pool'")
    assert np.diff(now["mean"]) == pytest.approx(np.diff(pattern[:8]), abs=2)


def test_init_writes_a_study_that_plans_for_every_published_file(real_data, tmp_path, cli):
    for number, path in enumerate(
        sorted(real_data.glob("[lv]*/*.*")) + sorted(real_data.glob("fred*/*6*"))
    ):
        sheet = ["--sheet", "RGDP"] * ("median" in path.name)
        cli("init", path, "--output", tmp_path / f"{number}.yaml", *sheet)
        plan = plan_study(tmp_path / f"{number}.yaml", tmp_path).plan
        assert len(plan.origins) > 20, path
        assert plan.real_time == (path.parent.name == "vintages" and not sheet)


def test_init_keeps_odd_names_as_text_and_overwrites_nothing(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a: b #c", "null", "{x}, 'y'"]
    pd.DataFrame(made_up_data()).set_axis(names, axis=1).to_csv("my data.csv")
    cli("init", "my data.csv")
    assert list(plan_study(tmp_path / "my data.yaml", tmp_path).plan.transforms) == names
    assert "exists" in cli("init", "my data.csv", code=2)
