"""What a user sees of Snakemake, and a system that has no symbolic links."""

import os
import subprocess
from types import SimpleNamespace

import pandas as pd
import pytest
from snakemake.scheduling.job_scheduler import JobRateLimiter
from snakemake.settings.types import MaxJobsPerTimespan
from support import command, made_up_data, rollcast, write_study

from rollcast.workflow.launch import lighten

NO_LINKS = """
import os

def refuse(*arguments, **options):
    raise OSError(95, "Operation not supported")

os.symlink = os.link = refuse
"""


def test_a_run_needs_no_links_and_prints_no_chatter(tmp_path, cli):
    (tmp_path / "sitecustomize.py").write_text(NO_LINKS)
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    study = tmp_path / "results/s"
    for periods in (60, 61):
        done = subprocess.run(
            command("run", write_study(tmp_path, made_up_data(periods)), "--cores", 1),
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )
        assert (done.returncode, done.stderr) == (0, "") and "of its own" not in done.stdout
    assert [path.name for path in study.glob("latest*")] == ["latest"]
    assert not any(path.is_symlink() for path in tmp_path.rglob("*"))
    assert set(pd.read_csv(study / "latest/current.csv")["origin"]) == {"2015Q1"}
    assert "intact" in cli("verify", study / "latest")
    assert "fits of s" in cli("trace", study / "latest/scores.csv", "--row", 2)


def test_errors_stay_visible(tmp_path):
    study = write_study(tmp_path, models={"own": {"type": "python", "function": "own.py:fail"}})
    (tmp_path / "own.py").write_text("def fail(window, horizons, draws, rng):\n    return 1 / 0\n")
    printed = rollcast("run", study, "--cores", 1, cwd=tmp_path, fails=True)
    assert "ZeroDivisionError" in printed and "WorkflowError" not in printed
    assert "--nonsense" in rollcast("run", study, "--", "--nonsense", cwd=tmp_path, fails=True)


@pytest.mark.parametrize(
    ("subsample", "rate", "is_own"), [(None, "100/1s", False), (3, "5/1m", True)]
)
def test_a_users_own_scheduling_stands(subsample, rate, is_own):
    limiter = JobRateLimiter(MaxJobsPerTimespan.parse_choice(rate))
    scheduler = SimpleNamespace(subsample=subsample, job_rate_limiter=limiter)
    lighten(scheduler, cores=2)
    assert (scheduler.subsample, scheduler.job_rate_limiter) == (
        (3, limiter) if is_own else (8, None)
    )
