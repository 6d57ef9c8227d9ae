import re
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from support import ROOT, Backtest, made_up_data, write_study

from rollcast.planning.history import History

ODD = "=1+1 <b>{0}</b>"


@pytest.fixture(scope="module")
def rounds(tmp_path_factory):
    """The folders of two runs, a quarter and a revision apart."""
    folder, data, runs = tmp_path_factory.mktemp("brief"), made_up_data(), []
    series = {"gdp": {"transform": "annualised", "label": ODD}, "cpi": "growth", "other": "level"}
    settings = {"data": {"path": "data.csv", "series": series}, "horizons": 8}
    models = {"mean": "mean", "bvar": {"type": "bvar_conjugate", "lags": 1, "draws": 400}}
    models["walk"] = {"type": "random_walk", "series": ["cpi"]}
    for table in (data[:-1].assign(gdp=data["gdp"].mask(data.index == "2014Q3", 130)), data):
        run = Backtest(write_study(folder, table, models=models, **settings))
        runs.append(run.report())
        History(run.site.study).record("finished", run.plan.key, seconds={})
    return runs


def sheet_of(folder, name):
    sheet = openpyxl.load_workbook(folder / "brief.xlsx")[name]
    headings, *rows = sheet.iter_rows(min_row=4, values_only=True)
    return pd.DataFrame(rows, columns=["label", *headings[1:]]).set_index("label")


def test_the_workbook_has_the_runs_numbers_and_the_previous_round(rounds, tmp_path, cli):
    old, new = rounds
    cli("brief", new, "--against", old, "--model", "bvar", "--output", tmp_path)
    sheet = sheet_of(tmp_path, "Forecast")
    now, before = sheet.iloc[0], sheet.iloc[1]
    for row, run in [(now, new), (before, old)]:
        current, annual = (
            pd.read_parquet(run / f"{name}.parquet").query("model == 'bvar' and variable == 'gdp'")
            for name in ("current", "annual")
        )
        assert row[current["target"]].tolist() == pytest.approx(current["mean"].tolist())
        assert row["2015"] == pytest.approx(annual.query("year == 2015")["mean"].item())
    levels = made_up_data()["gdp"]
    assert now["2014Q3"] == pytest.approx(400 * np.log(levels["2014Q3"] / levels["2014Q2"]))
    assert before["2014Q3"] == pytest.approx(400 * np.log(130 / levels["2014Q2"]))
    label = openpyxl.load_workbook(tmp_path / "brief.xlsx")["Forecast"]["A5"]
    assert (label.value, label.data_type, label.quotePrefix) == (ODD, "s", True)
    changes = sheet_of(tmp_path, "Changes").loc[f"{ODD}, 2015Q1"]
    causes = changes["Revised data":"Monte Carlo"]
    assert changes["Change"] == pytest.approx(now["2015Q1"] - before["2015Q1"])
    assert causes.sum() == pytest.approx(changes["Change"]) and causes["Revised data"] != 0
    assert sheet_of(tmp_path, "About")["Run"].tolist() == [new.name, old.name]


def test_the_page_is_one_sheet_and_keeps_text_as_text(rounds, tmp_path, cli, visit):
    old, new = rounds
    cli("brief", new, "--against", old, "--output", tmp_path)
    page = visit(tmp_path / "brief.html")
    text = page.inner_text("body")
    assert ODD in text and "Why it changed" in text and page.locator(".fans .frame").count() == 3
    assert cli("verify", new).split()[-1] in text
    assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1


def test_a_model_is_named_or_refused(rounds, tmp_path, cli):
    assert "Did you mean bvar?" in cli(
        "brief", rounds[1], "--model", "var", "--output", tmp_path, code=2
    )
    assert not list(tmp_path.iterdir())
    cli("brief", rounds[1], "--model", "walk", "--output", tmp_path)
    assert sheet_of(tmp_path, "Forecast").index[0] == "cpi"
    assert "Left out, for lack of a forecast" in (tmp_path / "brief.html").read_text()


def test_a_run_of_the_first_release_has_a_brief(tmp_path, cli):
    results = shutil.copytree(ROOT / "tests/audit/format-1", tmp_path / "results", symlinks=True)
    cli("brief", "tiny", "--results", results, "--model", "mean", "--output", tmp_path)
    (current,) = results.glob("tiny/runs/*/current.parquet")
    expected = pd.read_parquet(current).query("model == 'mean'").iloc[0]
    assert sheet_of(tmp_path, "Forecast").iloc[0][expected["target"]] == pytest.approx(
        expected["mean"]
    )
