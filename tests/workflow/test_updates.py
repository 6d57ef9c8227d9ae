"""After each kind of change, `plan` predicts the fits, and the tables are as from nothing."""

import json
import shutil

import pandas as pd
import pytest
from support import ROOT, made_up_data, rollcast, table_bytes, write_study

from rollcast.planning.history import History
from rollcast.planning.planner import plan_study
from rollcast.workflow.preview import preview

MODELS = {"mean": {"type": "mean"}, "ar": {"type": "arima", "order": [0, 0, 0]}}


class Project:
    """Four origins of two models, run on a copy of the code that a test can edit."""

    def __init__(self, folder):
        self.folder = folder

    def write(self, table=None, **changes):
        write_study(self.folder, table, **{"models": MODELS} | changes)

    def edit(self, module, old, new):
        path = self.folder / "code/src/rollcast" / module
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new))

    def rollcast(self, *arguments, env=None, **options):
        env = {"PYTHONPATH": str(self.folder / "code/src")} | (env or {})
        return rollcast(*arguments, cwd=self.folder, env=env, **options)

    def expect(self, fits, reason=None, env=None, tables=None):
        """`tables` are those of a run from nothing, where they are known already."""
        found = json.loads(self.rollcast("plan", "study.yaml", "--json", env=env))
        reasons = [each["reason"] for each in found["studies"]["s"]["reasons"]]
        assert (found["fits_to_run"], reasons) == (fits, [reason] * bool(fits))
        assert f"s: {fits} fits to run" in self.rollcast("run", "study.yaml", "--cores", 1, env=env)
        if tables is None:
            self.rollcast("run", "study.yaml", "--results", "fresh", "--cores", 1)
            tables = table_bytes(self.folder / "fresh/s/latest")
            shutil.rmtree(self.folder / "fresh")
        assert self.tables() == tables != {}

    def tables(self):
        return table_bytes(self.folder / "results/s/latest")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("finished"))
    for part in ("src", "rules", "profiles"):
        shutil.copytree(ROOT / part, project.folder / "code" / part)
    shutil.copy(ROOT / "Snakefile", project.folder / "code")
    project.write()
    project.rollcast("run", "study.yaml", "--cores", 1)
    return project


@pytest.fixture
def project(finished, tmp_path):
    """Moved, and without Snakemake's records: that too must refit nothing."""
    shutil.copytree(
        finished.folder,
        tmp_path / "moved",
        symlinks=True,
        ignore=shutil.ignore_patterns(".snakemake"),
    )
    return Project(tmp_path / "moved")


def test_changes_that_refit_nothing(project, finished):
    project.write(made_up_data().assign(other=1))  # touches the file, and changes an unused column
    project.edit("models/naive.py", "that any model should beat", "to beat")
    project.edit("report/summary/verdict.py", "No model can", "None can")
    project.expect(
        0,
        env={"NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR"},
        tables=finished.tables(),
    )
    project.write(models={"average": MODELS["mean"], "ar": MODELS["ar"]})
    project.expect(0)


def test_wording_and_style_rescore_nothing_but_scoring_code_does(project, finished):
    first = History(project.folder / "results/s").last("finished")
    project.edit("planning/task.py", "should have one shape", "need one shape")
    project.edit("store/draws.py", "holds another fit", "is another fit's")
    project.edit("errors.py", "Did you mean", "Perhaps")
    project.edit("models/arima/__init__.py", "Autoregressive lags.", "Lags.")
    project.edit("report/page/page.css", "80rem", "69rem")
    printed = project.rollcast("run", "study.yaml", "--", "--quiet", "host")
    assert "0 fits to run" in printed and "rule report" in printed and "rule score" not in printed
    assert "69rem" in (project.folder / "results/s/latest/report.html").read_text()
    assert History(project.folder / "results/s").last("finished") != first
    assert project.tables() == finished.tables() and "intact" in project.rollcast(
        "verify", "results"
    )
    project.edit("evaluation/forecasts.py", '"q05": 0.05', '"q05": 0.06')
    project.rollcast("run", "study.yaml")
    assert project.tables()["current.csv"] != finished.tables()["current.csv"]


def test_an_edit_to_the_tests_of_accuracy_leaves_no_stale_result(project):
    project.write(origins={"first": "2012Q1"})  # with fewer origins, nothing is tested
    project.rollcast("run", "study.yaml", "--cores", 1)
    before = project.tables()
    project.edit("evaluation/evidence.py", "SIMULATIONS = 4000", "SIMULATIONS = 3000")
    assert "0 fits to run" in project.rollcast("run", "study.yaml", "--cores", 1)
    changed = {name for name, table in project.tables().items() if table != before[name]}
    assert changed == {"comparisons.csv", "loss_differences.csv"}


def test_the_code_that_writes_a_draw_file_is_in_its_key(project):
    project.edit(
        "store/draws.py",
        'compression="zstd",\n            use',
        'compression="none",\n            use',
    )
    assert "8 fits to run" in project.rollcast("plan", "study.yaml")


