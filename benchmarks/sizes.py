"""Each model through `rollcast.fit`, in a new process: cold, on foreign data, and as data grow."""

import os
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

import rollcast
from benchmarks.support import MONTHLY, QUARTERLY, cpu_seconds, data_file, fred
from rollcast.data.panel import read_panel
from rollcast.data.transforms import transformed
from rollcast.models.registry import MODEL_TYPES, parse_model
from rollcast.workflow.jobs import warm_up

ROWS = [30, 300, 3000]
PANELS = [(2, 4), (22, 13), (50, 5), (100, 5), (None, 4)]  # series, or all, and lags
COUNTRIES = {  # a file, its series' name if it has several, and the transform
    "UK GDP growth": ("ons_ihyq_gdp_growth.csv", None, "level"),
    "Brazilian activity": ("bcdata.sgs.24363.csv", None, "growth"),
    "Belgian bond yield": ("eurostat_irt_lt_mcby_m.tsv", "M,MCBY,BE", "diff"),
}
UNIVARIATE = {kind: (kind, {}) for kind in ("arima", "markov_switching", "ar_sv")}
UNIVARIATE |= {f"deep_gp {layers}": ("deep_gp", {"layers": layers}) for layers in (1, 2, 3)}


def _least(model):
    """Settings under which a fit does next to nothing but load its code."""
    return model.quickest().model_dump(exclude_unset=True, exclude={"type"})


def _in_new_process(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(function, *arguments).result()


def _measure(data, kind, settings, shorter):
    """CPU seconds and peak MB. A long fit's first block is scaled up from a `shorter` run."""

    def fit(**changes):
        return rollcast.fit(data, kind, targets=list(data)[:1], cores=1, **settings | changes)

    least = _least(model := parse_model({"type": kind} | settings))
    rollcast.fit(data.head(100), kind, targets=list(data)[:1], **settings | least)
    seconds = cpu_seconds(lambda: fit(**shorter))
    if shorter:
        set_up = cpu_seconds(lambda: fit(**least))
        done = shorter["warmup"] + shorter["draws"] - least["draws"]
        seconds = (seconds - set_up) * model.chains * model.first_effort.sweeps / done
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000


def _row(data, kind, settings, shorter=None):
    seconds, megabytes = _in_new_process(_measure, data, kind, settings, shorter or {})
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
            shorter = {"chains": 1, "warmup": draws, "draws": draws, "thin": 1}
            yield _row(quarterly.iloc[:, :series], kind, {"lags": lags}, shorter)


def countries():
    """CPU seconds; a star marks a fit that is flagged."""
    for country, (file, name, how) in COUNTRIES.items():
        values = read_panel(data_file(f"layouts/{file}")).values
        data = transformed(values, {name or values.columns[0]: how}).dropna()
        row = {"": country, "rows": len(data)}
        for label, (kind, settings) in UNIVARIATE.items():
            rollcast.fit(data, kind, **settings | _least(parse_model(kind)))
            started = time.process_time()
            fitted = rollcast.fit(data, kind, cores=1, **settings)
            seconds = time.process_time() - started
            row[label] = f"{seconds:.2g}*" if fitted.diagnostics["problems"] else f"{seconds:.2g}"
        yield row


def _compile_all(cache):
    os.environ["ROLLCAST_CACHE"] = cache
    kinds = [kind for kind in MODEL_TYPES if kind not in ("python", "imported", "dynamic_factor")]
    return {kind: cpu_seconds(partial(warm_up, parse_model(kind).model_dump())) for kind in kinds}


def compilation():
    """CPU seconds to load each type in turn, in one process."""
    with TemporaryDirectory() as cache:
        for state in ("empty", "full"):
            seconds = _in_new_process(_compile_all, cache)
            yield {"cache": state, **seconds, "all": sum(seconds.values())}
