"""The prepare phase: check every study, then freeze its data and its plan."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from rollcast.errors import InputError
from rollcast.store.atomic import PARTIAL, atomically, write_text
from rollcast.store.snapshots import write_snapshot
from rollcast.study.plan import Fit, Plan
from rollcast.study.planning import Planned, plan_study


def plan_studies(paths: Sequence[Path]) -> list[Planned]:
    studies, seen = [], dict[str, Path]()
    for path in dict.fromkeys(paths):
        studies.append(plan_study(path))
        name = studies[-1].plan.name
        if seen.setdefault(name.casefold(), path) != path:
            raise InputError(
                f"{path}: name: {seen[name.casefold()]} is named {name} too. Rename one."
            )
    return studies


def existing_draws(results: Path, plan: Plan) -> dict[Fit, Path]:
    """Fits that are already on disk, under their own model's label or any other."""
    by_name = {path.name: path for path in (results / plan.name / "draws").glob("*/*.parquet")}
    names = {fit: plan.draws_path(fit).rpartition("/")[2] for fit in plan.fits}
    return {fit: by_name[name] for fit, name in names.items() if name in by_name}


def freeze(results: Path, planned: Planned) -> None:
    """The caller holds the study's lock."""
    plan = planned.plan
    for leftover in (results / plan.name).rglob(f".*{PARTIAL}"):
        leftover.unlink()
    write_snapshot(results / plan.snapshot_path, planned.raw)
    write_text(results / plan.plan_path, plan.to_json())
    for fit, found in existing_draws(results, plan).items():
        if not (path := results / plan.draws_path(fit)).exists():
            with atomically(path) as scratch:
                shutil.copyfile(found, scratch)
