import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from support import made_up_data, rollcast, write_study

ODD = "=1+$x$ <img src=x onerror=alert(1)> 5% ../_"


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    study = write_study(
        folder,
        made_up_data().rename(columns={"cpi": ODD}),
        data={"path": "data.csv", "series": {"gdp": "growth", ODD: "level"}},
        origins={"first": "2010Q1"},
        subsamples={"early": {"last": "2012Q4"}},
        figures=ODD,
    )
    rollcast("run", study, "--cores", 1, cwd=folder)
    return folder / "results/s/latest"


def test_the_controls_switch_the_tables(run):
    browser_path = shutil.which("chromium") or pytest.skip("chromium is not installed")
    expected = pd.read_csv(run / "subsample_scores.csv").iloc[-1]
    with sync_playwright() as playwright:
        page, trouble = playwright.chromium.launch(executable_path=browser_path).new_page(), []
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r))
        page.goto((run / "report.html").as_uri())
        assert "No model has a lower CRPS" in page.locator(".verdict:visible").inner_text()
        assert page.locator("img:visible").count() == 0
        page.select_option("[name=variable]", label=f"{ODD} (level)")
        page.select_option("[name=horizon]", "2")
        page.select_option("[name=sample]", label="early")
        assert "walk has the lowest" in page.locator(".verdict:visible").inner_text()
        table = page.locator("#scores table:visible").inner_text()
        assert f"Horizon 2, {expected['n']} origins" in table and f"{expected['crps']:.3f}" in table
        widths = page.locator("img:visible").evaluate_all("all => all.map(i => i.naturalWidth)")
        assert len(widths) >= 6 and min(widths) > 0 and not trouble


def test_a_series_name_stays_text_in_files_spreadsheets_and_latex(run):
    assert set(pd.read_csv(run / "scores.csv")["variable"]) == {"gdp", "'" + ODD}
    assert set(pd.read_parquet(run / "scores.parquet")["variable"]) == {"gdp", ODD}
    (latex,) = (run / "latex").iterdir()
    assert latex.name == "1_x_img_src_x_onerror_alert_1_5.tex"
    assert r"=1+\$x\$ \textless{}img" in latex.read_text() and r"5\% ../\_" in latex.read_text()
