import numpy as np
import pytest
from scipy import stats
from support import Backtest, made_up_data, write_study

from rollcast.errors import InputError
from rollcast.evaluation.mixing import mixture
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.pools import pool_draws
from rollcast.evaluation.predictive import Predictive
from rollcast.planning.planner import plan_study

# A mean suits the first, and a random walk the second.
DATA = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "level"}}
BY_TARGET = {"weights": "performance", "per_target": True}


def paths(value):
    """From draws of one horizon."""
    value = np.reshape(value, (1, 4, -1))
    return Predictive(value, value, value * np.nan, value * 0 + np.inf, value[:0])


def draws_of(run, label, origin):
    return pool_draws(run.plan, Outcomes(run.plan, run.vintages), run.read, label, origin)


def test_shares_are_exact_and_paths_stay_joint(rng):
    members = [dict.fromkeys("xyz", paths(rng.normal(mean, 1, 2000))) for mean in (-100, 100)]
    weights = {"x": np.array([0.2, 0.8]), "y": np.array([0.2, 0.8]), "z": np.array([0.3, 0.7])}
    x, y, z = (draws.value for draws in mixture(members, weights).values())
    assert np.mean(x > 0) == 0.8 and np.mean(z > 0) == 0.7
    assert np.mean(x > 0, axis=2) == pytest.approx(0.8, abs=0.004)
    assert np.array_equal(x, y) and np.mean(x == z) == 0.9


def test_members_with_the_same_random_numbers_give_a_pool_all_of_them(rng):
    mixed = mixture([{"x": paths(rng.normal(size=2000))}] * 50, {"x": np.full(50, 0.02)})
    assert np.unique(mixed["x"].value).size == 2000


@pytest.mark.parametrize("weights", [(0.5, 0.5), (0.3, 0.7), (0.02, 0.98)])
def test_a_pool_is_no_noisier_than_its_members(weights, rng):
    """The first has few draws and no noise, like a historical mean. It must not thin the other."""
    means = []
    for _ in range(200):
        members = [{"x": paths(np.full(40, 5.0))}, {"x": paths(rng.normal(size=8000))}]
        means.append(mixture(members, {"x": np.array(weights)})["x"].value.mean())
    assert np.mean(means) == pytest.approx(5 * weights[0], abs=0.003)
    assert np.std(means) < 1.1 * weights[1] / 8000**0.5 * (9 / 8) ** 0.5


def test_each_target_gets_the_member_that_suits_it(tmp_path):
    pools = {"one": {"weights": "performance"}, "own": BY_TARGET}
    run = Backtest(write_study(tmp_path, data=DATA, origins={"first": "2010Q1"}, pools=pools))
    tables = run.tables()
    latest = tables["pool_weights"].query("origin == '2014Q4'")
    weights = latest.set_index(["model", "variable", "member"])["weight"]
    one_step = tables["scores"].query("horizon == 1").set_index(["variable", "model"])["crps"]
    for target in ("gdp", "cpi"):
        merit = one_step[target][["mean", "walk"]] ** -2
        assert weights["own", target, "mean"] == pytest.approx(
            merit["mean"] / merit.sum(), rel=0.05
        )
    assert weights["own", "gdp", "mean"] > 0.5 > weights["one", "", "mean"]
    assert one_step["cpi", "own"] < one_step["cpi", "one"]

    draws = draws_of(run, "own", "2012Q2").groupby(["variable", "horizon"], observed=True)["value"]
    scored = tables["forecasts"].query("model == 'own' and origin == '2012Q2'")
    assert draws.quantile(0.05).tolist() == pytest.approx(scored["q05"].tolist(), rel=1e-6)


def test_a_member_need_not_forecast_every_target(tmp_path):
    models = {"mean": {"type": "mean", "series": ["gdp"]}}
    models["walk"] = {"type": "random_walk", "series": ["cpi"]}
    with pytest.raises(InputError, match="Set per_target"):
        plan_study(write_study(tmp_path, data=DATA, models=models, pools={"p": {}}), tmp_path)
    run = Backtest(write_study(tmp_path, data=DATA, models=models, pools={"p": BY_TARGET}))
    means = run.tables()["current"].set_index(["variable", "model"])["mean"].sort_index()
    assert means["gdp", "p"].tolist() == pytest.approx(means["gdp", "mean"].tolist())
    assert means["cpi", "p"].tolist() == pytest.approx(means["cpi", "walk"].tolist())


