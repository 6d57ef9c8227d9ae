"""The page in a browser, as a reader would use it."""

import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
import pytest
from support import Backtest, made_up_data, rollcast, write_study

ODD = "=1+$x$ <img src=x onerror=alert(1)> {0} 5% ../_"
PHONE = {"width": 390, "height": 800}
TOO_WIDE = """width => [...document.querySelectorAll("th, td, text, p, h4, h5")].filter(
    e => e.getBoundingClientRect().right > width || e.matches("td") && e.scrollWidth > e.clientWidth
).map(e => e.textContent)"""


@pytest.fixture(scope="module")
def printed_and_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    series = {"gdp": {"transform": "growth", "label": "Real GDP"}, ODD: "level"}
    study = write_study(
        folder,
        made_up_data().rename(columns={"cpi": ODD}),
        data={"path": "data.csv", "series": series},
        origins={"first": "2006Q1"},
        horizons=6,
        subsamples={"early": {"last": "2012Q4"}},
        figures=ODD,
    )
    return rollcast("run", study, "--cores", 1, cwd=folder), folder / "results/s/latest"


@pytest.fixture
def run(printed_and_run):
    return printed_and_run[1]


def shown(page, selector):
    return " ".join(page.locator(f"{selector}:visible").all_inner_texts())


def test_a_run_prints_its_forecast(printed_and_run):
    printed, run = printed_and_run
    row = pd.read_csv(run / "current.csv").query("model == 'mean' and variable == 'gdp'").iloc[0]
    assert "Real GDP, % on the previous quarter, log change" in printed and ODD in printed
    assert all(text in printed for text in ("2015Q1", f"{row['mean']:.2f}", f"{row['q95']:.2f}"))


def test_the_first_screen_has_every_targets_forecast_and_verdict(run, visit):
    page = visit(run / "report.html", viewport={"width": 1280, "height": 720})
    row = pd.read_csv(run / "current.csv").query("model == 'mean' and variable == 'gdp'").iloc[0]
    assert shown(page, ".headline").startswith(f"{row['mean']:.2f}")
    assert f"to {row['q95']:.2f}" in shown(page, ".headline")
    for part in (".fan .frame", ".verdict"):
        boxes = [each.bounding_box() for each in page.locator(f"{part}:visible").all()]
        assert len(boxes) == 2 and all(box["y"] + box["height"] < 720 for box in boxes)
    assert "last round, from 2014Q3" in shown(page, ".fan")


def test_choices_survive_a_reload_back_and_a_shared_link(run, visit):
    expected = pd.read_csv(run / "subsample_scores.csv").query("horizon == 2").iloc[-1]
    page = visit(run / "report.html")
    first = shown(page, ".verdict")
    page.select_option("[name=variable]", label=ODD)
    page.select_option("[name=horizon]", "2")
    page.select_option("[name=sample]", "early")

    def check(page):
        assert "2 quarters ahead (sample early)" in shown(page, ".verdict")
        table = shown(page, "[data-section=record] .table")
        assert table.startswith(f"{ODD}: accuracy, 2 quarters ahead, sample early")
        assert f"{expected['n']} origins" in table and f"{expected['crps']:.2f}"[:3] in table
        assert "Real GDP" not in shown(page, "article")

    check(page)
    check(visit(page.url))
    page.reload()
    check(page)
    page.go_back()
    page.wait_for_function("document.querySelector('[name=sample]').value == 'all'")
    assert "sample early" not in shown(page, "main") and "2015Q2" in shown(page, ".headline")
    stale = visit(f"{(run / 'report.html').as_uri()}#variable=gone&horizon=99")
    assert shown(stale, ".verdict") == first


def test_with_scripts_off_every_variable_has_its_verdict_and_tables(run, visit):
    page = visit(run / "report.html", java_script_enabled=False)
    assert page.locator(".verdict:visible").count() == 2 and not shown(page, "select")
    assert page.locator("[data-section=record] table:visible").count() == 2


def test_print_has_every_variable_and_column(run, visit, tmp_path):
    page = visit(
        f"{(run / 'report.html').as_uri()}#horizon=3", viewport={"width": 703, "height": 900}
    )
    page.emulate_media(media="print")
    assert page.evaluate(TOO_WIDE, 703) == []  # A4, less its margins
    page.pdf(path=tmp_path / "page.pdf", prefer_css_page_size=True)
    reader = shutil.which("pdftotext") or pytest.skip("pdftotext is not installed")
    text = subprocess.check_output([reader, tmp_path / "page.pdf", "-"], text=True)
    assert text.count(": accuracy, 3 quarters ahead") == 2 and "2016Q2" in text


