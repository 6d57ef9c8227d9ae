"""A path for the funds rate in a VAR of 15 series, beside the Bank of England's `bvar`."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rollcast
from benchmarks.conjugate import AS_THE_BANK, HORIZONS, ITS_FIXED_PRIOR, LAGS, levels
from benchmarks.support import PEERS, cpu_seconds, peer_python

RATE, PATH = "FEDFUNDS", [1.9, 2.15, 2.4, 2.65, 2.9, 2.9, 2.9, 2.9]  # from 1.64 in 2019Q4
PATHS, MANY_PATHS = 1000, 6000
SHORT_CHAINS = {"chains": 4, "warmup": 150, "draws": PATHS // 4, "thin": 1, "horizons": HORIZONS}


def speed():
    """Each includes the plain forecast that its difference is from, and its check."""
    data = levels()
    theirs = _theirs(data, PATHS)["seconds"]
    changes = data.apply(lambda x: x if x.name in ("UNRATE", RATE) else 400 * x.diff())
    for kind, series, settings in [
        ("bvar_conjugate", data, AS_THE_BANK | ITS_FIXED_PRIOR | {"draws": PATHS}),
        ("bvar_sv", changes, SHORT_CHAINS),
        ("tree_var", changes, SHORT_CHAINS),
    ]:
        fitted = rollcast.fit(series, kind, cores=1, **settings)
        assumed = {RATE: pd.Series(PATH, fitted.periods)}
        found = fitted.scenario(assumed)  # which also loads the code
        seconds = cpu_seconds(lambda fitted=fitted, assumed=assumed: fitted.scenario(assumed))
        yield {
            "model": kind,
            "seconds": seconds,
            "the Bank's": theirs,
            "share": seconds / theirs,
            "effective paths": found.effective_paths,
        }


def agreement():
    data = levels()
    theirs = _theirs(data, MANY_PATHS)
    settings = AS_THE_BANK | ITS_FIXED_PRIOR | {"draws": MANY_PATHS}
    fitted = rollcast.fit(data, "bvar_conjugate", **settings)
    ours = fitted.scenario({RATE: pd.Series(PATH, fitted.periods)}).summary().drop(RATE, level=0)
    mean, sd = (pd.DataFrame(theirs[name], fitted.periods, data.columns) for name in ("mean", "sd"))
    mean, sd = (table.unstack().loc[ours.index].to_numpy() for table in (mean, sd))
    yield {
        "largest difference from the plain forecast, sds": np.max(ours["difference"].abs() / sd),
        "largest gap of means, sds": np.max(np.abs(ours["mean"] - mean) / sd),
        "largest log ratio of sds": np.max(np.abs(np.log(ours["sd"] / sd))),
    }


def _theirs(data: pd.DataFrame, paths: int) -> dict:
    python = peer_python("ROLLCAST_BVAR", "the Bank of England's bvar")
    with TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "levels.csv"))
        command = [python, PEERS / "bank_scenario.py", path, LAGS, paths, RATE, json.dumps(PATH)]
        return json.loads(subprocess.check_output(list(map(str, command))).splitlines()[-1])
