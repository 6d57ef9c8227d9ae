"""One fit of a frozen plan, from its window to its file."""

import platform
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.data.frequencies import PER_YEAR
from rollcast.fingerprint import digest
from rollcast.models.base import Forecast, Model
from rollcast.planning.code import exact_libraries
from rollcast.planning.plan import Fit, Plan, plan_path
from rollcast.planning.windows import random_stream, training_window
from rollcast.store.draws import write_draws
from rollcast.store.snapshots import read_snapshot


@lru_cache(maxsize=8)
def open_plan(study: Path, run: str) -> tuple[Plan, dict[str, pd.DataFrame]]:
    plan = Plan.read(study / plan_path(run))
    return plan, read_snapshot(study / plan.snapshot_path, plan.frequency)


def make_forecast(model: Model, plan: Plan, fit: Fit, raw: pd.DataFrame) -> Forecast:
    window = training_window(raw, *plan.series_of(fit), fit.first, fit.last)
    rng = random_stream(plan.seed, fit.origin, fit.variable)
    return checked(model.fit(window, _unseen(plan, fit) + plan.horizons, rng))


def checked(forecast: Forecast) -> Forecast:
    arrays = [forecast.value, forecast.location, forecast.scale, forecast.dof]
    if len({array.shape for array in arrays}) > 1:
        raise ValueError("a forecast's value, location, scale and dof should have one shape")
    largest = np.finfo(np.float32).max
    if not all(np.all(np.abs(array) < largest) for array in arrays[:2]):
        raise ArithmeticError("some draws are not finite. Are the series' transforms stationary?")
    if np.any((forecast.scale <= 0) | (forecast.scale > largest) | (forecast.dof <= 2)):
        raise ArithmeticError(
            "a scale is not positive and finite, or degrees of freedom not above 2"
        )
    return forecast


def store_fit(study: Path, plan: Plan, fit: Fit, raw: pd.DataFrame, forecast: Forecast) -> None:
    """Nothing in the file depends on when it was made, so a refit gives the same bytes."""
    (transforms, targets), model = plan.series_of(fit), plan.models[fit.model]
    # Enough published values to turn a path back into levels, yearly growth or annual averages.
    periods = pd.period_range(
        end=fit.last, periods=2 * PER_YEAR[plan.frequency] + 2, freq=plan.frequency
    )
    recent = raw.reindex(periods)
    lineage: dict[str, Any] = {
        **{name: value for name, value in fit._asdict().items() if name != "model"},
        "frequency": plan.frequency,
        "first_horizon": 1 - _unseen(plan, fit),
        "transforms": transforms,
        "targets": targets,
        "last_levels": {name: [x if x == x else None for x in recent[name]] for name in targets},
        "settings": model.settings,
        "seed": plan.seed,
        "code": model.code,
        "libraries": exact_libraries(),
        "platform": this_platform(),
    }
    write_draws(study / fit.path, forecast, lineage)


@cache
def this_platform() -> str:
    """With a digest of the instructions in use, since they change how sums are rounded."""
    from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
    from numpy.lib.introspect import opt_func_info

    cpu = [
        get_host_cpu_features().flatten(),
        opt_func_info("^log$", "float64"),
        platform.libc_ver(),
    ]
    return f"{platform.system()} {platform.machine()} {get_host_cpu_name()} {digest(cpu)[:8]}"


def _unseen(plan: Plan, fit: Fit) -> int:
    """Periods up to the origin that its vintage lacks."""
    return int((pd.Period(fit.origin, plan.frequency) - pd.Period(fit.last, plan.frequency)).n)
