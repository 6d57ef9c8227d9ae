"""Refuse a run that this machine cannot hold, before any fit starts."""

import shutil
from collections import Counter
from pathlib import Path

import psutil

from rollcast.errors import InputError
from rollcast.planning.plan import Fit, Plan

MEND = "Lower its draws, or the study's horizons or targets."


def memory_megabytes() -> float:
    return float(psutil.virtual_memory().total / 2**20)


def refuse_too_large(study: Path, plan: Plan, pending: list[Fit], runs_here: bool) -> None:
    fits = Counter(fit.model for fit in pending)
    for label in fits if runs_here else []:
        if (needed := plan.models[label].megabytes) > memory_megabytes():
            raise InputError(
                f"{plan.name}: a fit of {label} needs about {needed / 1024:,.0f} GB of memory, "
                f"and this machine has {memory_megabytes() / 1024:,.0f}. {MEND}"
            )
    disk = {label: count * plan.models[label].disk_megabytes for label, count in fits.items()}
    if sum(disk.values()) > (free := shutil.disk_usage(study).free / 1e6):
        raise InputError(
            f"{plan.name}: its draws need about {sum(disk.values()) / 1000:,.1f} GB of disk, and "
            f"{free / 1000:,.1f} are free. {max(disk, key=disk.__getitem__)} needs most. {MEND}"
        )
