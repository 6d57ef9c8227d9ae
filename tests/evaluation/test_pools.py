import numpy as np
import pytest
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
