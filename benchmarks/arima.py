"""The default ARIMA beside a standard automatic one, on fifty published series."""

import io
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rollcast
from benchmarks.support import MONTHLY, PEERS, QUARTERLY, data_file, fred, peer_python
from rollcast.data.panel import read_panel

HORIZONS = 8


def evenly(data: pd.DataFrame, series: int) -> pd.DataFrame:
    data = data.dropna(axis=1)
    return data.iloc[:, np.linspace(0, data.shape[1] - 1, series).astype(int)]


def beside_statsforecast():
    levels = {name: read_panel(data_file(name)).values for name in (QUARTERLY, MONTHLY)}
    groups = {
        "quarterly levels": evenly(levels[QUARTERLY].loc["1970":"2019"], 20),
        "monthly levels": evenly(levels[MONTHLY].loc["1985":"2019"], 15),
        "quarterly, transformed": evenly(fred(QUARTERLY, "1970Q1", 200), 15),
    }
    for group, data in groups.items():
        training, outcomes = data[:-HORIZONS], data[-HORIZONS:]
        same_d, gaps, widths, errors = [], [], [], []
        for name, theirs in their_forecasts(training).groupby("series"):
            fitted = rollcast.fit(training[name], "arima", horizons=HORIZONS)
            ours, theirs = fitted.summary().loc[name], theirs.set_axis(outcomes.index)
            same_d.append(fitted.forecast.tables["orders"]["d"].item() == theirs["d"].iloc[0])
            gaps.append(((ours["mean"] - theirs["mean"]) / theirs["sd"]).abs().max())
            widths.append((ours["sd"] / theirs["sd"]).mean())
            errors.append([((x["mean"] - outcomes[name]) / theirs["sd"]) for x in (ours, theirs)])
        our_error, their_error = np.sqrt(np.mean(np.square(errors), axis=(0, 2)))
        yield {
            "series": f"{data.shape[1]} {group}",
            "same d": sum(same_d),
            "median gap, sds": np.median(gaps),
            "largest gap": max(gaps),
            "sd ratio, least": min(widths),
            "most": max(widths),
            "RMSE over theirs": our_error / their_error,
        }


def their_forecasts(data: pd.DataFrame) -> pd.DataFrame:
    python = peer_python("ROLLCAST_STATSFORECAST", "statsforecast")
    with TemporaryDirectory() as folder:
        data.to_csv(path := Path(folder, "series.csv"), index=False)
        command = [python, PEERS / "auto_arima.py", path, str(HORIZONS)]
        return pd.read_csv(io.BytesIO(subprocess.check_output(command)))
