"""The deep GP: its speed beside deepgp, its Monte Carlo error, and its two kinds of warp."""

import time
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from benchmarks.support import data_file, gdp_growth, gnp_growth, peer_name, run_peer, standardised
from rollcast.data.panel import read_panel
from rollcast.evaluation.scores import crps, moments
from rollcast.models.base import Forecast
from rollcast.models.deep_gp import DeepGp
from rollcast.models.window import Window

HORIZONS = 12
DEEPGP_ITERATIONS = 10_000  # its default


class Fit(NamedTuple):
    forecast: Forecast
    seconds: float
    mean: np.ndarray  # by horizon, like the next
    sd: np.ndarray
    is_flagged: bool


def _fit(series: pd.Series, seed: int = 1, **settings) -> Fit:
    window, started = Window(series.to_frame("y"), ("y",)), time.process_time()
    forecast = DeepGp(**settings).fit(window, HORIZONS, np.random.default_rng(seed))
    seconds = time.process_time() - started
    laws = (x.reshape(-1, HORIZONS).T for x in (forecast.location, forecast.scale, forecast.dof))
    return Fit(forecast, seconds, *moments(*laws), bool(forecast.warnings))


def _compile() -> None:
    _fit(gnp_growth().iloc[:20, 0], layers=1)


def _read(name: str) -> pd.DataFrame:
    return read_panel(data_file(name)).values


def _gaps(fit: Fit, other: Fit) -> np.ndarray:
    """Of the means and of the sds, (2, horizons), in predictive sds."""
    return np.array([fit.mean - other.mean, fit.sd - other.sd]) / other.sd


def speed():
    """Default fits of three windows. One layer is also timed with deepgp's own normal noise."""
    windows = [gnp_growth().head(size) for size in (131, 210, 290)]
    _compile()
    for layers, iterations in [(1, 200), (2, 60), (3, 30)]:
        peers = [
            run_peer("deepgp", y=standardised(data), layers=layers, iterations=iterations)
            for data in windows
        ]
        theirs = DEEPGP_ITERATIONS * sum(peer["seconds"] for peer in peers)
        for tails in ["student", "normal"] if layers == 1 else ["student"]:
            fits = [_fit(data.iloc[:, 0], layers=layers, tails=tails) for data in windows]
            ours = sum(fit.seconds for fit in fits)
            yield {
                "layers": layers,
                "tails": tails,
                "s": ours,
                "missed the tolerance": sum(fit.is_flagged for fit in fits),
                peer_name("deepgp"): theirs,
                "ratio": theirs / ours,
            }


def seeds():
    """Two seeds differ by sqrt(2) Monte Carlo errors. Each error is of the worst horizon."""
    origins = pd.period_range("1985Q3", "2024Q4", freq="Q")[::-11]
    _compile()
    for (country, series), layers in product(gdp_growth().items(), (1, 2, 3)):
        pairs = [[_fit(series[:at], seed, layers=layers) for seed in (1, 2)] for at in origins]
        errors = np.sqrt(np.mean([_gaps(*pair) ** 2 / 2 for pair in pairs], axis=0)).max(axis=1)
        fits = [fit for pair in pairs for fit in pair]
        yield {
            "country": country,
            "layers": layers,
            "fits": len(fits),
            "flagged": sum(fit.is_flagged for fit in fits),
            "rms error of the mean": errors[0],
            "of the sd": errors[1],
            "s a fit": np.mean([fit.seconds for fit in fits]),
        }


def long_runs():
    """Largest gaps from twenty times the particles: a backtest's, and the current fit's."""
    growth = gdp_growth()
    _compile()
    cases = [*product(growth, ("2008Q4", "2020Q2"), (2, 3)), *product(growth, ["2008Q4"], [1])]
    for country, origin, layers in cases:
        series, particles = growth[country][:origin], 20 * DeepGp(layers=layers).particles
        default = _fit(series, layers=layers)
        long = _fit(series, 2, layers=layers, particles=particles, draws=1000)
        current = _fit(series, **DeepGp(layers=layers).as_current().model_dump(exclude={"series"}))
        gaps = np.abs(_gaps(default, long)).max(axis=1)
        yield {
            "country": country,
            "origin": origin,
            "layers": layers,
            "gap of the mean": gaps[0],
            "of the sd": gaps[1],
            "flagged": default.is_flagged,
            "short mode": default.forecast.traces["short_mode"].mean(),
            "in the long run": long.forecast.traces["short_mode"].mean(),
            "the current fit's gap": np.abs(_gaps(current, long)).max(),
        }


def warps():
    """Two layers with Student's noise and a fixed effort, on series from outside the US."""
    activity = _read("layouts/bcdata.sgs.24363.csv").iloc[:, 0]
    yields = _read("layouts/eurostat_irt_lt_mcby_m.tsv")
    yield_changes = yields.groupby(yields.index.asfreq("Q")).mean().diff()
    groups = {
        "UK GDP growth": ([gdp_growth()["UK"]], 100, 6),
        "Brazil's activity, growth over 12 months": ([100 * np.log(activity).diff(12)], 60, 8),
        "changes in bond yields": (
            [yield_changes[f"M,MCBY,{country}"] for country in ("DE", "FR", "IT", "ES")],
            80,
            12,
        ),
    }
    effort = {"particles": 40, "max_particles": 40}
    _compile()
    for name, (several, first, every) in groups.items():
        cases = [
            (series.iloc[:end], series.iloc[end : end + HORIZONS].to_numpy())
            for series in map(pd.Series.dropna, several)
            for end in range(first, len(series) - HORIZONS + 1, every)
        ]
        scores = {}
        for warp in ("folding", "monotone"):
            fits = [_fit(past, warp=warp, **effort) for past, _ in cases]
            scores[warp] = np.array(
                [_crps(fit, future) for fit, (_, future) in zip(fits, cases, strict=True)]
            )
            gap = (scores[warp] - scores["folding"]) / scores["folding"].mean()
            yield {
                "series": name,
                "origins": len(cases),
                "warp": warp,
                "s a fit": np.mean([fit.seconds for fit in fits]),
                "within tolerance": np.mean([not fit.is_flagged for fit in fits]),
                "CRPS over folding's": 1 + gap.mean(),
                "its standard error": gap.std(ddof=1) / np.sqrt(gap.size),
            }


def _crps(fit: Fit, outcomes: np.ndarray) -> float:
    """The mean over horizons."""
    return float(crps(np.sort(fit.forecast.value.reshape(-1, HORIZONS).T), outcomes).mean())
