import numpy as np
import pandas as pd
import pytest
from support import made_up_data, write_study

import rollcast
from rollcast.data.panel import read_panel
from rollcast.data.seasonality import seasonal_series
from rollcast.data.transforms import transformed
from rollcast.planning.planner import plan_study


def periodic(values, frequency):
    return pd.DataFrame(values, pd.period_range("2000", periods=len(values), freq=frequency))


@pytest.mark.parametrize(("frequency", "year", "years"), [("Q", 4, 5), ("Q", 4, 30), ("M", 12, 5)])
def test_a_plain_pattern_is_found_and_chance_seldom_makes_one(frequency, year, years, rng):
    noise = rng.normal(size=(year * years, 500))
    pattern = np.tile(np.linspace(-6, 6, year), years)[:, None]
    for series in (noise, noise.cumsum(axis=0) + np.arange(len(noise))[:, None]):
        assert len(seasonal_series(periodic(series, frequency))) <= 2
        assert len(seasonal_series(periodic(series + pattern, frequency))) >= 475


def test_outliers_gaps_and_straight_lines_mislead_nothing(rng):
    table = periodic(rng.normal(size=(80, 2)), "Q").set_axis(["adjusted", "raw"], axis=1)
    table["raw"] += np.tile([3, 0, 0, -3], 20)
    table.iloc[[61, 62, 40]] = [[-100] * 2, [100] * 2, [np.nan] * 2]
    table = table.assign(line=np.arange(80) * 0.1, constant=0.1, empty=np.nan)
    assert seasonal_series(table) == ["raw"] and seasonal_series(table[:3]) == []


def test_real_series(real_data):
    def found(file):
        levels = read_panel(real_data / file).values
        return seasonal_series(transformed(levels, dict.fromkeys(levels, "growth")))

    assert found("layouts/bcdata.sgs.24363.csv") == ["valor"]  # Brazil's activity, not adjusted
    assert found("fred-md/2026-02-MD.csv") == []


def test_a_study_and_a_single_fit_name_a_seasonal_series(tmp_path):
    data = made_up_data()
    data["cpi"] *= np.tile([1, 1.05, 1, 0.95], 15)

    def notes(transform):
        settings = {"path": "data.csv", "series": dict.fromkeys(["gdp", "cpi"], transform)}
        return plan_study(write_study(tmp_path, data, data=settings), tmp_path).plan.notes

    assert notes("growth")[0].startswith("cpi looks seasonal") and notes("yoy") == []
    with pytest.warns(UserWarning, match="cpi looks seasonal"):
        rollcast.fit(data["cpi"], "random_walk")
