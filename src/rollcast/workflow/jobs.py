"""The work of each job, as a worker process does it. Jobs read only the frozen plan.

Their imports are lazy, since the process that hands them out needs none of them.
"""

import gc
from functools import partial
from importlib import import_module
from typing import Any

lazy import numpy as np
lazy import pandas as pd

from rollcast.errors import InputError
from rollcast.planning.plan import Fit, Plan, ScenarioJob
from rollcast.workflow.site import Site
lazy from rollcast.evaluation.run import Share, collect_share, write_tables
lazy from rollcast.models.registry import parse_model
lazy from rollcast.models.window import Window
lazy from rollcast.planning.code import report_code, scenario_code, scoring_code
lazy from rollcast.report.run import write_report
lazy from rollcast.scenarios import run as scenarios
lazy from rollcast.workflow.fitting import CHANGED, make_fit, open_plan, read_or_refit
lazy from rollcast.workflow.prepare import settle_plan


def load_code() -> None:
    """What every run needs. Collecting garbage meanwhile, and among it later, would only cost."""
    gc.disable()
    import_module("rollcast.workflow.fitting")
    gc.freeze()
    gc.enable()


def run_fit(site: Site, fit: Fit) -> None:
    make_fit(site, fit)


def settle(site: Site, skip_failed: bool) -> str:
    return settle_plan(site, skip_failed).key


def score_share(site: Site, share: int, shares: int) -> Share:
    plan = _open(site).for_scoring()
    return collect_share(site.study, plan, partial(read_or_refit, site, plan), share, shares)


def write_scores(site: Site, shares: list[Share]) -> None:
    write_tables(site.study, _open(site).for_scoring(), shares, site.study / "runs" / site.run)


def run_scenario(site: Site, job: ScenarioJob) -> None:
    if scenario_code() != job.code:
        raise InputError(CHANGED)
    tasks = open_plan(site.study, site.run)
    stored = read_or_refit(site, tasks.plan, job.fit)
    scenarios.make_scenario(site.study, job, tasks.of(job.fit), stored)


def write_scenario_tables(site: Site) -> None:
    """It first makes any scenario whose files are missing or damaged."""
    plan = _open(site)
    for job in plan.scenario_jobs.values():
        if not scenarios.is_made(site.study, job):
            run_scenario(site, job)
    scenarios.write_scenario_tables(site.study, plan)


def write_page(site: Site) -> None:
    write_report(site.study, _open(site))


def warm_up(settings: dict[str, Any]) -> None:
    """Fill the cache of a model's kernels, by a fit that costs nothing."""

    def noise(periods: int, frequency: str, names: list[str]) -> pd.DataFrame:
        index = pd.period_range("1900", periods=periods, freq=frequency)
        return pd.DataFrame(rng.normal(size=(periods, len(names))), index, names)

    model, rng = parse_model(settings).quickest(), np.random.default_rng(0)
    data = noise(model.shortest_window, "Q", ["a", "b"])
    model.fit(Window(data, ("a",), monthly=noise(3 * len(data), "M", ["c", "d"])), 1, rng)


def _open(site: Site) -> Plan:
    plan = open_plan(site.study, site.run).plan
    if (scoring_code(), report_code()) != (plan.scoring.code, plan.report_code):
        raise InputError(CHANGED)
    return plan
