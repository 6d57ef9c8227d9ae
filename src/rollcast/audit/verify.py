"""Check a stored run: its hashes, its tables against its draws, and its draws against refits."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from pydantic import ValidationError

from rollcast.audit.revisions.versions import NEVER_RUN
from rollcast.audit.runs import Run
from rollcast.errors import InputError
from rollcast.evaluation.comparisons import OVERALL, TESTS
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.predictive import predictives
from rollcast.evaluation.tables import evaluate
from rollcast.models.registry import parse_model
from rollcast.planning.code import exact_libraries, model_code, scoring_code
from rollcast.planning.plan import Fit, ScenarioJob
from rollcast.scenarios.assumptions import Refused
from rollcast.scenarios.run import scenario_tables, simulate_job
from rollcast.store.draws import StoredFit, read_draws
from rollcast.store.manifest import faults
from rollcast.workflow.fitting import this_platform
from rollcast.workflow.threads import one_thread

TABLE_TOLERANCE = 1e-6  # sums are rounded differently on other CPUs
# Elsewhere a chain soon takes another path. Each quartile may then be off by this share of the
# interquartile range, plus this many Monte Carlo standard errors.
REFIT_SHARE, REFIT_ERRORS = 0.1, 5


class Redefinition(NamedTuple):
    """The part of a table that has been given another meaning."""

    columns: list[str]
    overall_rows: bool = False

    def unchanged_part(self, table: pd.DataFrame) -> pd.DataFrame:
        rows = table[table["horizon"] != OVERALL] if self.overall_rows else table
        return rows.drop(columns=self.columns).reset_index(drop=True)


SINCE_FORMAT_1 = {
    "comparisons": Redefinition([*TESTS, "notes"], overall_rows=True),
    "loss_differences": Redefinition(["fluctuation"], overall_rows=True),
    "convergence": Redefinition(["rhat", "rhat_of", "ess", "mean_error", "sd_error", "problems"]),
}


def problems(run: Run, refits: int = 0) -> Iterator[str]:
    try:
        damage = [f"{run.study / name} {fault}" for name, fault in faults(run.study, run.manifest)]
        yield from damage
        if not damage:
            wrong = list(_table_problems(run))
            yield from wrong
            if wrong and scoring_code() != run.plan.scoring.code:
                yield "Another version of rollcast scored this run. environment.txt names it."
            yield from filter(None, (_refit_problem(run, fit) for fit in refit_sample(run, refits)))
            jobs = list(run.plan.scenario_jobs.values())[:refits]
            yield from filter(None, (_scenario_problem(run, job) for job in jobs))
    except InputError as error:
        yield str(error)


def only_hashed(run: Run) -> Iterator[str]:
    """What a run holds that this version defines differently, and so cannot recompute."""
    for name, change in _redefined(run).items():
        overall = ", and its rows for all horizons" if change.overall_rows else ""
        yield f"{name}: {', '.join(change.columns)}{overall}"


def _redefined(run: Run) -> dict[str, Redefinition]:
    changes = SINCE_FORMAT_1 if run.plan.format == 1 else {}
    return {name: change for name, change in changes.items() if name in run.table_names}


def _table_problems(run: Run) -> Iterator[str]:
    recomputed = evaluate(run.plan, Outcomes(run.plan, run.vintages), run.read)
    if run.plan.scenarios:
        recomputed |= scenario_tables(run.study, run.plan, recomputed["current"])
    for name in run.table_names:
        stored = run.table(name)
        fresh = recomputed.get(name, pd.DataFrame()).reindex(columns=stored.columns)
        if change := _redefined(run).get(name):
            stored, fresh = change.unchanged_part(stored), change.unchanged_part(fresh)
        if len(fresh) != len(stored):
            yield f"{run.folder / name}.parquet should have {len(fresh)} rows, not {len(stored)}"
        elif wrong := [column for column in stored if not _agree(stored[column], fresh[column])]:
            yield f"{run.folder / name}.parquet: {', '.join(wrong)} do not follow from the draws"


def _agree(stored: pd.Series, fresh: pd.Series) -> bool:
    if pd.api.types.is_float_dtype(stored):
        near_zero = 1e-3 * TABLE_TOLERANCE * min(1, np.nan_to_num(stored.abs().max()))
        return np.allclose(stored, fresh, TABLE_TOLERANCE, near_zero, equal_nan=True)
    return bool(((stored == fresh) | (stored.isna() & fresh.isna())).all())


def refit_sample(run: Run, size: int) -> list[Fit]:
    """Spread evenly over models and origins."""
    types = {label: model.settings["type"] for label, model in run.plan.models.items()}
    fits = [fit for fit in run.plan.fits if types[fit.model] not in NEVER_RUN]
    size = min(size, len(fits))
    return [fits[(2 * number + 1) * len(fits) // (2 * size)] for number in range(size)]


def _refit_problem(run: Run, fit: Fit) -> str | None:
    stored, task = run.read(fit), run.tasks.of(fit)
    try:
        model = parse_model(task.recipe.settings)
    except ValidationError:
        return f"{fit.describe()} has settings that this version lacks, so it cannot be refitted"
    if model.type in NEVER_RUN:  # under another name, by an entry point
        return None
    with one_thread():
        fresh = task.forecast(model)
    if np.array_equal(fresh.value.astype(stored.forecast.value.dtype), stored.forecast.value):
        return None
    libraries = exact_libraries(model.libraries)
    here = {"code": model_code(model), "libraries": libraries, "platform": this_platform()}
    if here.items() <= stored.lineage.items():
        return (
            f"{run.study / fit.path} differs from a refit with the same code on the same platform"
        )
    if not _close(stored, StoredFit(fresh, stored.lineage)):
        return f"{run.study / fit.path} differs from a refit by more than Monte Carlo error"
    return None


def _scenario_problem(run: Run, job: ScenarioJob) -> str | None:
    """Its paths are simulated again from the stored posterior, if it was not refused."""
    path = run.study / job.draws_path
    if not path.exists():
        return None
    stored = read_draws(path, job.key)
    try:
        fresh = simulate_job(run.study, job, run.tasks.of(job.fit), run.read(job.fit))
    except Refused as refusal:
        return f"{path} cannot be simulated again: {refusal}"
    if not _close(stored, StoredFit(fresh.forecast, stored.lineage)):
        return f"{path} differs from a new simulation by more than Monte Carlo error"
    return None


def _close(stored: StoredFit, fresh: StoredFit) -> bool:
    for pair in zip(*(predictives(fit, False).values() for fit in (stored, fresh)), strict=True):
        by_batch = [np.quantile(draws.value, [0.25, 0.5, 0.75], axis=2) for draws in pair]
        ours, theirs = (quartiles.mean(axis=2) for quartiles in by_batch)
        noise = np.sqrt(
            sum(quartiles.var(axis=2) / max(quartiles.shape[2] - 1, 1) for quartiles in by_batch)
        )
        allowed = REFIT_SHARE * (ours[2] - ours[0]) + REFIT_ERRORS * noise
        if np.any(np.abs(ours - theirs) > allowed + TABLE_TOLERANCE * np.abs(ours)):
            return False
    return True
