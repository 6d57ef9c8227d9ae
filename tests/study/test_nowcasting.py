"""The models of monthly indicators, through the pipeline."""

import numpy as np
import pandas as pd
from support import Backtest, made_up_data, write_study

MONTHS = pd.period_range("2000-01", "2014-12", freq="M", name="period")
MODELS = {
    "now": {"type": "nowcast", "chains": 2, "warmup": 20, "draws": 100},
    "factor": {"type": "dynamic_factor", "max_iterations": 3, "draws": 100},
}


def backtest(folder, spoil_after):
    monthly = made_up_data(180, seed=1).set_axis(MONTHS).set_axis(["jobs", "sales", "pay"], axis=1)
    gdp = made_up_data()[["gdp"]]
    monthly.loc[:"2003-05", "pay"] = monthly.loc["2012-10", "sales"] = np.nan
    monthly.loc[pd.Period(spoil_after) + 1 :] *= 2
    gdp.loc[pd.Period(spoil_after).asfreq("Q") :] *= 2
    folder.mkdir()
    monthly.to_csv(folder / "months.csv")
    series = {"gdp": "growth"} | {name: {"transform": "growth", "delay": 1} for name in monthly}
    return Backtest(
        write_study(
            folder,
            gdp,
            data={"path": ["data.csv", "months.csv"], "series": series},
            targets=["gdp", "jobs"],
            origins={"first": "2012Q4", "last": "2012Q4", "as_of": [2, 3, 4]},
            models=MODELS,
        )
    )


def test_a_nowcast_sees_the_months_that_were_out_and_no_others(tmp_path):
    ours, theirs = (backtest(tmp_path / after, after) for after in ("2014-12", "2013-02"))
    for one, other in zip(ours.plan.fits, theirs.plan.fits, strict=True):
        draws = ours.read(one).forecast.value, theirs.read(other).forecast.value
        assert np.array_equal(*draws) == (one.origin == "2012Q4" and one.as_of < 4)
    tables = ours.tables()
    assert set(tables["scores"]["as_of"]) == {2, 3, 4}
    assert set(tables["bridge"]["indicator"]) == {"jobs", "sales", "pay"}
