"""The work of each job, as a worker process does it. Jobs read only the frozen plan."""

import platform
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.data.periods import periods_per_year
from rollcast.models.base import Forecast, Window
from rollcast.models.registry import parse_model
from rollcast.store.draws import MEASURES, DamagedDraws, StoredFit, read_draws, write_draws
from rollcast.store.snapshots import read_snapshot
from rollcast.study.plan import Fit, Plan
from rollcast.study.planning import evaluation_code, library_versions, model_code
from rollcast.study.windows import random_stream, training_window

CHANGED = "the code or libraries have changed since this run was planned. Run it again."


def run_fit(results: Path, plan_path: str, fit: Fit) -> None:
    plan, raw = _open_plan(results, plan_path)
    planned, started = plan.models[fit.model], time.process_time()
    model = parse_model(planned.settings)
    series, targets = ([fit.variable],) * 2 if fit.variable else (planned.series, planned.targets)
    transforms = {name: plan.transforms[name] for name in series}
    window = training_window(raw, transforms, targets, fit.first, fit.last)
    unseen = (pd.Period(fit.origin, plan.frequency) - window.data.index[-1]).n
    forecast = model.fit(
        window, unseen + plan.horizons, random_stream(plan.seed, fit.origin, fit.variable)
    )
    if model_code(model) != planned.code or library_versions() != plan.libraries:
        raise RuntimeError(CHANGED)
    _check(forecast)
    # Enough published values to turn a path back into levels, or into yearly growth and averages.
    recent = raw.loc[: fit.last, targets].tail(2 * periods_per_year(raw.index) + 2)
    lineage = {
        **{name: value for name, value in fit._asdict().items() if name != "model"},
        "frequency": plan.frequency,
        "first_horizon": 1 - unseen,
        "transforms": transforms,
        "targets": targets,
        "last_levels": {name: recent[name].dropna().tolist() for name in targets},
        "settings": planned.settings,
        "seed": plan.seed,
        "code": planned.code,
        "libraries": plan.libraries,
        "platform": f"{platform.system()} {platform.machine()}",
        "cpu_seconds": round(time.process_time() - started, 4),
    }
    write_draws(results / plan.draws_path(fit), forecast, lineage)


def run_scoring(results: Path, plan_path: str) -> None:
    from rollcast.report.run import write_tables

    plan = _open_for_evaluation(results, plan_path)
    write_tables(results, plan, ((fit, _read_or_refit(results, plan, fit)) for fit in plan.fits))


def run_report(results: Path, plan_path: str) -> None:
    from rollcast.report.run import write_report

    write_report(results, _open_for_evaluation(results, plan_path))


def compile_model(settings: dict[str, Any]) -> None:
    """Fill the cache of compiled kernels, by a fit that costs nothing else."""
    model = parse_model(settings)
    least = {"chains": 1, "warmup": 1, "sweeps": 1, "thin": 1, "draws": 2}
    model = model.model_copy(update={name: n for name, n in least.items() if name in settings})
    rng, periods = (
        np.random.default_rng(0),
        pd.period_range("1900Q1", periods=model.shortest_window),
    )
    data = pd.DataFrame(rng.normal(size=(len(periods), 2)), periods, ["a", "b"])
    model.fit(Window(data, ("a",)), 1, rng)


@lru_cache(maxsize=8)
def _open_plan(results: Path, plan_path: str) -> tuple[Plan, pd.DataFrame]:
    plan = Plan.from_json((results / plan_path).read_text(encoding="utf-8"))
    return plan, read_snapshot(results / plan.snapshot_path, plan.frequency)


def _open_for_evaluation(results: Path, plan_path: str) -> Plan:
    plan, _ = _open_plan(results, plan_path)
    if evaluation_code() != plan.evaluation_code:
        raise RuntimeError(CHANGED)
    return plan


def _check(forecast: Forecast) -> None:
    largest = np.finfo(np.float32).max
    finite = all(np.all(np.abs(getattr(forecast, name)) < largest) for name in MEASURES[:3])
    if not finite:
        raise ArithmeticError("some draws are not finite. Are the series' transforms stationary?")


def _read_or_refit(results: Path, plan: Plan, fit: Fit) -> StoredFit:
    path = results / plan.draws_path(fit)
    try:
        stored = read_draws(path)
        if stored.lineage["key"] == fit.key:
            return stored
        raise DamagedDraws(f"{path} holds another fit")
    except DamagedDraws as damage:
        print(f"Refitting, since {damage}.", flush=True)
        run_fit(results, plan.plan_path, fit)
        return read_draws(path)
