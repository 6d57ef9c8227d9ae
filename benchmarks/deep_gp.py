"""Deep GP fits beside deepgp's default 10,000 iterations, and whether starts are forgotten."""

from itertools import product

import numpy as np

from benchmarks.support import cpu_seconds, gnp_growth, peer_name, run_peer, standardised
from rollcast.models.base import Window
from rollcast.models.deep_gp import DeepGp


def _fit(data, **settings):
    return DeepGp(**settings).fit(Window(data, tuple(data)), 12, np.random.default_rng(1))


def speed():
    windows = [gnp_growth().head(size) for size in (131, 210, 290)]
    _fit(windows[0], layers=1)  # compile
    for layers, iterations in [(1, 200), (2, 60), (3, 30)]:
        ours = sum(cpu_seconds(lambda: _fit(data, layers=layers)) for data in windows)  # noqa: B023
        theirs = 10_000 * sum(
            run_peer("deepgp", y=standardised(data), layers=layers, iterations=iterations)[
                "seconds"
            ]
            for data in windows
        )
        yield {"layers": layers, "s": ours, peer_name("deepgp"): theirs, "ratio": theirs / ours}


def modes():
    """The short mode's mass from either start; and at 50 times the effort, where it is in doubt."""
    longer = {2: {"particles": 4000}, 3: {"particles": 5000}}
    for origin, layers in product(("1984Q4", "2009Q1", "2020Q2"), (2, 3)):
        runs = {f"{start} start": {"start": start} for start in ("flat", "short")}
        runs |= {"50x": longer[layers]} if origin == "1984Q4" else {}
        row = {"origin": origin, "layers": layers}
        for name, settings in runs.items():
            forecast = _fit(gnp_growth().loc[:origin], layers=layers, **settings)
            row[name] = forecast.traces["short_mode"].mean()
        yield row
