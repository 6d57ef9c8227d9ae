import os
import signal
import subprocess
import time

import pandas as pd
import psutil
import pytest
from support import command, rollcast, table_bytes, write_study

from rollcast.planning.planner import plan_study
from rollcast.workflow.batches import MOST_JOBS, Batches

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
    [("raise OSError(28, 'No space left on device')", "No space left"), ("os._exit(1)", "Worker")],
    ids=["error", "dead worker"],
)
def test_one_failing_fit_lets_the_others_finish(mood, cause, tmp_path, undisturbed, cli):
    printed = rollcast(*RUN, cwd=moody_study(tmp_path, mood), fails=True)
    (log,) = tmp_path.glob("results/s/logs/moody/*")
    assert all(part in printed for part in ("moody for gdp at 2014Q2", cause, str(log)))
    assert "7 of 8 fits done" in cli("status", "--results", tmp_path / "results")
    if cause != "Worker":
        rollcast(*RUN, "--skip-failed", cwd=tmp_path)
        assert pd.read_csv(tmp_path / "results/s/latest/scores.csv")["n"].tolist() == [2, 1, 2, 1]
    (tmp_path / "mood").unlink()
    assert "1 fits to run" in rollcast(*RUN, cwd=tmp_path)
    assert table_bytes(tmp_path / "results/s/latest") == undisturbed and not log.exists()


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
