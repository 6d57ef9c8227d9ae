import numpy as np
import pandas as pd
import pytest
from support import Backtest, made_up_data, write_study

from rollcast.formatting import readable
from rollcast.report.summary.flags import flag_sentences
from rollcast.report.words import Digits, plain

GROWTH = 100 * np.log(made_up_data(120)["gdp"]).diff()


def backtest(folder, imported=None, table=None, **changes):
    """`imported` gives each file's horizons and draws. Its forecasts are nearly perfect."""
    models = {"mean": "mean", "walk": "random_walk"}
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for label, (horizons, draws) in (imported or {}).items():
        rows = [
            (origin, horizon, draw, GROWTH[origin + horizon] + rng.normal(0, 0.1))
            for origin in GROWTH.index[40:-4]
            for horizon in horizons
            for draw in range(draws)
        ]
        columns = ["origin", "horizon", "draw", "value"]
        pd.DataFrame(rows, columns=columns).to_csv(folder / f"{label}.csv", index=False)
        models[label] = {"type": "imported", "path": f"{label}.csv"}
    settings = {"models": models, "origins": {"first": "2010Q1"}, "horizons": 4} | changes
    run = Backtest(write_study(folder, made_up_data(120) if table is None else table, **settings))
    return run.summary()


def said(summary, sample="all", variable="gdp", horizon=0):
    (found,) = (each for each in summary.variables if each.name == variable)
    verdict = found.verdicts[summary.view._replace(sample=sample, horizon=horizon)]
    return f"{plain(verdict.headline)}. {verdict.sureness.value}. " + " ".join(
        map(plain, verdict.reasons)
    )


def test_the_verdict_claims_what_the_evidence_bears(tmp_path):
    data = made_up_data(120)
    data.loc["2020Q2", "gdp"] *= 0.7
    series = {"path": "data.csv", "series": {"gdp": "growth", "cpi": "level"}}
    subsamples = {"brief": {"first": "2028Q1"}}
    run = backtest(tmp_path, table=data, data=series, subsamples=subsamples, horizons=2)
    assert said(run).startswith(("No model beats 'mean'", "Trust 'mean'"))
    whole, brief = (said(run, sample, "cpi") for sample in ("all", "brief"))
    assert whole.startswith("Trust 'walk'. Clearly") and "unlikely to be luck" in whole
    assert "Too few" in brief and "unlikely" not in brief and "Trust" not in brief
    assert "2 quarters ahead" in said(run, "all", "cpi", 2) != whole
    rows = run.run.tables["comparisons"].query("variable == 'gdp' and loss == 'squared_error'")
    assert "driven by 2020Q2, 2020Q3, 2020Q4" in rows.query("horizon == 1")["notes"].iloc[1]


def test_a_verdict_on_one_horizon_does_not_speak_of_all(tmp_path):
    text = said(backtest(tmp_path, {"theirs": ([1], 20)}))
    assert "Trust 'theirs'" in text and "1 quarter ahead alone" in text and "up to" not in text


def test_a_survey_with_the_lowest_rmse_could_be_best(tmp_path):
    text = said(backtest(tmp_path, {"survey": ([1], 1)}))
    assert "'survey' had the smallest root mean squared error" in text and "Clearly" not in text
    assert "By that measure 'survey' could be best" in text and "ruled out" not in text


@pytest.mark.parametrize("draws", [1, 20])
@pytest.mark.parametrize(
    ("horizons", "expected"), [([2, 3], "2 quarters ahead alone"), ([3, 4], "one: 'a' and 'b'")]
)
def test_imported_files_may_have_different_horizons(horizons, expected, draws, tmp_path):
    assert expected in said(backtest(tmp_path, {"a": ([1, 2], draws), "b": (horizons, draws)}))


def test_a_survey_that_shares_no_horizon_with_the_winner_is_not_ruled_out(tmp_path):
    assert "Clearly" not in said(backtest(tmp_path, {"survey": ([1], 1), "theirs": ([3], 20)}))


def test_a_short_subsample_is_judged_on_all_its_forecasts(tmp_path):
    summary = backtest(tmp_path, subsamples={"year": {"first": "2020Q1", "last": "2020Q4"}})
    tables = summary.run.tables
    rows = tables["forecasts"].query("model == 'mean' and '2020Q1' <= target <= '2020Q4'")
    overall = tables["comparisons"].query("sample == 'year' and horizon == 0 and loss == 'crps'")
    assert overall["mean"].iloc[0] == pytest.approx(rows["crps"].mean())
    text = said(summary, "year")
    assert "in 7 past forecasts" in text and f"held {rows['coverage_90'].mean():.0%}" in text


def test_a_flag_names_its_origins():
    columns = {"model": "m", "origin": ["2019Q4", "2020Q1", "2020Q2"]}
    fits = pd.DataFrame(columns | {"problems": ["", "raise `draws`", "raise `draws`"]})
    (sentence,) = map(plain, flag_sentences(fits))
    assert sentence == "For 'm' at 2020Q2, 2020Q1 (2 of 3 fits), raise `draws`."


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (1.23456, np.nan, "1.235"),
        (0.00123456, np.nan, "0.00123"),
        (1.23456e-9, np.nan, "1.23e-09"),
        (1234.56, np.nan, "1235"),
        (1e12 + 1234.56, 3e3, "1,000,000,001,235"),
        (0, np.nan, "0.000"),
    ],
)
def test_a_number_shows_the_digits_that_matter(value, spread, text):
    assert readable(value, spread=spread) == text


def test_a_small_series_keeps_its_digits_and_nothing_has_no_sign():
    assert Digits(0.0004).text(-0.000123) == "\N{MINUS SIGN}0.000123"
    assert Digits(3).text(-0.001) == Digits(3).text(0.001, signed=True) == "0.00"
