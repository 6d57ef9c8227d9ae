import io
import json
import os
import signal
import subprocess
import time
from collections import Counter

import pandas as pd
import psutil
import pytest
from rich.console import Console
from support import ROOT, Backtest, command, rollcast, table_bytes, write_study

from rollcast.planning.history import History
from rollcast.planning.planner import plan_study
from rollcast.workflow.batches import MOST_JOBS, Batches
from rollcast.workflow.launch import RUN_VARIABLE, open_engine
from rollcast.workflow.progress import FitProgress
from rollcast.workflow.site import Launch

# It does whatever a file beside it says, at one origin.
MOODY = """
import os, pathlib, time

def paths(window, horizons, draws, rng, pause=0):
    mood = pathlib.Path(__file__).with_name("mood")
    time.sleep(pause)
    if mood.exists() and str(window.data.index[-1]) == "2014Q2":
        exec(mood.read_text())
    return rng.normal(size=(draws, horizons))
"""
RUN = ["run", "study.yaml", "--cores", 1]


def moody_study(folder, mood=None, pause=0, **changes):
    model = {"type": "python", "function": "moody.py:paths", "options": {"pause": pause}}
    write_study(folder, models={"mean": "mean", "moody": model}, **changes)
    (folder / "moody.py").write_text(MOODY)
    if mood:
        (folder / "mood").write_text(mood)
    return folder


def start(folder, *arguments):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return psutil.Popen(command(*arguments or RUN), cwd=folder, start_new_session=True, **quiet)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = moody_study(tmp_path_factory.mktemp("undisturbed"))
    rollcast(*RUN, cwd=folder)
    return table_bytes(folder / "results/s/latest")


@pytest.mark.parametrize(
    ("mood", "cause"),
    [
        ("raise OSError(28, 'No space left on device')", "No space left"),
        ("os._exit(1)", "Worker"),
        ("raise SystemExit(3)", "sys.exit(3)"),
    ],
    ids=["error", "dead worker", "exit"],
)
def test_one_failing_fit_lets_the_others_finish(mood, cause, tmp_path, undisturbed, cli):
    printed = rollcast(*RUN, cwd=moody_study(tmp_path, mood), fails=True)
    (log,) = tmp_path.glob("results/s/logs/moody/*")
    assert all(part in printed for part in ("moody for gdp at 2014Q2", cause, str(log)))
    assert "7 of 8 fits done" in cli("status", "--results", tmp_path / "results")
    if cause == "No space left":
        rollcast(*RUN, "--skip-failed", cwd=tmp_path)
        assert pd.read_csv(tmp_path / "results/s/latest/scores.csv")["n"].tolist() == [2, 1, 2, 1]
    (tmp_path / "mood").unlink()
    assert "1 fits to run" in rollcast(*RUN, cwd=tmp_path)
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed
    assert not list(tmp_path.glob("results/s/logs/**/*.log"))


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C"])
def test_a_stopped_run_leaves_no_worker_and_carries_on(how, tmp_path, undisturbed, cli):
    running = start(moody_study(tmp_path, "mood.unlink(); time.sleep(600)"))
    wait_for(lambda: not (tmp_path / "mood").exists())
    assert "is running" in cli("status", "--results", tmp_path / "results")
    workers = running.children(recursive=True)
    running.kill() if how == "kill -9" else os.killpg(running.pid, signal.SIGINT)
    assert running.wait(60) != 0
    wait_for(lambda: all(map(is_gone, workers)))
    left = 8 - len(list(tmp_path.glob("results/s/draws/*/*.parquet")))
    assert f"{left} fits to run" in rollcast(*RUN, cwd=tmp_path)
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed


