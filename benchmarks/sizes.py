"""How each model's time and memory grow, through `rollcast.fit`, each in a new process."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd

import rollcast
from benchmarks.support import MONTHLY, QUARTERLY, cpu_seconds, fred
from rollcast.models.registry import parse_model

ROWS = [30, 300, 3000]
PANELS = [(2, 4), (22, 13), (50, 5), (100, 5), (None, 4)]  # series, or all, and lags


def _measure(data, kind, settings, shorter):
    """CPU seconds and peak MB. A long fit is scaled up from a `shorter` run of its sampler."""

    def fit(**changes):
        return rollcast.fit(data, kind, targets=list(data)[:1], cores=1, **settings | changes)

    model = parse_model({"type": kind} | settings)
    least = {"chains": 1, "warmup": 0, "draws": 2, "particles": 8, "steps": 1}
    least = {name: n for name, n in least.items() if hasattr(model, name)}
    rollcast.fit(data.head(100), kind, targets=list(data)[:1], **settings | least)  # load the code
    seconds = cpu_seconds(lambda: fit(**shorter))
    if shorter:
        sweeps = model.chains * (model.warmup + model.draws * model.thin)
        set_up = cpu_seconds(lambda: fit(**least))
        seconds = (
            (seconds - set_up) * sweeps / (shorter["warmup"] + model.thin * (shorter["draws"] - 2))
        )
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000


def _row(data, kind, settings, shorter=None):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        seconds, megabytes = fresh.submit(_measure, data, kind, settings, shorter or {}).result()
    size = {"rows": len(data), "series": data.shape[1]}
    return {
        "model": kind,
        "settings": settings or "",
        **size,
        "CPU s": seconds,
        "peak MB": megabytes,
    }


def models():
    monthly = fred(MONTHLY, "1959-03", 800)[["INDPRO"]]
    noise = np.convolve(np.random.default_rng(0).standard_t(5, max(ROWS)), [1, 0.5], "same")
    long = pd.DataFrame({"x": noise}, pd.period_range("1750-01", periods=noise.size, freq="M"))
    for kind in ("arima", "markov_switching", "ar_sv", "deep_gp"):
        for rows in ROWS:
            yield _row(long.head(rows), kind, {"layers": 1} if kind == "deep_gp" else {})
    yield _row(monthly, "deep_gp", {"layers": 3})
    quarterly = fred(QUARTERLY, "1965Q1", 220)
    for kind, draws in [("tree_var", 60), ("bvar_sv", 12)]:
        for series, lags in PANELS:
            shorter = {"chains": 1, "warmup": draws, "draws": draws}
            yield _row(quarterly.iloc[:, :series], kind, {"lags": lags}, shorter)
