"""One fit of a frozen plan, from its task to its file."""

import json
import platform
from functools import cache, lru_cache
from pathlib import Path

lazy from llvmlite.binding import get_host_cpu_features, get_host_cpu_name
lazy from numpy.lib.introspect import opt_func_info

from rollcast.errors import InputError
from rollcast.fingerprint import digest
from rollcast.models.base import Forecast
from rollcast.models.registry import parse_model
from rollcast.planning.code import exact_libraries, library_versions, model_code
from rollcast.planning.files_read import record_files_read, store_copies
from rollcast.planning.keys import Tasks
from rollcast.planning.plan import Fit, Plan, plan_path
from rollcast.store.atomic import write_text
from rollcast.store.draws import DamagedDraws, StoredFit, read_draws
from rollcast.store.posteriors import check_posterior
from rollcast.store.snapshots import read_snapshot
from rollcast.workflow.site import Site

CHANGED = "the code or libraries have changed since this run was planned. Run it again."


@lru_cache(maxsize=8)
def open_plan(study: Path, run: str) -> Tasks:
    plan = Plan.read(study / plan_path(run))
    return Tasks(plan, read_snapshot(study / plan.snapshot_path, plan.frequency))


def make_fit(site: Site, fit: Fit) -> None:
    tasks = open_plan(site.study, site.run)
    planned, task = tasks.plan.models[fit.model], tasks.of(fit)
    model = parse_model(task.recipe.settings, site.files)
    forecast = task.forecast(model)
    # Afterwards, since a model loads its code as it fits.
    if (model_code(model), library_versions(model.libraries)) != (planned.code, planned.libraries):
        raise InputError(CHANGED)
    made = tasks.keyed(fit, forecast.own_files)
    if forecast.own_files:
        store_copies(site.study, site.files, forecast.own_files)
        record_files_read(site.study, tasks.keyed(fit), forecast.own_files)
    store_fit(site.study, tasks, made, forecast)
    if made != fit:
        write_text(site.study / fit.renamed_path, json.dumps(forecast.own_files))


def store_fit(study: Path, tasks: Tasks, fit: Fit, forecast: Forecast) -> None:
    model = tasks.plan.models[fit.model]
    made = {"key": fit.key, "inputs": fit.inputs, "code": model.code, "platform": this_platform()}
    libraries = {"libraries": exact_libraries(tuple(model.libraries))}
    tasks.of(fit).store(forecast, study / fit.path, study / fit.posterior_path, made | libraries)


def read_or_refit(site: Site, plan: Plan, fit: Fit) -> StoredFit:
    try:
        return _read_whole(site.study, fit)
    except DamagedDraws as damage:
        model = plan.models[fit.model]
        is_kept = model.key_for(fit.inputs) != fit.key
        if is_kept or model.is_imported:  # only planning can make these anew
            (site.study / fit.path).unlink(missing_ok=True)
            raise InputError(f"{damage}. It is removed: run again to replace it.") from None
        print(f"Refitting, since {damage}.", flush=True)
    make_fit(site, fit)
    return _read_whole(site.study, fit)


def _read_whole(study: Path, fit: Fit) -> StoredFit:
    stored = read_draws(study / fit.path, fit.key)
    if "posterior" in stored.lineage:
        check_posterior(study / fit.posterior_path, stored.lineage["posterior"])
    return stored


@cache
def this_platform() -> str:
    """With a digest of the instructions in use, since they change how sums are rounded."""
    cpu = [
        get_host_cpu_features().flatten(),
        opt_func_info("^log$", "float64"),
        platform.libc_ver(),
    ]
    return f"{platform.system()} {platform.machine()} {get_host_cpu_name()} {digest(cpu)[:8]}"
