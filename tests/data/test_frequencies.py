import numpy as np
import pandas as pd
import pytest
from support import made_up_data, write_study

from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.errors import InputError
from rollcast.planning.planner import plan_study


def read(tmp_path, table, frequency):
    table.to_csv(tmp_path / "data.csv")
    return read_panel(tmp_path / "data.csv", Reading(frequency=frequency)).values


@pytest.mark.parametrize("beat", ["D", "B", "W-SAT"])
def test_days_and_weeks_are_averaged_over_whole_months(beat, tmp_path, rng):
    days = pd.date_range("2001-01-20", "2001-07-10", freq=beat)
    series = pd.Series(rng.normal(size=len(days)), days, name="x")
    expected = series.groupby(days.to_period("M")).mean()
    expected.iloc[[0, -1]] = np.nan
    np.testing.assert_allclose(read(tmp_path, series, "monthly")["x"], expected)
    with pytest.raises(InputError, match=r"daily or weekly\. Set data.frequency"):
        read(tmp_path, series, None)


def test_a_holiday_is_no_gap_but_a_month_off_is(tmp_path):
    series = pd.Series(1.0, pd.date_range("2001-01-01", "2001-06-29", freq="B"), name="x")
    series[["2001-01-01", "2001-02-19"]] = series["2001-03-20":"2001-04-30"] = np.nan
    has_value = read(tmp_path, series, "monthly")["x"].notna().tolist()
    assert has_value == [True, True, False, False, True, True]


def test_each_series_comes_from_the_nearest_frequency(tmp_path):
    months = pd.period_range("2001-01", periods=12, freq="M")
    table = pd.concat(
        [
            pd.DataFrame({"both": 1.0, "monthly": np.arange(12.0)}, months.astype(str)),
            pd.DataFrame({"both": 7.0}, months.asfreq("Q").unique().astype(str)),
        ]
    )
    table.loc[months[2::3].astype(str), "third"] = [5.0, 6, 7, 8]
    assert read(tmp_path, table, "quarterly").to_dict("list") == {
        "both": [7, 7, 7, 7],
        "monthly": [1, 4, 7, 10],
        "third": [5, 6, 7, 8],
    }


def test_a_series_can_ask_for_the_last_value_or_the_sum(tmp_path):
    months = pd.period_range("2010-01", periods=60, freq="M")
    table = pd.DataFrame(dict.fromkeys("abc", np.arange(60.0)), months)
    series = {"a": "level", "B": {"transform": "level", "aggregate": "last"}}
    series["c"] = {"transform": "level", "aggregate": "Sum"}
    data = {"path": "data.csv", "frequency": "quarterly", "series": series}
    (raw,) = plan_study(write_study(tmp_path, table, data=data), tmp_path).vintages.values()
    assert raw.loc["2010Q2"].tolist() == [4, 5, 12]


def test_recessions_can_be_daily(tmp_path):
    days = pd.Series(0, pd.date_range("2000", "2014-12-31"), name="USRECD")
    days["2008-01":"2008-07"] = 1
    days.to_csv(tmp_path / "days.csv")
    made_up_data().to_csv(tmp_path / "gdp.csv")
    data = {"path": "gdp.csv", "series": {"gdp": "growth"}, "recessions": "days.csv"}
    found = plan_study(write_study(tmp_path, data=data), tmp_path).plan.scoring.recessions
    assert [period for period in found if found[period]] == ["2008Q1", "2008Q2"]
