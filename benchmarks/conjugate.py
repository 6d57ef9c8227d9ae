"""`bvar_conjugate` beside the Bank of England's `bvar`, and on a large panel."""

import json
import resource
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rollcast
from benchmarks.support import (
    FIFTEEN,
    MONTHLY,
    PEERS,
    QUARTERLY,
    cpu_seconds,
    data_file,
    fred,
    peer_python,
)
from rollcast.data.panel import read_panel
from rollcast.data.transforms import resolve_transform, transformed
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.window import Window

LAGS, HORIZONS = 4, 8
AS_THE_BANK = {"lags": LAGS, "horizons": HORIZONS, "own_lag": 1, "outliers": False}
ITS_FIXED_PRIOR = {"tightness": 0.2, "sum_of_coefficients": 1, "initial_observation": 1}


def levels() -> pd.DataFrame:
    data = read_panel(data_file(QUARTERLY)).values.loc["1975":"2019", FIFTEEN]
    return data.apply(lambda x: x if x.name in ("UNRATE", "FEDFUNDS") else np.log(x))


def beside_the_bank():
    data = levels()
    for case, draws, method, prior in [
        ("learned priors", 1000, "ml", {}),
        ("one fixed prior", 10_000, "none", ITS_FIXED_PRIOR),
    ]:
        theirs = _their_forecast(data, draws, method)

        def fit(draws=draws, prior=prior):
            return rollcast.fit(data, "bvar_conjugate", draws=draws, **AS_THE_BANK, **prior)

        paths, seconds = fit().forecast.value[0].swapaxes(1, 2), cpu_seconds(fit)
        gaps = (paths.mean(axis=0) - theirs["mean"]) / theirs["sd"]
        yield {
            "case": case,
            "seconds": seconds,
            "theirs": theirs["seconds"],
            "ratio": theirs["seconds"] / seconds,
            "largest gap of means, sds": np.abs(gaps).max(),
            "largest log ratio of sds": np.abs(np.log(paths.std(axis=0) / theirs["sd"])).max(),
        }


def _their_forecast(data: pd.DataFrame, draws: int, method: str) -> dict:
    python = peer_python("ROLLCAST_BVAR", "the Bank of England's bvar")
    with TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "levels.csv"))
        command = [python, PEERS / "bank_bvar.py", path, LAGS, HORIZONS, draws, method]
        return json.loads(subprocess.check_output(list(map(str, command))).splitlines()[-1])


def large_panel():
    data = fred(MONTHLY, "1960-01", 780)
    settings = {"lags": 13, "horizons": 12, "targets": ["INDPRO", "CPIAUCSL", "UNRATE"]}
    seconds = cpu_seconds(lambda: rollcast.fit(data, "bvar_conjugate", **settings))
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000
    yield {"months": len(data), "series": data.shape[1], "seconds": seconds, "peak MB": megabytes}


def panel_with_gaps():
    """All of FRED-MD as published: late starts, and no October 2025 for 21 series."""
    panel = read_panel(data_file(MONTHLY))
    transforms = {name: resolve_transform("fred", code) for name, code in panel.codes.items()}
    published = panel.values.loc[:"2025-11"]
    data = transformed(published, transforms).loc["1960-01":]
    window = Window(data, ("CPIAUCSL", "UNRATE"), published=published, transforms=transforms)
    for seed in (1, 2):
        started = time.process_time()
        paths = BvarConjugate(lags=13).fit(window, 12, np.random.default_rng(seed)).value[0]
        yield {
            "seed": seed,
            "series": data.shape[1],
            "missing cells": data.isna().sum(axis=None),
            "seconds": time.process_time() - started,
            "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000,
            "CPI's first mean": paths[:, 0, 0].mean(),
            "its sd": paths[:, 0, 0].std(),
        }
