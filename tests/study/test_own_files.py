"""A user's model is refitted when a file of theirs that it used changes, and only then."""

import zipfile

import pandas as pd
import pytest
from support import Backtest, rollcast, write_study

from rollcast.planning.history import History
from rollcast.workflow.preview import preview

MODEL = """
import numpy as np
{top}

def paths(window, horizons, draws, rng):
    with open("calls.log", "a") as log:
        log.write("called")
    return np.full((draws, horizons), float({value})) + rng.normal(0, 0.001, (draws, horizons))
"""
REMEMBERS = "import functools\nread = functools.cache(lambda: open('level.txt').read())"
SCRATCH = """
import os, tempfile

def through_a_program():
    with tempfile.TemporaryDirectory() as folder:
        os.system(f"cp level.txt {folder}/out")
        return open(f"{folder}/out").read()
"""
WAYS = {  # the top of the model's file, its value, and the file that holds that
    "a helper": ("import helper", "helper.LEVEL", "helper.py"),
    "a package": ("from tools import deep", "deep.LEVEL", "tools/deep.py"),
    "a late import": (
        "import importlib",
        "importlib.import_module('help' + 'er').LEVEL",
        "helper.py",
    ),
    "a file at the top": ("LEVEL = open('level.txt').read()", "LEVEL", "level.txt"),
    "a file that is remembered": (REMEMBERS, "read()", "level.txt"),
    "a shell's script": ("import subprocess", "subprocess.getoutput('cat level.txt')", "level.txt"),
    "a program's scratch file": (SCRATCH, "through_a_program()", "level.txt"),
    "compiled code, on text": (
        "import pyarrow.csv",
        "pyarrow.csv.read_csv('level.csv').column_names[0]",
        "level.csv",
    ),
    "a file further up": ("", "np.loadtxt('../level.txt')", "../level.txt"),
    "compiled code": (
        "import pyarrow.parquet as pq",
        "pq.read_table('l.parquet')[0][0].as_py()",
        "l.parquet",
    ),
}


def project(folder, way="a helper", level=1, **changes):
    top, value, file = WAYS[way]
    model = {"type": "python", "function": "mine.py:paths", "draws": 8}
    study = write_study(folder, models={"mine": model}, **changes)
    (folder / "mine.py").write_text(MODEL.format(top=top, value=value))
    (path := folder / file).parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pd.DataFrame({"level": [level]}).to_parquet(path)
    else:
        path.write_text(f"LEVEL = {level}" if path.suffix == ".py" else f"{level}\n")
    return study


def means(run):
    return set(run.tables()["forecasts"]["mean"].round(1))


@pytest.mark.parametrize("way", WAYS)
def test_a_change_refits_and_a_change_back_does_not(way, tmp_path):
    folder = tmp_path / "study"
    assert means(Backtest(project(folder, way, 1))) == {1}
    assert means(Backtest(project(folder, way, 2))) == {2}
    (folder / "notes.txt").write_text("unrelated")
    run = Backtest(project(folder, way, 1))
    assert means(run) == {1}
    assert (folder / "calls.log").read_text() == "called" * 8
    (copy,) = run.plan.own_file_paths
    assert zipfile.ZipFile(run.site.study / copy).namelist() == [WAYS[way][2].removeprefix("../")]


def test_a_model_in_ones_own_package_is_refitted_when_its_helper_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (package := tmp_path / "my_package").mkdir()
    (package / "__init__.py").write_text("from .model import paths")
    (package / "model.py").write_text(MODEL.format(top="from .helper import K", value="K"))
    model = {"type": "python", "function": "my_package.model:paths", "draws": 8}
    study = write_study(tmp_path / "study", models={"a": model, "b": model})  # with the same keys
    for level in (1, 2):
        (package / "helper.py").write_text(f"K = {level}")
        assert means(Backtest(study)) == {level}


def test_a_new_file_in_a_folder_that_is_searched_refits(tmp_path):
    study = project(tmp_path)
    search = "len(list(pathlib.Path().rglob('*.adjustment')))"
    (tmp_path / "mine.py").write_text(MODEL.format(top="import pathlib", value=search))
    for number in (1, 2):
        (tmp_path / f"{number}.adjustment").touch()
        assert means(Backtest(study)) == {number}


@pytest.mark.parametrize("file", ["helper.py", "mine.py"])
def test_an_edit_of_ones_own_is_no_upgrade_and_cannot_be_kept(file, tmp_path):
    run = Backtest(study := project(tmp_path))
    History(run.site.study).record("finished", run.plan.key, seconds={})
    project(tmp_path, keep_fits=run.plan.key)
    (tmp_path / file).write_text((tmp_path / file).read_text() + "\nEDITED = True")
    found = preview([study], tmp_path / "results")["studies"]["s"]
    assert found["fits_to_run"] == 4 and not found["notes"]
    assert found["reasons"][0]["reason"] == f"your model's {file} changed"


def test_two_studies_in_one_command_each_get_their_own_helper(tmp_path, cli):
    studies = [project(tmp_path / name, level=n, name=name) for n, name in enumerate("ab")]
    rollcast("run", *studies, "--cores", 1, cwd=tmp_path / "a")
    results = tmp_path / "a/results"
    for level, name in enumerate("ab"):
        current = pd.read_csv(results / name / "latest/current.csv")
        assert set(current["mean"].round(1)) == {level}
    assert cli("verify", results).count("intact") == 2
    assert "read helper.py" in cli("trace", results / "b/latest/scores.csv")
    assert rollcast("run", *studies, cwd=tmp_path / "a").count("0 fits to run") == 2
    assert len(list(results.glob("*/runs/*"))) == 2 and "Nothing" in cli(
        "clean", "--results", results
    )


TABLES = """
import dataclasses, pandas as pd, rollcast

def paths(window, horizons, draws, rng, name, columns):
    forecast = rollcast.Forecast.univariate(rng.normal(size=(draws, horizons)), 0.0, 1.0)
    return dataclasses.replace(forecast, tables={name: pd.DataFrame(columns)})
"""


def with_tables(folder, **options):
    model = {"type": "python", "function": "tables.py:paths"}
    study = write_study(folder, models={k: model | {"options": v} for k, v in options.items()})
    (folder / "tables.py").write_text(TABLES)
    return Backtest(study).tables()


def test_models_tables_may_share_a_name_and_displace_nothing(tmp_path):
    tables = with_tables(
        tmp_path,
        a={"name": "notes", "columns": {"x": [1, 2], "model": ["p", "q"], "z": [True, False]}},
        b={"name": "notes", "columns": {"x": ["text"], "y": [0.5], "z": [0.5]}},
        c={"name": "Scores", "columns": {"z": [1]}},
    )
    tables["notes"].to_parquet(tmp_path / "notes.parquet")
    assert tables["notes"].groupby("model")["y"].count().to_dict() == {"a": 0, "b": 4}
    assert "crps" in tables["scores"] and "z" in tables["own_Scores"]
    with pytest.raises(ValueError, match="cannot name a table"):
        with_tables(tmp_path, a={"name": "../x", "columns": {"z": [1]}})
