import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import Backtest, made_up_data, write_study

from rollcast.data.transforms import TRANSFORMS, transformed
from rollcast.errors import InputError
from rollcast.evaluation.outlook import calendar_years
from rollcast.planning.planner import plan_study
from rollcast.planning.units import UNITS

MEAN = {"mean": {"type": "mean", "draws": 40_000}}


def test_per_cent_changes_match_their_definitions():
    x = made_up_data()[["gdp"]]
    expected = {
        "percent": 100 * x.pct_change(),
        "annualised_compound": 100 * ((x / x.shift()) ** 4 - 1),
        "yoy_percent": 100 * x.pct_change(4),
    }
    for how, values in expected.items():
        pd.testing.assert_frame_equal(transformed(x, {"gdp": how}), values)
    assert UNITS.keys() == TRANSFORMS.keys()


def test_the_compound_rate_is_the_published_one(tmp_path, real_data):
    data = {"path": str(real_data / "fred-qd/2026-02-QD.csv"), "series": {"GDPC1": "annualised"}}
    rate = {"rate": {"series": "GDPC1", "transform": "annualised_compound"}}
    origins = {"first": "2025Q2"}
    study = write_study(tmp_path, data=data, quantities=rate, origins=origins, models=MEAN)
    rows = Backtest(study).tables()["forecasts"].query("target == '2025Q3'")
    assert dict(zip(rows["unit"], rows["actual"].round(2), strict=True)) == {
        "% at an annual rate, log change": 4.28,
        "% at an annual rate": 4.38,
    }


def test_years_are_averages_and_changes_from_last_period_to_last_period():
    levels = np.array([1.0, 100, 101, 102, 104, 106, 108, 110, 117, 120])[:, None]
    found = calendar_years(levels, pd.Period("2002Q1"), "growth", 4)
    assert {(y.table, y.year): y.values.item() for y in found} == pytest.approx(
        {("annual", 2001): 100 * (441 / 407 - 1), ("year_end", 2001): 12.5}
    )
    found = calendar_years(levels, pd.Period("2002Q1"), "diff", 4)
    assert [y.values.item() for y in found] == [101.75, 104, 110.25, 117]


def test_thresholds_may_be_above_below_or_between(tmp_path):
    thresholds = {"gdp": [1, {"below": 0}, {"above": 0, "below": 1}]}
    series = {"gdp": "growth", "cpi": {"transform": "diff", "unit": "index points"}}
    data = {"path": "data.csv", "series": series}
    tables = Backtest(write_study(tmp_path, data=data, models=MEAN, thresholds=thresholds)).tables()
    growth = 100 * np.log(made_up_data()["gdp"]).diff()
    law = stats.norm(growth.mean(), growth.std())
    chances = tables["events"].query("variable == 'gdp' and horizon == 1").set_index("event")
    assert chances["at_horizon"][["above 1", "below 0", "between 0 and 1"]].tolist() == (
        pytest.approx([law.sf(1), law.cdf(0), law.cdf(1) - law.cdf(0)], abs=0.01)
    )
    assert "change on the previous quarter, index points" in set(tables["current"]["unit"])


@pytest.mark.parametrize(
    ("threshold", "message"), [({}, "give above, below"), ({"above": 3, "below": 1}, "less than")]
)
def test_an_empty_range_is_refused(threshold, message, tmp_path):
    with pytest.raises(InputError, match=message):
        plan_study(write_study(tmp_path, thresholds={"gdp": threshold}), tmp_path)
