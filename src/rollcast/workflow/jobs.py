"""The work of each job, as a worker process does it. Jobs read only the frozen plan.

Each imports what it needs, since the process that hands them out needs none of that.
"""

import gc
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any

from rollcast.errors import InputError
from rollcast.planning.plan import Fit, Plan, ScenarioJob
from rollcast.workflow.site import Site

if TYPE_CHECKING:
    from rollcast.evaluation.run import Share


def load_code() -> None:
    """What every run needs. Collecting garbage meanwhile, and among it later, would only cost."""
    gc.disable()
    import_module("rollcast.workflow.fitting")
    gc.freeze()
    gc.enable()


def run_fit(site: Site, fit: Fit) -> None:
    from rollcast.workflow.fitting import make_fit

    make_fit(site, fit)


def settle(site: Site, skip_failed: bool) -> str:
    from rollcast.workflow.prepare import settle_plan

    return settle_plan(site, skip_failed).key


def score_share(site: Site, share: int, shares: int) -> "Share":
    from rollcast.evaluation.run import collect_share
    from rollcast.workflow.fitting import read_or_refit

    plan = _open(site).for_scoring()
    return collect_share(site.study, plan, partial(read_or_refit, site, plan), share, shares)


def write_scores(site: Site, shares: list["Share"]) -> None:
    from rollcast.evaluation.run import write_tables

    write_tables(site.study, _open(site).for_scoring(), shares, site.study / "runs" / site.run)


def run_scenario(site: Site, job: ScenarioJob) -> None:
    from rollcast.planning.code import scenario_code
    from rollcast.scenarios.run import make_scenario
    from rollcast.workflow.fitting import CHANGED, open_plan, read_or_refit

    if scenario_code() != job.code:
        raise InputError(CHANGED)
    tasks = open_plan(site.study, site.run)
    make_scenario(site.study, job, tasks.of(job.fit), read_or_refit(site, tasks.plan, job.fit))


def write_scenario_tables(site: Site) -> None:
    """It first makes any scenario whose files are missing or damaged."""
    from rollcast.scenarios import run

    plan = _open(site)
    for job in plan.scenario_jobs.values():
        if not run.is_made(site.study, job):
            run_scenario(site, job)
    run.write_scenario_tables(site.study, plan)


def write_page(site: Site) -> None:
    from rollcast.report.run import write_report

    write_report(site.study, _open(site))


def warm_up(settings: dict[str, Any]) -> None:
    """Fill the cache of a model's kernels, by a fit that costs nothing."""
    import numpy as np
    import pandas as pd

    from rollcast.models.registry import parse_model
    from rollcast.models.window import Window

    def noise(periods: int, frequency: str, names: list[str]) -> pd.DataFrame:
        index = pd.period_range("1900", periods=periods, freq=frequency)
        return pd.DataFrame(rng.normal(size=(periods, len(names))), index, names)

    model, rng = parse_model(settings).quickest(), np.random.default_rng(0)
    data = noise(model.shortest_window, "Q", ["a", "b"])
    model.fit(Window(data, ("a",), monthly=noise(3 * len(data), "M", ["c", "d"])), 1, rng)


def _open(site: Site) -> Plan:
    from rollcast.planning.code import report_code, scoring_code
    from rollcast.workflow.fitting import CHANGED, open_plan

    plan = open_plan(site.study, site.run).plan
    if (scoring_code(), report_code()) != (plan.scoring.code, plan.report_code):
        raise InputError(CHANGED)
    return plan
