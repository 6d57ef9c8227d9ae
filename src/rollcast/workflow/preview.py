"""What a run would do."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rollcast.study.plan import Plan
from rollcast.workflow.prepare import existing_draws, plan_studies


def preview(studies: Sequence[Path], results: Path) -> dict[str, Any]:
    found = {
        study.plan.name: _preview_study(study.plan, results) for study in plan_studies(studies)
    }
    return _totals(found) | {"studies": found}


def describe_preview(found: dict[str, Any]) -> str:
    lines = []
    for name, study in found["studies"].items():
        lines.append(f"{name}: {study['fits_to_run']} fits to run, {study['fits_reused']} reused")
        width = max(map(len, study["models"]))
        for label, model in study["models"].items():
            lines.append(
                f"  {label:{width}}  {model['fits_to_run']:5} to run  {model['fits_reused']:5} reused"
            )
        lines += [f"  {note}" for note in study["notes"]]
    return "\n".join(lines)


def _preview_study(plan: Plan, results: Path) -> dict[str, Any]:
    planned = Counter(fit.model for fit in plan.fits)
    reused = Counter(fit.model for fit in existing_draws(results, plan))
    models = {
        label: {"fits_to_run": planned[label] - reused[label], "fits_reused": reused[label]}
        for label in plan.models
    }
    return _totals(models) | {"models": models, "notes": plan.notes}


def _totals(parts: dict[str, dict[str, Any]]) -> dict[str, Any]:
    return {
        name: sum(part[name] for part in parts.values()) for name in ("fits_to_run", "fits_reused")
    }
