import io
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rocrate.rocrate import ROCrate
from support import made_up_data, rollcast, write_study

import rollcast as api
from rollcast.models.naive import Mean
from rollcast.store.manifest import BLANK, seal

FORMAT_1 = Path(__file__).parent / "format-1"


@pytest.fixture(scope="module")
def two_runs(tmp_path_factory):
    """A first run, and then a second after a revision and a new setting."""
    folder, revised = tmp_path_factory.mktemp("audit"), made_up_data()
    rollcast("run", write_study(folder), "--cores", 1, cwd=folder)
    revised.loc["2014Q3", "gdp"] += 1
    study = write_study(folder, revised, pools={"pool": {}}, figures=None, figure_formats="png")
    rollcast("run", study, "--cores", 1, cwd=folder)
    return folder / "results"


@pytest.fixture
def results(two_runs, tmp_path, monkeypatch):
    """Elsewhere, and without the source data or Snakemake's records."""
    monkeypatch.chdir(tmp_path)
    ignore = shutil.ignore_patterns(".snakemake")
    return shutil.copytree(two_runs, tmp_path / "results", symlinks=True, ignore=ignore)


def first_run(results):
    return json.loads((results / "s/runs.jsonl").read_text().splitlines()[0])["run"]


def test_verify_writes_nothing_and_prints_the_reports_digest(results, cli):
    before = {path: path.stat().st_mtime_ns for path in results.rglob("*")}
    printed = cli("verify", "results/s/latest", "--refit", 3)
    assert "3 refits agree" in printed and printed.split()[-1] in api.load("s").report.read_text()
    assert before == {path: path.stat().st_mtime_ns for path in results.rglob("*")}


def test_one_changed_byte_in_any_file_is_named(results, cli, rng):
    run = api.load("s")
    files = [run.study / name for name in run.manifest["files"]] + [
        run.folder / "manifest.json"
    ] * 30
    assert {".parquet", ".csv", ".png", ".svg", ".html", ".json", ".zip"} <= {
        f.suffix for f in files
    }
    for path in files:
        original = path.read_bytes()
        changed = bytearray(original)
        changed[rng.integers(len(changed))] ^= 1 << rng.integers(8)
        path.write_bytes(changed)
        assert str(path) in cli("verify", run.folder, code=1)
        path.write_bytes(original)


def test_a_forged_table_is_caught_though_its_hashes_are_right(results, cli):
    run = api.load("s")
    run.table("scores").eval("crps = crps * 0.999").to_parquet(run.folder / "scores.parquet")
    report = run.report.read_text().replace(run.manifest["digest"], BLANK)
    seal(run.study, run.plan.run_path, list(run.manifest["files"]), report, {})
    assert "scores.parquet: crps do not follow from the draws" in cli("verify", results, code=1)


@pytest.mark.parametrize(
    ("platform", "shift", "code"), [(None, 0, 1), ("other", 0, 0), ("other", 1, 1)]
)
def test_a_refit_is_exact_here_and_close_elsewhere(
    platform, shift, code, results, cli, monkeypatch
):
    def another_path(model, window, horizons, rng):
        return fit(
            model, api.Window(window.data + shift, window.targets), horizons, rng.spawn(1)[0]
        )

    fit = Mean.fit
    monkeypatch.setattr(Mean, "fit", another_path)
    if platform:
        monkeypatch.setattr("rollcast.audit.verify.this_platform", lambda: platform)
    assert (
        "differs from a refit" in cli("verify", "results/s/latest", "--refit", 8, code=code)
    ) == code


def test_trace_goes_from_a_cell_to_the_values_that_make_it(results, cli):
    forecasts = api.load("s").table("forecasts")
    values = pd.read_csv(
        io.StringIO(cli("trace", "results/s/latest/forecasts.csv", "--row", 6, "--values"))
    )
    assert values["trained_on"].mean() == pytest.approx(forecasts["mean"][4])
    assert values["published"].iloc[-1] == made_up_data()["gdp"]["2014Q3"] + 1

    def behind(file, *options):
        found = json.loads(cli("trace", file, "--json", *options))
        return {(fit["model"], fit["origin"]) for fit in found["fits"]}

    both = ("mean", "walk")
    assert behind("results/s/latest/scores.csv", "--row", 7) == {
        (m, o) for m in both for o in ("2014Q1", "2014Q2")
    }
    assert behind("results/s/latest/figures/gdp-latest-forecast.png") == {
        (m, "2014Q4") for m in both
    }
    draws = next(results.glob("s/draws/walk/2014Q1*"))
    assert behind(draws) == {("walk", "2014Q1")} and "data.csv, SHA-256" in cli("trace", draws)


