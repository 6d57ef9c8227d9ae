"""What a run would do, and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from rollcast.errors import InputError, count, some
from rollcast.planning.changes import UPGRADE, Changes
from rollcast.planning.files_read import edited_files
from rollcast.planning.history import LATEST, History
from rollcast.planning.plan import Fit
from rollcast.planning.planner import Planned
from rollcast.planning.upgrades import earlier_run
from rollcast.workflow.limits import memory_megabytes
from rollcast.workflow.prepare import plan_studies
from rollcast.workflow.reuse import existing_draws

TOTALS = ("fits_to_run", "fits_reused", "cpu_seconds", "megabytes")


def preview(studies: Sequence[Path], results: Path) -> dict[str, Any]:
    planned = plan_studies(studies, results, "never")
    found = {study.plan.name: _preview_study(study, results) for study in planned}
    return _totals(found) | {"studies": found}


def describe_preview(found: dict[str, Any]) -> str:
    lines = []
    for name, study in found["studies"].items():
        lines.append(f"{name}: {study['fits_to_run']} fits to run, {study['fits_reused']} reused")
        for reason in study["reasons"]:
            counts = (
                f"{count(reason['origins'], 'origin')} x {count(len(reason['models']), 'model')}"
            )
            lines.append(f"  {reason['reason']}: {counts} ({some(reason['models'])})")
        if study["fits_to_run"]:
            time = timedelta(seconds=round(study["cpu_seconds"]))
            disk, memory = study["megabytes"], study["memory_megabytes"] / 1024
            lines.append(
                f"  About {time} on one core, {disk:,.1f} MB of disk, "
                f"and up to {memory:,.1f} GB of memory a core."
            )
        lines += [f"  {note}" for note in study["notes"]]
    return "\n".join(lines)


def _preview_study(planned: Planned, results: Path) -> dict[str, Any]:
    plan, history = planned.plan, History(results / planned.plan.name)
    existing = existing_draws(results, plan)
    pending = [fit for fit in plan.fits if fit not in existing and fit not in planned.imported]
    counts, seconds = Counter(fit.model for fit in pending), history.seconds_a_fit(plan)
    effort = dict.fromkeys(plan.models, 0.0)  # in backtest fits
    for fit in pending:
        effort[fit.model] += plan.models[fit.model].current_effort if fit.is_current else 1
    models = {
        label: {
            "fits_to_run": counts[label],
            "fits_reused": len(plan.fits_by_model[label]) - counts[label],
            "cpu_seconds": effort[label] * seconds[label],
            "megabytes": counts[label] * model.disk_megabytes,
            "memory_megabytes": model.megabytes if counts[label] else 0,
        }
        for label, model in plan.models.items()
    }
    last_run = history.last("finished") or history.last("started") or LATEST
    changes, by_reason = _changes(planned, history, last_run), defaultdict[str, list[Fit]](list)
    for fit in pending:
        by_reason[changes.reason_to_fit(fit) if changes else "first run"].append(fit)
    reasons = [
        {
            "reason": reason,
            "fits": len(fits),
            "origins": len({fit.origin for fit in fits}),
            "models": list(dict.fromkeys(fit.model for fit in fits)),
        }
        for reason, fits in by_reason.items()
    ]
    notes = list(plan.notes)
    if changes and any(reason.startswith(UPGRADE) for reason in by_reason):
        notes.append(f"To keep the existing fits, add this to the study: keep_fits: '{last_run}'")
    if _totals(models)["memory_megabytes"] > memory_megabytes():
        notes.append("That is more memory than this machine has, so a run here would be refused.")
    return _totals(models) | {"models": models, "reasons": reasons, "notes": notes}


def _changes(planned: Planned, history: History, run: str) -> Changes | None:
    try:
        old, data = earlier_run(history, run)
    except InputError:
        return None
    edited = edited_files(old, planned.path.parent)
    return Changes(old, data, planned.plan, planned.vintages, edited)


def _totals(parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    sums = {name: sum(part[name] for part in parts.values()) for name in TOTALS}
    return sums | {"memory_megabytes": max(part["memory_megabytes"] for part in parts.values())}
