"""Deep GP fits beside deepgp's default 10,000 iterations, and whether starts are forgotten."""

from itertools import product

import numpy as np

from benchmarks.support import cpu_seconds, gnp_growth, peer_name, run_peer, standardised
from rollcast.evaluation.scores import moments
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
    """The short mode's mass, and the next quarter's mean and sd. This takes about two hours."""
    for origin, layers in product(("1984Q4", "2009Q1", "2020Q2"), (2, 3)):
        runs = {start: {"start": start} for start in ("flat", "short")}
        runs["long"] = {"chains": 8, "draws": 250, "particles": 5000, "steps": 40}
        for name, settings in runs.items():
            found = _fit(gnp_growth().loc[:origin], layers=layers, **settings)
            mean, sd = moments(
                *(x[..., 0].ravel() for x in (found.location, found.scale, found.dof))
            )
            mass = found.traces["short_mode"].mean()
            yield {
                "origin": origin,
                "layers": layers,
                "run": name,
                "mass": mass,
                "mean": mean,
                "sd": sd,
            }