def test_sigterm_ends_a_run_at_once_and_names_the_fit_that_hangs(tmp_path):
    moody_study(tmp_path, "mood.unlink(); time.sleep(600)")
    with subprocess.Popen(command(*RUN), cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        wait_for(lambda: not (tmp_path / "mood").exists())
        run.terminate()
        assert "Under way: s: moody for gdp at 2014Q2" in run.communicate(timeout=60)[1]
    assert run.returncode == 128 + signal.SIGTERM


def test_a_fit_that_takes_far_too_long_is_named_while_it_runs(monkeypatch):
    monkeypatch.setattr("rollcast.workflow.progress.SLOW_SECONDS", 0.01)
    console, model = Console(file=io.StringIO()), ("s", "m")
    progress = FitProgress(console, Counter([model]), {model: 0}, 1)
    with progress.under_way(model, "m at 2014Q2", 1):
        wait_for(lambda: "m at 2014Q2 is still running" in console.file.getvalue())
    progress.stop()


def test_skip_failed_works_on_a_first_run(tmp_path, cli):
    printed = rollcast(*RUN, "--skip-failed", cwd=moody_study(tmp_path, "1 / 0"))
    assert "left out" in printed and "moody for gdp at 2014Q2" in printed
    assert pd.read_csv(tmp_path / "results/s/latest/scores.csv")["n"].tolist() == [2, 1, 2, 1]
    assert "intact" in cli("verify", tmp_path / "results")
    (tmp_path / "mood").unlink()
    assert "left out" not in rollcast(*RUN, "--skip-failed", cwd=tmp_path)


def test_clean_spares_a_stopped_runs_fits_after_a_smaller_run(tmp_path, cli):
    rollcast(*RUN, cwd=moody_study(tmp_path, "1 / 0"), fails=True)
    rollcast(*RUN, cwd=moody_study(tmp_path, origins={"first": "2014Q4"}))
    results = ["--results", tmp_path / "results"]
    assert "Nothing to remove" in cli("clean", *results)
    assert "draws/mean: 3 files" in cli("clean", "--stopped", "--yes", *results)


def test_two_runs_take_turns_and_a_damaged_file_is_refitted(tmp_path, undisturbed, cli):
    assert [run.wait() for run in [start(moody_study(tmp_path)), start(tmp_path)]] == [0, 0]
    cut, swapped, other, *_ = sorted(tmp_path.glob("results/s/draws/mean/*"))
    cut.write_bytes(cut.read_bytes()[:-100])
    swapped.write_bytes(other.read_bytes())
    moody_study(tmp_path, baseline="mean")  # the same tables, under a new run
    assert rollcast(*RUN, cwd=tmp_path).count("Refitting") == 2
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed
    assert cli("verify", tmp_path / "results").count("intact") == 2


def test_a_run_outlives_the_reader_of_its_output(tmp_path, undisturbed):
    with subprocess.Popen(command(*RUN), cwd=moody_study(tmp_path), stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.stdout.close()
        assert run.wait(120) == 0
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed


def test_a_run_that_was_killed_while_scoring_again_carries_on(tmp_path, undisturbed, cli):
    """Snakemake removes a job's output before it starts the job."""
    rollcast(*RUN, cwd=moody_study(tmp_path))
    (tmp_path / "results/s/latest/scores.parquet").unlink()
    rollcast(*RUN, cwd=tmp_path)
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed
    assert "intact" in cli("verify", tmp_path / "results")


def test_batches_give_the_same_tables(tmp_path, undisturbed):
    rollcast(*RUN, "--", "--config", "batch_minutes=0.03", cwd=moody_study(tmp_path))
    assert len(list(tmp_path.glob("results/s/batches/*/*"))) == 4
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed


def test_a_cluster_run_keeps_the_sites_account_and_batches_by_measured_time(tmp_path, monkeypatch):
    from snakemake.cli import parse_args

    (tmp_path / "config.yaml").write_text("default-resources: {slurm_account: macro}")
    profiles = ["--profile", str(tmp_path), "--workflow-profile", str(ROOT / "profiles/slurm")]
    _, given = parse_args([*profiles, "--executor", "local"])
    assert "slurm_account" in given.default_resources

    run = Backtest(moody_study(tmp_path) / "study.yaml")
    History(run.site.study).record("finished", run.plan.key, seconds={"moody": 300})
    launch = Launch(str(tmp_path / "results"), {"s": (run.plan.key, str(tmp_path))}, False)
    monkeypatch.setenv(RUN_VARIABLE, json.dumps(launch))
    batches = open_engine({"other": 1}, is_on_cluster=lambda: True).studies["s"].batches
    assert [len(batches.of(model)) for model in ("mean", "moody")] == [1, 2]


def test_a_run_that_cannot_fit_in_memory_is_refused_and_plan_shows_it(tmp_path, cli):
    series = {"path": "data.csv", "series": dict.fromkeys(["gdp", "cpi", "other"], "growth")}
    models = {"m": {"type": "bvar_sv", "chains": 256, "draws": 1_000_000}}
    study = write_study(tmp_path, data=series, models=models, horizons=240)
    assert "GB of memory" in cli("plan", study, "--results", tmp_path / "results")
    assert "GB of memory, and this machine has" in rollcast(*RUN, cwd=tmp_path, fails=True)


def test_a_huge_study_shares_its_quick_fits_among_few_jobs(tmp_path):
    grid = {"type": "mean", "grid": {"draws": list(range(10, 56))}}
    study = write_study(tmp_path, models={"m": grid}, origins={"first": "2004Q1"})
    plan = plan_study(study, tmp_path).plan
    batches = Batches(plan, None)
    assert len(plan.fits) > MOST_JOBS and len(batches.outputs(plan.fits)) == len(plan.models)
    shared = [fit for model in plan.models for batch in batches.of(model) for fit in batch]
    assert sorted(shared) == sorted(plan.fits)
    assert len(Batches(plan, 0).outputs(plan.fits)) == len(plan.fits)


@pytest.mark.slow
def test_fifty_kills_at_random_moments(tmp_path, rng, cli):
    """Some finished fits are deleted along the way, so that there is always work to kill."""
    settings = {"pause": 0.1, "origins": {"first": "2004Q1"}, "figures": None}
    rollcast(*RUN, cwd=moody_study(tmp_path / "calm", **settings))
    stormy = moody_study(tmp_path / "stormy", **settings)
    draws, log = stormy / "results/s/draws", stormy / "results/s/runs.jsonl"
    log.parent.mkdir(parents=True)
    log.touch()
    for kill in range(50):
        size, running = log.stat().st_size, start(stormy, *RUN[:-1], 2)
        while kill % 5 and running.poll() is None and log.stat().st_size == size:
            time.sleep(0.05)  # most kills wait until the jobs have begun
        time.sleep(rng.uniform(0, 2 + kill / 15))
        finished = set(draws.glob("*/*.parquet"))
        if running.poll() is None:
            os.killpg(running.pid, signal.SIGKILL)
        running.wait()
        assert finished <= set(draws.glob("*/*.parquet"))
        for path in sorted(finished)[kill % 7 :: 11] if kill % 4 == 3 else []:
            path.unlink()
    rollcast(*RUN, cwd=stormy)
    assert table_bytes(stormy / "results/s/latest") == table_bytes(
        tmp_path / "calm/results/s/latest"
    )
    cli("verify", stormy / "results")