@pytest.mark.parametrize("per_target", [False, True])
def test_weights_do_not_look_ahead_in_revised_data(per_target, tmp_path):
    pools = {"p": {"weights": "performance", "per_target": per_target}}
    data, corrupt = made_up_data(), made_up_data()
    corrupt.loc["2013Q2":] *= np.arange(2, 9)[:, None]
    ours, theirs = (
        Backtest(write_study(tmp_path / name, table, origins={"first": "2011Q1"}, pools=pools))
        .tables()["pool_weights"]
        .set_index("origin")["weight"]
        for name, table in [("a", data), ("b", corrupt)]
    )
    assert ((ours == theirs) == (ours.index <= "2013Q1")).all() and ours["2013Q1"].iloc[0] > 0.5


def surveyed(folder, rows, series, **changes):
    """A random walk, and the same centred on a survey."""
    models = {"walk": {"type": "random_walk", "draws": 20_000}}
    models["survey"] = {"type": "imported", "path": "survey.csv"}
    data, pools = {"path": "data.csv", "series": series}, {"p": {"centre": "Survey"}}
    study = write_study(folder, data=data, models=models, pools=pools, horizons=3, **changes)
    (folder / "survey.csv").write_text("origin,variable,horizon,value\n" + "\n".join(rows))
    return Backtest(study)


def test_a_survey_centres_a_density(tmp_path):
    first, second = made_up_data().loc["2014Q2", "gdp"] + np.array([2, 4])
    rows = [f"2014Q2,gdp,1,{first}", f"2014Q2,gdp,2,{second}", "2014Q4,gdp,1,150"]
    quantities = {"change": {"series": "gdp", "transform": "diff"}}
    run = surveyed(tmp_path, rows, {"gdp": "level", "cpi": "level"}, quantities=quantities)
    forecasts = run.tables()["forecasts"]
    assert set(forecasts.query("model == 'p'")["origin"]) == {"2014Q2", "2014Q4"}
    then = forecasts.query("origin == '2014Q2'").set_index(["variable", "model"]).sort_index()
    ours, plain = then.loc["gdp", "p"], then.loc["gdp", "walk"]
    # Beyond the survey, a random walk is expected to stay where the survey left it.
    assert ours["mean"].tolist() == pytest.approx([first, second, second], abs=0.06)
    assert ours["mean"].iloc[:2].tolist() == pytest.approx([first, second], abs=1e-9)
    assert ours["width_90"].tolist() == pytest.approx(plain["width_90"].tolist(), rel=1e-3)
    law = stats.norm(first, plain["sd"].iloc[0])
    assert ours["log_score"].iloc[0] == pytest.approx(law.logpdf(ours["actual"].iloc[0]))
    assert then.loc["change", "p"]["mean"].iloc[1] == pytest.approx(2, abs=0.05)
    untouched = (then.loc["cpi", model]["mean"].tolist() for model in ("p", "walk"))
    assert next(untouched) == pytest.approx(next(untouched))


@pytest.mark.parametrize("transform", ["level", "diff"])
def test_a_centred_density_keeps_to_its_floor(transform, tmp_path):
    last = made_up_data()["gdp"].iloc[-1]
    point = 90.2 if transform == "level" else 90.2 - last
    series = {"gdp": {"transform": transform, "floor": 90}}
    run = surveyed(tmp_path, [f"2014Q4,gdp,1,{point}"], series, origins={"first": "2014Q4"})
    paths = draws_of(run, "p", "2014Q4").pivot(index=["chain", "draw"], columns="horizon")["value"]
    levels = paths if transform == "level" else last + paths.cumsum(axis=1)
    assert levels[1].mean() == pytest.approx(90.2, abs=1e-4)
    assert levels.min().tolist() == pytest.approx([90] * 3, abs=1e-4) and levels[1].max() > 91
