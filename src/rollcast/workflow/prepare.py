"""The prepare phase: check every study, then freeze its data, its code and its plan."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rollcast.errors import InputError, some
from rollcast.inputs.sources import When
from rollcast.planning.plan import Fit, Plan, code_path
from rollcast.planning.planner import Planned, plan_study
from rollcast.store.atomic import PARTIAL, atomically, write_text
from rollcast.store.manifest import MANIFEST, REPORT
from rollcast.store.snapshots import read_snapshot, write_snapshot
from rollcast.store.sources import write_sources
from rollcast.workflow.fitting import store_fit


def plan_studies(paths: Sequence[Path], results: Path, download: When) -> list[Planned]:
    studies, seen = [], dict[str, Path]()
    for path in dict.fromkeys(paths):
        studies.append(plan_study(path, results, download))
        name = studies[-1].plan.name
        if (other := seen.setdefault(name.casefold(), path)) != path:
            raise InputError(f"{path}: name: {other} is named {name} too. Rename one.")
    return studies


def existing_draws(results: Path, plan: Plan) -> dict[Fit, Path]:
    """Fits that are already on disk, under any label and in any study of the folder."""
    by_name = {path.name: path for path in results.glob("*/draws/*/*.parquet")}
    return {fit: by_name[fit.file_name] for fit in plan.fits if fit.file_name in by_name}


def without_failures(results: Path, planned: Planned) -> Planned:
    """Leave out the fits that have failed, on the record."""
    plan = planned.plan
    if not (failed := plan.failed(results / plan.name)):
        return planned
    if len(failed) == len(plan.fits):
        raise InputError(f"{plan.name}: every fit has failed, so there is nothing to score.")
    names = some([fit.describe() for fit in failed])
    note = f"Failed fits are left out, and so are their origins from all scores: {names}."
    lost = set(failed)
    fits = [fit for fit in plan.fits if fit not in lost]
    return planned._replace(plan=replace(plan, fits=fits, notes=[*plan.notes, note]))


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
    write_text(study / plan.path, plan.to_json())
    for name in (REPORT, MANIFEST):  # or a copy's new file times could reopen a sealed run
        if (path := study / plan.run_path / name).exists():
            path.touch()
    for fit, found in existing_draws(results, plan).items():
        if not (study / fit.path).exists():
            with atomically(study / fit.path) as scratch:
                shutil.copyfile(found, scratch)
    for fit, forecast in planned.imported.items():
        if not (study / fit.path).exists():
            store_fit(study, plan, fit, planned.vintages[fit.vintage], forecast)
