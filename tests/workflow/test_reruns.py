"""Whatever was edited and run before, a run's draws are those of a run from nothing."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, Backtest, write_study

import rollcast as api
from rollcast.audit.clean import unneeded
from rollcast.planning.history import History
from rollcast.workflow.jobs import score_share
from rollcast.workflow.preview import preview

MONTHS = pd.period_range("2011-01", "2015-06", freq="M", name="period")
MODEL = """
import helper

def paths(window, horizons, draws, rng):
    shift = float(open(f"shift-{window.data.index[-1].month % 2}.txt").read())
    return rng.normal(shift, helper.SD, (draws, horizons))
"""


class Project:
    def __init__(self, folder, rng):
        self.folder, self.rng, self.rows = folder, rng, len(MONTHS) - 6
        steps = rng.normal(0.002, 0.01, (len(MONTHS), 2))
        self.data = pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), MONTHS, ["a", "b"])
        self.settings = {"window": 12, "horizons": 13, "seed": 1, "targets": ["a"]}
        self.series = {"a": "growth", "b": "level"}
        self.files = {
            "mine.py": MODEL,
            "helper.py": "SD = 1",
            "shift-0.txt": "0",
            "shift-1.txt": "0",
        }

    def edit(self):
        rng = self.rng
        choices = {"window": [12, 20, "expanding"], "horizons": [13, 14], "seed": [1, 2]}
        choices["targets"] = [["a"], ["a", "b"]]
        match rng.integers(8):
            case 0 | 1 | 2:
                self.data.iloc[rng.integers(self.rows), rng.integers(2)] *= 1.05
            case 3:
                self.rows = len(MONTHS) - rng.integers(5, 8)
            case 4:
                name = rng.choice(list(choices))
                self.settings[name] = choices[name][rng.integers(len(choices[name]))]
            case 5:
                self.series["a"] = rng.choice(["growth", "yoy", "diff"])
            case 6:
                self.files["helper.py"] = f"SD = {rng.integers(1, 4)}"
            case 7:
                self.files[f"shift-{rng.integers(2)}.txt"] = str(rng.integers(3))

    def run(self, name):
        mine = {"type": "python", "function": "mine.py:paths", "draws": 16}
        study = write_study(
            self.folder / name,
            self.data[: self.rows],
            data={"path": "data.csv", "series": self.series},
            origins={"first": "2014-10"},
            models={"mean": {"type": "mean", "draws": 16}, "mine": mine},
            **self.settings,
        )
        for file, text in self.files.items():
            (study.parent / file).write_text(text)
        run = Backtest(study)
        return run.plan.key, [(run.site.study / fit.path).read_bytes() for fit in run.plan.fits]


@pytest.mark.parametrize("seed", range(4))
def test_after_any_edits_a_rerun_equals_a_run_from_nothing(seed, tmp_path):
    project = Project(tmp_path, np.random.default_rng(seed))
    for _ in range(12):
        assert project.run("kept") == project.run("fresh")
        shutil.rmtree(tmp_path / "fresh")
        project.edit()


def test_a_key_covers_the_levels_before_a_short_window(tmp_path, rng):
    project = Project(tmp_path, rng)
    before = project.run("kept")
    project.data.loc["2013-02", "a"] *= 1.3
    assert before[1] != project.run("kept")[1] == project.run("fresh")[1]


def test_the_current_fit_is_tighter_and_keeps_its_posterior(tmp_path):
    models = {"ar": "ar_sv"}
    run = Backtest(write_study(tmp_path, models=models, origins={"first": "2014Q3"}))
    backtest, current = (run.read(fit) for fit in run.plan.fits)
    assert [fit.lineage["settings"]["tolerance"] for fit in (backtest, current)] == [0.1, 0.05]
    (stored,) = run.site.study.glob("posteriors/*/*")
    posterior = api.Run(run.site.study / run.plan.run_path).posterior("ar")
    assert stored.name.startswith("2014Q4") and {len(x) for x in posterior.values()} == {4}
    before = stored.read_bytes()
    stored.unlink()
    score_share(run.site, 0, 1)
    assert stored.read_bytes() == before


def test_a_released_run_is_an_upgrade_away_and_its_fits_can_be_kept(tmp_path):
    shutil.copytree(ROOT / "tests/audit/format-1", results := tmp_path / "results")
    old = History(results / "tiny").plan()
    data = api.load("tiny", results).vintages[""].rename_axis("period")
    settings = {"name": "tiny", "origins": {"first": "2014Q3"}}
    settings["models"] = {"mean": {"type": "mean", "draws": 16}}
    found = preview([write_study(tmp_path, data, **settings)], results)["studies"]["tiny"]
    assert [reason["reason"][:10] for reason in found["reasons"]] == ["an upgrade"]
    run = Backtest(write_study(tmp_path, data, **settings, keep_fits=old.key))
    assert run.plan.fits_by_model["mean"].keys() == old.fits_by_model["mean"].keys()
    assert len(run.tables()["forecasts"]) == 4
    history = History(results / "tiny")
    history.record_study_file(run.plan.key, tmp_path / "study.yaml")
    history.record("finished", run.plan.key, seconds={})
    assert unneeded(history) == []  # the released run may be another study's latest
