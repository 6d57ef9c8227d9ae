"""The prepare phase: check every study, then freeze its data, its code and its plan."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rollcast.errors import InputError, some
from rollcast.inputs.sources import When
from rollcast.planning.files_read import store_copies, with_files_read
from rollcast.planning.history import History
from rollcast.planning.keys import Tasks
from rollcast.planning.plan import Fit, Plan, code_path
from rollcast.planning.planner import Planned, plan_study
from rollcast.store.atomic import PARTIAL, write_text
from rollcast.store.manifest import FIGURE_LIST, MANIFEST, REPORT, SCENARIO_CHECKS
from rollcast.store.snapshots import read_snapshot, write_snapshot
from rollcast.store.sources import write_sources
from rollcast.workflow.fitting import open_plan, store_fit
from rollcast.workflow.reuse import reuse_draws, reuse_tables
from rollcast.workflow.site import Site


def plan_studies(paths: Sequence[Path], results: Path, download: When) -> list[Planned]:
    studies, seen = [], dict[str, Path]()
    for path in dict.fromkeys(paths):
        studies.append(plan_study(path, results, download))
        name = studies[-1].plan.name
        if (other := seen.setdefault(name.casefold(), path)) != path:
            raise InputError(f"{path}: name: {other} is named {name} too. Rename one.")
        _refuse_anothers_folder(path, studies[-1].plan, History(results / name))
    return studies


def _refuse_anothers_folder(path: Path, plan: Plan, history: History) -> None:
    """Files side by side, or on the same data, are taken for versions of one study."""
    other, last = history.study_file(), history.last("opened", "finished")
    if not other or not last or not other.exists() or other.parent == path.resolve().parent:
        return
    if history.plan(last).snapshot != plan.snapshot:
        raise InputError(
            f"{path}: name: {history.folder} holds the results of {other}, which is named "
            f"{plan.name} too. Rename this study, or set --results. If it replaces that one, "
            "move or rename that file."
        )


def without_past_failures(study: Path, plan: Plan) -> Plan:
    """A user's model is tried again, since a file that its key does not cover may be mended."""
    built_in = [fit for fit in plan.failed(study) if not plan.models[fit.model].own_code]
    return _without(built_in, plan)


def _without(failed: list[Fit], plan: Plan) -> Plan:
    """Leave them out, on the record."""
    if not failed:
        return plan
    if len(failed) == len(plan.fits):
        raise InputError(f"{plan.name}: every fit has failed, so there is nothing to score.")
    names = some([fit.describe() for fit in failed])
    note = f"Failed fits are left out, and so are their origins from all scores: {names}."
    lost = set(failed)
    fits = [fit for fit in plan.fits if fit not in lost]
    return replace(plan, fits=fits, notes=[*plan.notes, note])


def freeze(results: Path, planned: Planned) -> None:
    """The caller holds the study's lock. What is stored stays as it is: manifests hash it."""
    plan, study = planned.plan, results / planned.plan.name
    for leftover in study.rglob(f".*{PARTIAL}"):
        leftover.unlink()
    shutil.rmtree(study / "batches", ignore_errors=True)
    try:
        read_snapshot(study / plan.snapshot_path, plan.frequency)
    except InputError:
        write_snapshot(study / plan.snapshot_path, planned.vintages)
    for code, files in planned.code.items():
        if not (study / code_path(code)).exists():
            write_sources(study / code_path(code), files)
    for model in plan.models.values():
        store_copies(study, planned.path.parent, model.own_files)
    reuse_draws(results, plan)
    tasks = Tasks(plan, planned.vintages)
    for fit, forecast in planned.imported.items():
        if not (study / fit.path).exists():
            store_fit(study, tasks, fit, forecast)
    _open_run(study, plan)


def settle_plan(site: Site, skip_failed: bool) -> Plan:
    """The frozen plan as its fits turned out. It is what planning would now give."""
    tasks = open_plan(site.study, site.run)
    marks = {fit: site.study / fit.renamed_path for fit in tasks.plan.fits}
    read = {fit: json.loads(mark.read_bytes()) for fit, mark in marks.items() if mark.exists()}
    plan = with_files_read(tasks, read)
    if skip_failed:
        plan = _without(plan.failed(site.study), plan)
    _open_run(site.study, plan)
    return plan


def _open_run(study: Path, plan: Plan) -> None:
    write_text(study / plan.path, plan.to_json())
    reuse_tables(study, plan)
    for name in (
        SCENARIO_CHECKS,
        FIGURE_LIST,
        REPORT,
        MANIFEST,
    ):  # or a copy's file times could reopen a sealed run
        if (path := study / plan.run_path / name).exists():
            path.touch()
