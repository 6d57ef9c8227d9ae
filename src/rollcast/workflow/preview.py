"""What a run would do, and why."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

from rollcast.errors import InputError, count, some
from rollcast.models.registry import parse_model
from rollcast.planning.changes import UPGRADE, Changes
from rollcast.planning.history import History
from rollcast.planning.plan import Fit, Plan
from rollcast.planning.planner import Planned
from rollcast.store.snapshots import read_snapshot
from rollcast.workflow.prepare import existing_draws, plan_studies

TOTALS = ("fits_to_run", "fits_reused", "cpu_seconds", "megabytes")
BYTES_A_DRAW = 10  # of one variable at one horizon, compressed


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
            lines.append(f"  About {time} on one core, and {study['megabytes']:.1f} MB of disk.")
        lines += [f"  {note}" for note in study["notes"]]
    return "\n".join(lines)


def _preview_study(planned: Planned, results: Path) -> dict[str, Any]:
    plan, history = planned.plan, History(results / planned.plan.name)
    existing = existing_draws(results, plan)
    pending = [fit for fit in plan.fits if fit not in existing and fit not in planned.imported]
    counts, seconds = Counter(fit.model for fit in pending), history.seconds_a_fit(plan)
    models = {
        label: {
            "fits_to_run": counts[label],
            "fits_reused": len(plan.fits_by_model[label]) - counts[label],
            "cpu_seconds": counts[label] * seconds[label],
            "megabytes": counts[label] * _megabytes(plan, label),
        }
        for label in plan.models
    }
    changes, by_reason = _changes(planned, history), defaultdict[str, list[Fit]](list)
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
        notes.append(
            f"To keep the existing fits, add this to the study: keep_fits: '{changes.old.key}'"
        )
    return _totals(models) | {"models": models, "reasons": reasons, "notes": notes}


def _changes(planned: Planned, history: History) -> Changes | None:
    try:
        old = history.plan(history.last("finished") or history.last("started") or "latest")
        data = read_snapshot(history.folder / old.snapshot_path, old.frequency)
    except InputError:
        return None
    return Changes(old, data, planned.plan, planned.vintages)


def _megabytes(plan: Plan, label: str) -> float:
    model, fit = plan.models[label], next(iter(plan.fits_by_model[label].values()))
    cells = len(plan.series_of(fit)[1]) * plan.horizons
    return parse_model(model.settings).stored_draws() * cells * BYTES_A_DRAW / 1e6


def _totals(parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {name: sum(part[name] for part in parts.values()) for name in TOTALS}
