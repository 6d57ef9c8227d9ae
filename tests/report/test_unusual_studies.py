"""Studies at the edges of what is allowed still get a page and a brief that make sense."""

import re

import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

from rollcast.report.brief import write_brief
from rollcast.report.charts.axes import in_scale, value_axis
from rollcast.report.summary.round import forecast_round
from rollcast.report.tables.committee import forecast
from rollcast.report.tables.forecasts import some_periods

DATA = made_up_data()
LEVEL = {"data": {"path": "data.csv", "series": {"gdp": "level"}}}
NOISE = np.random.default_rng(0).normal(size=60)
FLOOR = {"path": "data.csv", "series": {"gdp": {"transform": "level", "floor": 0}}}
SINCE = {"since": {"series": "gdp", "transform": "cumulative"}}
STUDIES = {
    "one origin, model and horizon": (
        DATA,
        {"origins": {"first": "2014Q4"}, "models": {"mean": "mean"}, "horizons": 1},
    ),
    "annual": (
        DATA.set_axis(pd.period_range("1955", periods=60, freq="Y", name="year")),
        {"origins": {"first": "2011"}},
    ),
    "monthly, far ahead": (
        DATA.set_axis(pd.period_range("2000-01", periods=60, freq="M", name="month")),
        {"origins": {"first": "2004-10"}, "horizons": 40},
    ),
    "a cumulative change and an empty sub-sample": (
        DATA,
        {"quantities": SINCE, "subsamples": {"never": {"last": "2001Q1"}}},
    ),
    "huge": (DATA.assign(gdp=1e12 + 1e3 * NOISE), LEVEL),
    "tiny": (DATA.assign(gdp=1e-42 * NOISE), LEVEL),
    "at its floor": (
        DATA.assign(gdp=np.where(DATA.index.year < 2004, 5 + NOISE, 0)),
        {"data": FLOOR},
    ),
}


@pytest.mark.parametrize("name", STUDIES)
def test_a_page_and_a_brief_hold_no_undefined_number(name, tmp_path):
    table, settings = STUDIES[name]
    run = Backtest(write_study(tmp_path, table, figures=None, **settings))
    folder, summary = run.report(), run.summary()
    write_brief(forecast_round(summary), ["digest"], tmp_path)
    figures = list(folder.glob("figures/*.svg"))
    assert len(figures) >= 4
    for path in [folder / "report.html", folder / "summary.txt", tmp_path / "brief.html", *figures]:
        assert not re.search(r"\b(nan|inf|None)\b", path.read_text()), path.name
    point, digits = summary.variables[0].lead.points[0], summary.variables[0].digits
    assert digits.text(point.q05) != digits.text(point.q95)


def test_a_gap_that_spoils_a_years_average_leaves_its_year_end_growth(tmp_path):
    table = DATA.assign(gdp=DATA["gdp"].mask(DATA.index == "2014Q2"))
    run = Backtest(write_study(tmp_path, table, figures=None, horizons=4))
    page = (run.report() / "report.html").read_text()
    assert "Q4 over Q4" in page and "Growth of the year" not in page
    assert forecast(forecast_round(run.summary()), []).columns[-1].heading == "2015"


def test_points_alone_are_compared_and_drawn(tmp_path):
    rows = [(origin, 1, 0.5) for origin in DATA.index[-6:]]
    pd.DataFrame(rows, columns=["origin", "horizon", "value"]).to_csv(
        tmp_path / "a.csv", index=False
    )
    models = {"survey": {"type": "imported", "path": "a.csv"}}
    folder = Backtest(write_study(tmp_path, models=models, figures=None)).report()
    page = (folder / "report.html").read_text()
    assert "has no rival" in page and "<b>0.50</b>" in page and "90% band:" not in page


def test_one_wide_fan_does_not_set_the_scale():
    fans = {"a": [-1, 3], "b": [-1.5, 3], "c": [0, 2], "wild": [-40, 40]}
    assert in_scale(fans) == ["a", "b", "c"]
    assert [text for _, text in value_axis([[0.0011, 0.0049]], 4).ticks] == ["0.002", "0.004"]


def test_a_long_forecast_shows_its_first_periods_and_its_last():
    shown = some_periods([str(n) for n in range(1, 241)])
    assert len(shown) == 12 and shown[:4] == ["1", "2", "3", "4"] and shown[-1] == "240"
