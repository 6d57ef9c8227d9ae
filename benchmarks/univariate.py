"""The univariate benchmarks where they matter: inflation, and a policy rate at its floor."""

import time
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.support import QUARTERLY, data_file
from rollcast.data.panel import read_panel
from rollcast.evaluation.scores import crps
from rollcast.models.registry import parse_model
from rollcast.models.window import Bounds, Window

HORIZONS = 8


def _paths(kind, series, **bounds):
    """(horizon, draw) and sorted; and whether the fit was flagged."""
    window = Window(series.to_frame("y"), ("y",), bounds={"y": Bounds(**bounds)})
    forecast = parse_model(kind).fit(window, HORIZONS, np.random.default_rng(1))
    return np.sort(forecast.value.reshape(-1, HORIZONS).T), bool(forecast.warnings)


def inflation():
    """Every third origin from 1985 to 2023, over two years."""
    levels = read_panel(data_file(QUARTERLY)).values
    origins = pd.period_range("1985Q1", "2023Q3", freq="Q")[::3]
    for name, kind in product(["PCEPILFE", "CPIAUCSL"], ["moving_average", "ar_sv", "ucsv"]):
        series, rows = 400 * np.log(levels[name]).diff()["1960Q1":], []
        _paths(kind, series[:"1970"])  # to load its code
        started = time.process_time()
        for origin in origins:
            paths, is_flagged = _paths(kind, series[:origin])
            actual = series[origin + 1 : origin + HORIZONS].to_numpy()
            low, high = np.quantile(paths, [0.05, 0.95], axis=1)
            held = (low <= actual) & (actual <= high)
            rows.append([crps(paths, actual).mean(), held.mean(), is_flagged])
        means = dict(zip(["CRPS", "90% bands hold", "flagged"], np.mean(rows, axis=0), strict=True))
        seconds = (time.process_time() - started) / origins.size
        yield {"series": name, "model": kind, "fits": origins.size, **means, "s a fit": seconds}


def floor():
    """The federal funds rate, with no floor and with the top of its target range as one."""
    rate = read_panel(data_file(QUARTERLY)).values["FEDFUNDS"]["1960Q1":]
    for kind, origin in product(["ar_sv", "ucsv", "arima"], ["2009Q2", "2012Q4"]):
        free, _ = _paths(kind, rate[:origin])
        held, is_flagged = _paths(kind, rate[:origin], floor=0.25)
        actual = rate[origin:].to_numpy()[1 : HORIZONS + 1]
        yield {
            "model": kind,
            "origin": origin,
            "negative without": np.mean(free < 0),
            "least with": held.min(),
            "at the floor, h = 1": np.mean(held[0] == 0.25),
            "h = 8": np.mean(held[-1] == 0.25),
            "CRPS without": crps(free, actual).mean(),
            "CRPS with": crps(held, actual).mean(),
            "flagged": is_flagged,
        }
