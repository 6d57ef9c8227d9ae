"""The work of each job, as a worker process does it. Jobs read only the frozen plan."""

import pickle
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.errors import InputError
from rollcast.models.base import Window
from rollcast.models.registry import parse_model
from rollcast.planning.code import evaluation_code, library_versions, model_code
from rollcast.planning.fits import build_digest, fit_keys
from rollcast.planning.plan import Fit, Plan
from rollcast.store.draws import DamagedDraws, StoredFit, read_draws
from rollcast.workflow.fitting import make_forecast, open_plan, store_fit
from rollcast.workflow.site import Site

CHANGED = "the code or libraries have changed since this run was planned. Run it again."


def run_fit(site: Site, fit: Fit) -> None:
    plan, vintages = open_plan(site.study, site.run)
    model = parse_model(plan.models[fit.model].settings, site.files)
    forecast = make_forecast(model, plan, fit, vintages[fit.vintage])
    # Afterwards, since a model loads its code as it fits.
    if model_code(model) != plan.models[fit.model].code or library_versions() != plan.libraries:
        raise InputError(CHANGED)
    store_fit(site.study, plan, fit, vintages[fit.vintage], forecast)


def scoring_share(site: Site, share: int, shares: int) -> bytes:
    """Pickled, like the report's, so that the engine passes it on without opening it."""
    from rollcast.report.run import collect_share

    plan = _open_for_evaluation(site)
    read = partial(_read_or_refit, site, plan)
    return pickle.dumps(collect_share(site.study, plan, read, share, shares))


def finish_scoring(site: Site, shares: list[bytes]) -> None:
    from rollcast.report.run import write_tables

    write_tables(site.study, _open_for_evaluation(site), list(map(pickle.loads, shares)))


def report_share(site: Site, share: int, shares: int) -> bytes:
    from rollcast.report.run import draw_share

    return pickle.dumps(draw_share(site.study, _open_for_evaluation(site), share, shares))


def finish_report(site: Site, shares: list[bytes]) -> None:
    from rollcast.report.run import write_report

    write_report(site.study, _open_for_evaluation(site), list(map(pickle.loads, shares)))


def warm_up(settings: dict[str, Any] | None) -> None:
    """Start a worker; and given a model, fill the cache of kernels by a fit that costs nothing."""
    if not settings:
        return
    model = parse_model(settings).quickest()
    rng = np.random.default_rng(0)
    periods = pd.period_range("1900Q1", periods=model.shortest_window, freq="Q")
    data = pd.DataFrame(rng.normal(size=(len(periods), 2)), periods, ["a", "b"])
    model.fit(Window(data, ("a",)), 1, rng)


def _open_for_evaluation(site: Site) -> Plan:
    plan, _ = open_plan(site.study, site.run)
    if evaluation_code() != plan.scoring.code:
        raise InputError(CHANGED)
    return plan


def _read_or_refit(site: Site, plan: Plan, fit: Fit) -> StoredFit:
    path: Path = site.study / fit.path
    try:
        return read_draws(path, fit.key)
    except DamagedDraws as damage:
        model = plan.models[fit.model]
        is_kept = fit_keys(fit.inputs, build_digest(model))[0] != fit.key
        if is_kept or model.settings["type"] == "imported":  # only planning can make these anew
            path.unlink(missing_ok=True)
            raise InputError(f"{damage}. It is removed: run again to replace it.") from None
        print(f"Refitting, since {damage}.", flush=True)
    run_fit(site, fit)
    return read_draws(path, fit.key)