@pytest.mark.parametrize("own_file", [False, True])
def test_a_copy_that_followed_the_link_to_the_latest_run_carries_on(own_file, project):
    study = project.folder / "results/s"
    shutil.copytree(study / "latest", study / "copy")
    (study / "latest").unlink()
    (study / "copy").rename(study / "latest")
    if own_file:
        (study / "latest/notes.txt").write_text("mine")
    project.write(made_up_data(61))
    project.rollcast("run", "study.yaml")
    assert "2015Q1" in set(pd.read_csv(study / "latest/current.csv")["origin"])
    assert (study / "latest").is_symlink() and len(list(study.rglob("notes.txt"))) == own_file


def test_a_study_from_another_folder_cannot_take_over_a_name(project, cli):
    other = write_study(project.folder / "uk", made_up_data(seed=1))
    results = project.folder / "results"
    assert "holds the results of" in cli("run", other, "--results", results, code=2)
    (project.folder / "study.yaml").unlink()
    assert "fits to run" in cli("plan", other, "--results", results)


def test_a_copied_run_stays_sealed(project):
    assert not list(project.folder.glob("results/s/logs/**/*.log"))
    run = project.folder / "results/s/latest"
    (run / "scores.parquet").touch()
    before = (run / "manifest.json").stat().st_ino
    with (run / "manifest.json").open():  # held, so that a new file could not take its number
        project.rollcast("run", "study.yaml")
        assert (run / "manifest.json").stat().st_ino == before


def test_changes_to_the_data(project, finished):
    project.write(made_up_data(61))
    project.expect(2, "new origin")
    revised = made_up_data(61)
    revised.loc["2014Q3", "gdp"] += 1
    project.write(revised)
    project.expect(6, "gdp revised from 2014Q3")
    project.write()
    project.expect(0, tables=finished.tables())


def test_changes_to_the_models(project):
    changed = MODELS | {"mean": {"type": "mean", "draws": 100}}
    project.write(models=changed)
    project.expect(4, "settings changed (draws 2000 -> 100)")
    project.write(models=changed | {"walk": "random_walk"})
    project.expect(4, "new model")


def test_an_upgrade_refits_the_models_that_import_it_unless_they_are_kept(project, finished):
    project.edit("models/naive.py", "ROUNDING = 1e-9", "ROUNDING = 1e-8")
    run = History(project.folder / "results/s").last("finished")
    printed = project.rollcast("plan", "study.yaml")
    assert "an upgrade of the model's code: 4 origins x 1 model (mean)" in printed
    assert f"keep_fits: '{run}'" in printed
    project.write(keep_fits=run)
    project.expect(0, tables=finished.tables())
    assert "4 fits are kept" in (project.folder / "results/s/latest/report.html").read_text()
    project.write()
    project.expect(4, "an upgrade of code or libraries")


def test_edits_during_a_run_cannot_mix_versions(project, finished):
    vandal = "def paths(window, horizons, draws, rng):\n    import pathlib\n"
    for name in ("data.csv", "study.yaml"):
        vandal += f"    pathlib.Path({str(project.folder / name)!r}).write_text('gone')\n"
    vandal += (
        "    pathlib.Path(__file__).write_text('paths = lambda w, h, d, r: r.random((d,h))')\n"
    )
    (project.folder / "vandal.py").write_text(
        vandal + "    return rng.normal(size=(draws, horizons))\n"
    )
    project.write(
        models=MODELS | {"vandal": {"type": "python", "function": "vandal.py:paths"}}, seed=2
    )
    printed = project.rollcast("run", "study.yaml", "--cores", 1, fails=True)
    assert printed.count("changed since this run was planned") == 3
    draws = project.folder / "results/s/draws"
    assert [len(list(draws.glob(f"{model}/*"))) for model in ("mean", "vandal")] == [8, 1]
    assert project.tables() == finished.tables()


def test_plan_between_two_real_vintages(real_data, tmp_path):
    def study(vintage):
        data = {"path": str(real_data / f"fred-qd/{vintage}-QD.csv"), "series": {"GDPC1": "fred"}}
        return write_study(tmp_path, data=data, origins={"first": "2018Q1"}, models={"m": "mean"})

    rollcast("run", study("2025-06"), "--cores", 1, cwd=tmp_path)
    old, new = (
        pd.read_csv(real_data / f"fred-qd/{v}-QD.csv", skiprows=[1, 2])["GDPC1"].dropna()
        for v in ("2025-06", "2025-10")
    )
    revised = pd.Period("1959Q1") + int((old != new[: len(old)]).idxmax())
    origins = plan_study(study("2025-10"), tmp_path).plan.origins
    found = preview([tmp_path / "study.yaml"], tmp_path / "results")
    assert 0 < found["fits_reused"] == sum(origin < str(revised) for origin in origins)
    assert found["studies"]["s"]["reasons"][0]["reason"] == f"GDPC1 revised from {revised}"
