"""Data, timers and R, for all benchmarks."""

import json
import os
import subprocess
import time
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from ruamel.yaml import YAML

import rollcast
from rollcast.audit.runs import Run
from rollcast.data.panel import read_panel
from rollcast.data.transforms import resolve_transform, transformed
from rollcast.models.base import Forecast
from rollcast.models.mcmc import MarkovChainModel
from rollcast.models.var.design import Design, new_design
from rollcast.models.window import Window

ROOT = Path(__file__).parent.parent
PEERS = ROOT / "benchmarks/peers"
QUARTERLY, MONTHLY = "fred-qd/2026-02-QD.csv", "fred-md/2026-02-MD.csv"
FIFTEEN = ["GDPC1", "PCECC96", "FPIx", "CE16OV", "UNRATE", "AWHMAN", "CES0600000007", "CLAIMSx"]
FIFTEEN += ["HOUST", "CPIAUCSL", "CES3000000008x", "CES0600000008", "FEDFUNDS", "M2REAL", "S&P 500"]
SEVEN_SERIES = dict.fromkeys(["GDPC1", "PCECC96", "FPIx", "PCEPILFE"], "annualised")
SEVEN_SERIES |= dict.fromkeys(["UNRATE", "FEDFUNDS", "GS10"], "level")


class Unavailable(Exception):
    """A peer or a data file that a benchmark needs is not installed."""


def data_file(name: str) -> Path:
    path = Path(os.environ.get("ROLLCAST_TEST_DATA", "data"), name)
    if not path.exists():
        raise Unavailable(f"{path} is not there. Set ROLLCAST_TEST_DATA.")
    return path.resolve()


@cache
def fred(name: str, first: str, periods: int) -> pd.DataFrame:
    """The file's complete series under its own transforms, the usual fifteen first."""
    panel = read_panel(data_file(name))
    transforms = {series: resolve_transform("fred", code) for series, code in panel.codes.items()}
    data = transformed(panel.values, transforms).loc[first:].head(periods).dropna(axis=1)
    return data[list(dict.fromkeys([*filter(data.__contains__, FIFTEEN), *data]))]


def gnp_growth() -> pd.DataFrame:
    levels = read_panel(data_file("real_gnp.csv")).values
    return transformed(levels, {levels.columns[0]: "growth"}).loc["1952Q2":]


@cache
def gdp_growth() -> dict[str, pd.Series]:
    us, uk = (
        read_panel(data_file(name)).values.iloc[:, 0]
        for name in ("fred/GDPC1.csv", "layouts/ons_ihyq_gdp_growth.csv")
    )
    return {"US": 100 * np.log(us).diff()["1960Q1":], "UK": uk}


@cache
def fred_qd_study() -> Window:
    """The data and targets of config/studies/fred-qd.yaml, up to the file's end."""
    study = shipped_study("fred-qd")
    data = transformed(read_panel(data_file(QUARTERLY)).values, study["data"]["series"])
    return Window(data.loc[study["data"]["start"] :].dropna(), tuple(study["targets"]))


@cache
def seven_series_study() -> Window:
    data = transformed(read_panel(data_file(QUARTERLY)).values, SEVEN_SERIES)
    return Window(data.loc["1965Q2":].dropna(), ("GDPC1", "PCEPILFE", "UNRATE", "FEDFUNDS"))


def shipped_study(name: str) -> dict:
    return YAML(typ="safe").load(ROOT / f"config/studies/{name}.yaml")


def run_study(study: dict) -> Run:
    """Its fits are kept in results/, so a stopped benchmark carries on."""
    path = ROOT / f"results/{study['name']}.yaml"
    path.write_text(json.dumps(study))
    return rollcast.run(path, path.parent)


def standardised(data: pd.DataFrame) -> np.ndarray:
    return ((data - data.mean()) / data.std()).to_numpy()


def quarterly_design(series: int = 15, lags: int = 4) -> Design:
    return new_design(standardised(fred(QUARTERLY, "1965Q1", 180 + lags))[:, :series], lags, [0])


def cpu_seconds(work) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


class Fit(NamedTuple):
    forecast: Forecast
    seconds: float
    sweeps: int  # of each chain


def timed_fit(model: MarkovChainModel, window: Window, horizons: int, seed=1) -> Fit:
    model.quickest().fit(window, 1, np.random.default_rng(0))  # to load its kernels
    keeping, started = model.model_copy(update={"keep_posterior": True}), time.process_time()
    forecast = keeping.fit(window, horizons, np.random.default_rng(seed))
    seconds = time.process_time() - started
    return Fit(replace(forecast, posterior={}), seconds, int(forecast.posterior["sweeps"][0]))


def effective_share(draws: np.ndarray) -> np.ndarray:
    """Effective samples a sweep, of each column."""
    return array_stats.ess(np.atleast_2d(draws.T)[:, None], method="bulk") / len(draws)


def gap_in_errors(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """The difference of two chains' means, in Monte Carlo standard errors, for each column."""
    variances = (x.var(axis=0) / (effective_share(x) * len(x)) for x in (ours, theirs))
    return (ours.mean(axis=0) - theirs.mean(axis=0)) / np.sqrt(sum(variances))


def peer_python(variable: str, package: str) -> str:
    """A peer pins libraries of its own, so it has a Python of its own."""
    if not (python := os.environ.get(variable)):
        raise Unavailable(f"set {variable} to a Python that has {package}.")
    return python


@cache
def find_peer(package: str) -> tuple[str, str]:
    """The first Rscript in ROLLCAST_RSCRIPTS that has the package, and the package's version."""
    for program in os.environ.get("ROLLCAST_RSCRIPTS", "Rscript").split(os.pathsep):
        try:
            ask = [program, "-e", f"cat(format(packageVersion('{package}')))"]
            return program, subprocess.check_output(ask, text=True, stderr=subprocess.DEVNULL)
        except OSError, subprocess.CalledProcessError:
            continue
    raise Unavailable(f"the R package {package} is not installed.")


def peer_name(package: str) -> str:
    return f"{package} {find_peer(package)[1]}"


def run_peer(package: str, **inputs) -> dict[str, np.ndarray]:
    """Run peers/<package>.R, which sees the inputs by name and fills the list `out`."""
    with TemporaryDirectory() as folder:
        for name, value in inputs.items():
            np.savetxt(Path(folder, f"{name}.in"), np.atleast_1d(value))
        command = [find_peer(package)[0], PEERS / "run.R", PEERS / f"{package}.R"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return {path.stem: np.loadtxt(path) for path in Path(folder).glob("*.out")}