def test_a_tag_names_a_run_in_trace_and_verify(results, cli):
    cli("tag", f"s@{first_run(results)}", "first")
    assert f"run {first_run(results)}: intact" in cli("verify", "s@first")
    for name in ("s@first", "s@first/scores.csv"):
        assert f"run {first_run(results)}" in cli("trace", name)
    assert "has no run frist" in cli("verify", "s@frist", code=2)


def test_diff_names_causes_and_effects(results, cli):
    printed = cli("diff", f"s@{first_run(results)[:6]}", "s", "--output", "changes")
    assert "gdp revised in 2014Q3, from" in printed and "Code: no change" in printed
    moved = pd.read_csv("changes/changed_forecasts.csv").query("mean_old != mean_new")
    assert set(moved["origin"]) <= {"2014Q3", "2014Q4"} and len(moved) >= 6


def test_clean_spares_what_a_tag_or_the_latest_needs(results, cli, monkeypatch):
    tagged = shutil.copytree(results, "tagged", symlinks=True)
    cli("tag", f"s@{first_run(results)}", "2026Q1-committee", "--results", tagged)
    assert "already names" in cli("tag", "s", "2026Q1-committee", "--results", tagged, code=2)
    assert "2026Q1-committee" in cli("runs", "--results", tagged)
    assert "Nothing to remove" in cli("clean", "--results", tagged)
    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert "draws/mean: 2 files" in cli("clean") and cli("verify", results).count("intact") == 2
    cli("clean", "--yes")
    assert cli("verify", results).count("intact") == 1 and "(cleaned)" in cli("runs")


def test_an_export_is_a_crate_that_holds_data_only_if_asked(results, cli):
    cli("export", "s", "open.zip")
    names = zipfile.ZipFile("open.zip").namelist()
    assert any(name.endswith("/scores.csv") for name in names)
    assert not [
        name
        for name in names
        if any(map(name.__contains__, ["data/", "draws/", "forecasts", "figures", "report"]))
    ]
    cli("export", "s", "whole.zip", "--with-data")
    zipfile.ZipFile("whole.zip").extractall("unpacked")
    assert ROCrate("unpacked").get("#run")["instrument"]["name"] == "rollcast"
    assert api.load("s").manifest["digest"] in cli("verify", "unpacked")


def test_an_export_without_data_tells_nothing_of_the_machine_or_the_recessions(tmp_path, cli):
    folder = tmp_path / "private place"
    data = {"path": str(folder / "data.csv"), "recessions": str(folder / "slumps.csv")}
    study = write_study(folder, data=data | {"series": {"gdp": "growth"}})
    (made_up_data()["gdp"].diff() < 0).astype(int).to_csv(folder / "slumps.csv")
    rollcast("run", study, "--cores", 1, cwd=folder)
    cli("export", "s", tmp_path / "open.zip", "--results", folder / "results")
    with zipfile.ZipFile(tmp_path / "open.zip") as archive:
        texts = {name: archive.read(name) for name in archive.namelist()}
        archive.extractall(tmp_path / "unpacked")
    for private in (tmp_path.name, "private", "place/", '"2005Q1"'):
        assert [name for name, text in texts.items() if private.encode() in text] == []
    assert "No licence" in ROCrate(tmp_path / "unpacked").license["description"]


def test_a_released_run_is_recomputed_where_it_can_be_and_compared_with_a_new_one(results, cli):
    shutil.copytree(FORMAT_1 / "tiny", results / "tiny")
    assert "comparisons: dm, dm_p" in cli("verify", results / "tiny")
    assert "code of scoring" in cli("diff", "tiny", "s")
    run = api.load("tiny")
    forged = run.table("comparisons").eval("mean = mean * 0.99")
    forged.to_parquet(run.folder / "comparisons.parquet")
    report = run.report.read_text().replace(run.manifest["digest"], BLANK)
    seal(run.study, run.plan.run_path, list(run.manifest["files"]), report, {})
    assert "comparisons.parquet: mean do not follow" in cli("verify", run.study, code=1)


def test_results_of_format_1_open_whole(cli):
    """This folder is never regenerated: every later release must read it."""
    assert "intact" in cli("verify", FORMAT_1)
    assert "cannot be refitted" in cli("verify", FORMAT_1, "--refit", 9, code=1)
    run = api.load("tiny", FORMAT_1)
    draws, forecasts = run.draws("mean", "2014Q3"), run.table("forecasts")
    row = forecasts.query("model == 'mean' and origin == '2014Q3'").iloc[0]
    assert np.median(draws.query("horizon == 1")["value"]) == pytest.approx(row["median"])
    assert "trained on 2000Q2 to 2014Q3" in cli("trace", run.folder / "scores.csv")
