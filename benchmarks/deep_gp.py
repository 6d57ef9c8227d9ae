"""Deep GP fits beside deepgp's default 10,000 iterations, and whether starts are forgotten."""

import numpy as np

from benchmarks.support import cpu_seconds, gnp_growth, peer_name, run_peer, standardised
from rollcast.models.base import Window
from rollcast.models.deep_gp import DeepGp

LONGER = {"warmup": 75_000, "sweeps": 150_000, "max_chains": 8}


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
    """The short mode's mass. This takes half an hour."""
    runs = {
        "flat start": {"start": "flat"},
        "short start": {"start": "short"},
        "50x longer": LONGER,
    }
    for origin in ("1984Q4", "2009Q1", "2020Q2"):
        for layers in (2, 3):
            data = gnp_growth().loc[:origin]
            yield {"origin": origin, "layers": layers} | {
                name: _fit(data, layers=layers, **settings).traces["short_mode"].mean()
                for name, settings in runs.items()
            }
