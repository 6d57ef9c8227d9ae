"""Guesses at what one fit costs, for estimates and for a cluster's reservations.

They live apart from the models so that correcting one refits nothing.
"""

from typing import Any

START_MEGABYTES = 450  # a worker with its libraries and kernels loaded
STAGES = 25  # of a deep GP's annealing


def guess_seconds(settings: dict[str, Any], periods: int, series: int) -> float:
    kind, size = settings["type"], series * settings.get("lags", 0)
    if kind == "deep_gp":
        each = max(settings["particles"], min(settings["max_particles"], 4 * settings["particles"]))
        particles = settings["chains"] * each
        step = periods * (0.03e-6 * settings["layers"])
        slower = 1 if settings["kernel"] == "squared_exponential" else 8
        return float(STAGES * particles * settings["steps"] * step * slower)
    if "thin" not in settings:
        return {"arima": 0.3, "markov_switching": 0.5, "python": 1.0}.get(kind, 0.01)
    sweep = 0.1e-6 * periods  # one series' volatility
    if kind == "bvar_sv" or settings.get("linear"):
        sweep += 5e-11 * periods * size * min(periods, size)
    if kind == "tree_var":
        sweep += settings["trees"] * (0.25e-6 + 0.5e-9 * periods)
    sweeps = settings["chains"] * (settings["warmup"] + settings["draws"] * settings["thin"])
    return float(sweeps * (series * sweep + (0 if kind == "ar_sv" else 1e-4)))


def guess_megabytes(settings: dict[str, Any], periods: int, series: int, cells: int) -> int:
    """`cells` is the targets times the horizons."""
    forests = series * settings.get("trees", 0) * (periods + 600)
    return round(START_MEGABYTES + (forests + 160 * stored_draws(settings) * cells) / 2**20)


def stored_draws(settings: dict[str, Any]) -> int:
    return int(settings["draws"] * settings.get("chains", 1))
