import subprocess
import time

import pytest
from support import command, made_up_data, rollcast, table_bytes, write_study

pytestmark = pytest.mark.slurm
# This cluster has no accounting database to ask.
ON_SLURM = ["--slurm", "--", "--slurm-status-command", "squeue", "--slurm-no-account"]
ON_SLURM += ["--slurm-init-seconds-before-status-checks", 2]


def draws(study):
    return {path.relative_to(study): path.read_bytes() for path in study.glob("draws/*/*.parquet")}


def test_a_study_survives_a_cancelled_job_and_equals_a_local_run(tmp_path):
    models = {"mean": "mean", "ar_sv": {"type": "ar_sv", "chains": 1, "warmup": 50, "thin": 1}}
    write_study(tmp_path, made_up_data(400), models=models, origins={"first": "2010Q1"})
    started = time.monotonic()
    rollcast("run", "study.yaml", "--results", "local", cwd=tmp_path)
    local, started = time.monotonic() - started, time.monotonic()

    run = subprocess.Popen(command("run", "study.yaml", *ON_SLURM), cwd=tmp_path)
    while run.poll() is None and not list(tmp_path.glob("results/s/draws/ar_sv/*.parquet")):
        time.sleep(0.1)
    cancelled = subprocess.check_output(["squeue", "--noheader", "--format=%i"], text=True).split()
    subprocess.run(["scancel", *cancelled], check=True)
    assert cancelled and len(draws(tmp_path / "results/s")) < 720
    assert run.wait() == 0
    print(f"Overhead: {(time.monotonic() - started - local) / 720:.3f} s a fit")
    assert draws(tmp_path / "results/s") == draws(tmp_path / "local/s")
    assert table_bytes(tmp_path / "results/s/latest") == table_bytes(tmp_path / "local/s/latest")
