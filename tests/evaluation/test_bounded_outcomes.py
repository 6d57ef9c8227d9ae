"""A rate can be published a little under its stated floor."""

import numpy as np
import pytest
from support import Backtest, made_up_data, write_study

DATA = made_up_data()


def forecasts(folder, last_values):
    """Of a rate that is noisy about its floor of 0.1, and ends with these values."""
    rate = 0.1 + np.random.default_rng(0).normal(size=len(DATA)).clip(0)
    rate[-len(last_values) :] = last_values
    study = write_study(
        folder,
        DATA.assign(gdp=rate),
        data={"path": "data.csv", "series": {"gdp": {"transform": "level", "floor": 0.1}}},
        origins={"first": "2014Q1", "last": "2014Q1"},
        models={"mean": "mean"},
        horizons=3,
    )
    return Backtest(study).tables()["forecasts"].query("origin == '2014Q1'")


def test_an_outcome_under_the_floor_is_covered_like_one_at_it(tmp_path):
    rows = forecasts(tmp_path, [0.07, 0.1, 9.0])
    assert rows["q05"].tolist() == [0.1] * 3
    assert rows["coverage_90"].tolist() == [1, 1, 0]
    under, at, _ = rows["pit"]
    assert under == pytest.approx(at, abs=0.02) and under > 0.05


def test_its_error_is_measured_against_the_published_value(tmp_path):
    row = forecasts(tmp_path, [0.07, 0.1, 9.0]).iloc[0]
    assert row["actual"] == 0.07
    assert row["bias"] == pytest.approx(row["mean"] - 0.07)
