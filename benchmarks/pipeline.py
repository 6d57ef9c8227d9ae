"""The pipeline as users call it: the engine's cost, and each command's."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.support import MONTHLY, PEERS, data_file, gnp_growth, peer_python
from rollcast.workflow.jobs import warm_up

ROOT = Path(__file__).parent.parent
ROLLCAST = [sys.executable, "-m", "rollcast"]


def measure(name, command, folder):
    """Wall seconds, CPU seconds with and without the workers', and the largest process's memory."""
    started, cpu, peak = time.monotonic(), {}, 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    main = psutil.Popen(list(map(str, command)), cwd=folder, **quiet)
    while main.poll() is None:
        try:
            for process in [main, *main.children(recursive=True)]:
                cpu[process.pid] = sum(process.cpu_times()[:2])
                peak = max(peak, process.memory_info().rss)
        except psutil.Error:
            pass
        time.sleep(min(0.01 + (time.monotonic() - started) / 50, 0.5))
    if main.returncode:
        raise RuntimeError(f"{name} failed")
    times = {"wall s": time.monotonic() - started, "CPU s": sum(cpu.values())}
    return {"": name, **times, "main process": cpu[main.pid], "peak MB": peak // 10**6}


def _write_study(folder, table, **study):
    table.to_csv(Path(folder, "data.csv"))
    Path(folder, "study.yaml").write_text(json.dumps({"name": "study", **study}))


def engine():
    """Fits that cost next to nothing, so that what is left is the engine and scoring."""
    periods = pd.period_range("1900-01", periods=1101, freq="M")
    data = pd.DataFrame({"x": np.random.default_rng(0).normal(size=1101)}, periods)
    for models in (1, 20):
        with TemporaryDirectory() as folder:
            _write_study(
                folder,
                data.iloc[:-1],
                data={"path": "data.csv", "series": {"x": "level"}},
                origins={"first": str(periods[100])},
                models={"m": {"type": "mean", "grid": {"window": list(range(81, 81 + models))}}},
            )
            fits, run = 1000 * models, [*ROLLCAST, "run", "study.yaml"]
            yield measure(f"{fits} fits: plan", [*ROLLCAST, "plan", "study.yaml"], folder)
            first = measure(f"{fits} fits: first run", run, folder)
            yield first | {"engine ms a job": 1000 * first["main process"] / fits}
            yield measure(f"{fits} fits: second run", run, folder)
            data.to_csv(Path(folder, "data.csv"))
            yield measure(f"{fits} fits: one more period", run, folder)


def stages():
    """On monthly FRED-MD, which nothing was tuned on."""
    series = {"INDPRO": "growth", "CPIAUCSL": "growth", "UNRATE": "diff"}
    study = {
        "name": "study",
        "data": {"path": str(data_file(MONTHLY)), "series": series, "end": "2024-12"},
        "targets": "INDPRO",
        "origins": {"first": "2015-01"},
        "horizons": 12,
        "models": {"mean": "mean", "ar_sv": "ar_sv"},
    }
    snakemake = [sys.executable, "-m", "snakemake", "--snakefile", ROOT / "Snakefile"]
    api = "import rollcast; rollcast.run('study.yaml', 'api')"
    commands = {
        "`--help`": [*ROLLCAST, "--help"],
        "`data`, 800 x 126": [*ROLLCAST, "data", data_file(MONTHLY)],
        "`plan`": [*ROLLCAST, "plan", "study.yaml"],
        "`run --cores 1`": [*ROLLCAST, "run", "study.yaml", "--cores", 1, "--results", "one"],
        "`run --cores 2`": [*ROLLCAST, "run", "study.yaml", "--cores", 2],
        "`snakemake --cores 2`": [
            *snakemake,
            "-c2",
            "--config",
            "studies=study.yaml",
            "results=bare",
        ],
        "`rollcast.run`": [sys.executable, "-c", api],
        "`run`, nothing to do": [*ROLLCAST, "run", "study.yaml"],
        "`trace`": [*ROLLCAST, "trace", "results/study/latest/scores.csv", "--row", 14],
        "`verify`": [*ROLLCAST, "verify", "results"],
    }
    with TemporaryDirectory() as folder:
        Path(folder, "study.yaml").write_text(json.dumps(study))
        warm_up({"type": "ar_sv"})  # or the first run would be charged with compiling
        for name, command in commands.items():
            yield measure(name, command, folder)


def beside_statsforecast(*more):
    """152 origins, 3 simple models and any `more`, 12 horizons."""
    python = peer_python("ROLLCAST_STATSFORECAST", "statsforecast")
    data = gnp_growth().set_axis(["y"], axis=1).loc[:"2024Q4"]
    with TemporaryDirectory() as folder:
        _write_study(
            folder,
            data,
            data={"path": "data.csv", "series": {"y": "level"}},
            origins={"first": "1984Q1", "last": "2021Q4"},
            horizons=12,
            models={
                "mean": "mean",
                "walk": {"type": "random_walk", "grid": {"drift": [False, True]}},
                **{kind: kind for kind in more},
            },
        )
        yield measure("statsforecast", [python, PEERS / "simple_models.py", *more], folder)
        yield measure("rollcast", [*ROLLCAST, "run", "study.yaml"], folder)


def with_arima():
    """The same, and an automatic ARIMA with p and q up to 2."""
    yield from beside_statsforecast("arima")