def test_on_a_phone_nothing_is_cut_off_or_tiny(run, visit):
    page = visit(run / "report.html", viewport=PHONE, java_script_enabled=False)
    assert page.evaluate(TOO_WIDE, PHONE["width"]) == []
    heights = page.locator("text").evaluate_all(
        "all => all.map(t => t.getBoundingClientRect().height)"
    )
    assert len(heights) > 100 and min(heights) >= 11


def test_a_real_time_report_says_so_and_marks_a_flagged_forecast(real_data, tmp_path, visit):
    (tmp_path / "mine.py").write_text(
        "from rollcast import Forecast\n"
        "def fit(window, horizons, draws, rng):\n"
        "    paths = rng.normal(3, 2, (100, horizons))\n"
        "    return Forecast.univariate(paths, 3, 2, warnings=('it guesses',))\n"
    )
    data = {"vintages": str(real_data / "vintages/ROUTPUTQvQd.xlsx"), "start": "1960Q1"}
    data |= {"series": {"ROUTPUT": "annualised"}, "release": 2}
    models = {"mean": "mean", "mine": {"type": "python", "function": "mine.py:fit"}}
    origins = {"first": "2016Q1", "last": "2018Q4"}
    run = Backtest(write_study(tmp_path, data=data, models=models, origins=origins)).report()
    page = visit(run / "report.html")
    assert "Real-time data" in shown(page, "header") and "release 2" in shown(page, "header")
    scores = pd.read_csv(run / "comparisons.csv").query("horizon == 0 and loss == 'crps'")
    table = shown(page, "[data-section=record] .table")
    assert "real-time data" in table and all(f"{x:.3f}" in table for x in scores["mean"])
    assert "mine flagged" in shown(page, ".headline") and "it guesses" in shown(page, ".card")
    assert "mine flagged" in shown(page, "[data-section=models]")
    assert "mean flagged" not in shown(page, "main")


def test_months_published_values_and_scenarios_have_their_place(tmp_path, visit):
    table = made_up_data()
    table.loc["2014Q4", "gdp"] = None
    series = {
        "gdp": {"transform": "growth", "delay": 1},
        "cpi": {"transform": "growth", "delay": 1},
    }
    scenarios = {"dear": {"cpi": {"2015Q1": 1.5}}, "wild": {"cpi": {"2015Q1": 900}}}
    study = write_study(
        tmp_path,
        table,
        data={"path": "data.csv", "series": series},
        origins={"first": "2012Q1", "as_of": [1, 3]},
        models={"mean": "mean", "var": {"type": "bvar_conjugate", "lags": 1, "draws": 400}},
        scenarios=scenarios,
        figures="gdp",
    )
    assert "Scenario 'wild' was refused for 'var'" in rollcast(
        "run", study, "--cores", 1, cwd=tmp_path
    )
    run = tmp_path / "results/s/latest"
    page = visit(run / "report.html")
    scores = pd.read_csv(run / "scores.csv").query("variable == 'gdp' and horizon == 1")
    months = shown(page, "[data-section=months]")
    assert "nowcast errors" in months and all(f"{x:.3f}"[:3] in months for x in scores["rmse"])
    under = pd.read_csv(run / "scenarios.csv").query("variable == 'gdp'").iloc[-1]
    text = shown(page, "[data-section=scenarios]")
    assert f"{under['mean']:.2f}" in text and "is 1.5 in 2015Q1" in text
    assert "mean cannot take dear and wild" in text and "Refused: cpi in 2015Q1" in text
    assert not page.locator(".known:visible").count()
    page.select_option("[name=variable]", "cpi")
    page.select_option("[name=month]", "1")
    page.select_option("[name=horizon]", "1")
    assert page.locator(".known:visible").count() and "already published" in shown(
        page, ".headline"
    )
    assert "end of month 1" in shown(page, ".verdict")


def test_a_series_name_stays_text_in_files_spreadsheets_and_latex(run):
    assert set(pd.read_csv(run / "scores.csv")["variable"]) == {"gdp", "'" + ODD}
    assert set(pd.read_parquet(run / "scores.parquet")["variable"]) == {"gdp", ODD}
    (latex,) = (run / "latex").iterdir()
    assert latex.name == "1_x_img_src_x_onerror_alert_1_0_5.tex"
    assert r"=1+\$x\$ \textless{}img" in latex.read_text() and r"5\% ../\_" in latex.read_text()
    titles = [ElementTree.parse(path).find("{*}title").text for path in run.glob("figures/*.svg")]
    assert len(titles) >= 8 and all(title.startswith(ODD) for title in titles)


def test_a_report_does_not_import_matplotlib():
    code = "import sys, rollcast.report.run; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
