"""CPU time and memory of reading large files, and of planning on a folder of vintages."""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.support import QUARTERLY, data_file

VINTAGES = 94
STUDY = """\
name: vintages
data: {vintages: vintages, series: complete, start: 1965Q1}
targets: [GDPC1]
origins: {first: 2018Q1}
models: {bvar: {type: bvar_sv}}
"""
# A child's peak memory starts from its parent's, so a small process in between does the measuring.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)
"""


def measure(folder: Path, *arguments: str) -> dict[str, float]:
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "rollcast", *arguments]
    environment = os.environ | {"ROLLCAST_CACHE": str(folder / "cache")}
    seconds, megabytes = subprocess.check_output(command, cwd=folder, env=environment).split()
    return {"CPU seconds": float(seconds), "peak MB": round(float(megabytes))}


def write_vintages(folder: Path) -> None:
    """Monthly vintages of FRED-QD: the latest, cut at each date and rebased a little."""
    whole = pd.read_csv(data_file(QUARTERLY), index_col=0)
    codes, values = whole[:2].astype(int), whole[2:].dropna(how="all")
    quarters = pd.to_datetime(values.index).to_period("Q")
    (folder / "vintages").mkdir()
    for number, month in enumerate(pd.period_range(end="2026-02", periods=VINTAGES, freq="M")):
        known = values[quarters < month.asfreq("Q")] * (1 + number / 1000)
        text = codes.to_csv() + known.to_csv(header=False, float_format="%.7g")
        (folder / f"vintages/{month}-QD.csv").write_text(text)
    (folder / "study.yaml").write_text(STUDY)


def write_large_files(folder: Path) -> None:
    """Each of about 49 MB, with a series named S0."""
    months = pd.period_range("1950-01", periods=900, freq="M", name="period")
    values = np.random.default_rng(0).uniform(100, 999, (len(months), 7100)).round(3)
    wide = pd.DataFrame(values, months).add_prefix("S")
    wide.to_csv(folder / "wide.csv")
    wide.T.to_csv(folder / "across.csv", sep=";", decimal=",")
    long = wide.iloc[:, :1900].melt(var_name="series", ignore_index=False)
    long.assign(unit="index").to_csv(folder / "long.csv")


def speed():
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_large_files(folder)
        for file in ("wide.csv", "across.csv", "long.csv"):
            job = f"read {file}, {(folder / file).stat().st_size / 2**20:.0f} MB"
            yield {"job": job} | measure(folder, "data", file, "--series", "S0")
        yield {"job": "read wide.csv, and print it all"} | measure(folder, "data", "wide.csv")
        write_vintages(folder)
        for when in ("first", "again"):
            job = f"plan on {VINTAGES} vintages, {when}"
            yield {"job": job} | measure(folder, "plan", "study.yaml")
