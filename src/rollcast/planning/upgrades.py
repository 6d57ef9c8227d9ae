"""An earlier run beside today's code: which of its fits differ in nothing but an upgrade."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from rollcast.errors import InputError
from rollcast.models.base import Forecaster, Model
from rollcast.models.registry import parse_forecaster
from rollcast.planning.history import History
from rollcast.planning.keys import Tasks
from rollcast.planning.models import current_settings, stored_settings
from rollcast.planning.plan import Plan
from rollcast.store.snapshots import read_snapshot
from rollcast.study.file import parse_yaml
from rollcast.study.grids import expand_grids


def earlier_run(history: History, run: str) -> tuple[Plan, dict[str, pd.DataFrame]]:
    """Its data, and its plan with today's defaults and today's digests of its fits' inputs.

    A default that has changed is part of the upgrade, and no change to the study.
    """
    old = history.plan(run)
    vintages = read_snapshot(history.folder / old.snapshot_path, old.frequency)
    today = {
        label: replace(
            old.models[label],
            settings=stored_settings(model),
            current_settings=current_settings(model),
        )
        for label, model in _stated_models(old.study_text)
        if label in old.models and isinstance(model, Model) and not model.reads_files
    }
    plan = replace(old, models=old.models | today)
    tasks, fits = Tasks(plan, vintages), []
    for fit in old.fits:
        if fit.model in today:
            is_current = fit in old.current_fits and bool(today[fit.model].current_settings)
            fit = tasks.keyed(fit._replace(is_current=is_current))._replace(key=fit.key)
        fits.append(fit)
    return replace(plan, fits=fits), vintages


def _stated_models(study_text: str) -> Iterator[tuple[str, Forecaster]]:
    """Less any that states a setting that is gone."""
    blocks = {str(key).casefold(): block for key, block in parse_yaml(study_text).items()}
    for label, stated in blocks["models"].items():
        with suppress(InputError, ValueError):
            variants = expand_grids({str(label): parse_forecaster(stated)}, Path())
            yield from ((name, variant.model) for name, variant in variants.items())


def keep_fits(plan: Plan, history: History, run: str) -> Plan:
    """Let a run's fits stand in for those that differ only in rollcast's code or in libraries."""
    old = history.plan(run)
    key, plan = old.key, replace(plan, kept_runs=[*plan.kept_runs, old.key])
    if (history.folder / old.snapshot_path).exists():
        old, _ = earlier_run(history, run)
    stored = {fit.inputs: fit for fit in old.fits if (history.folder / fit.path).exists()}
    stored = {
        fit.inputs: stored[fit.inputs]
        for fit in plan.fits
        if fit.inputs in stored
        and stored[fit.inputs].key != fit.key
        and not plan.models[fit.model].is_imported
    }
    if not stored:
        return plan
    code = {old.models[fit.model].code for fit in stored.values()}
    return replace(
        plan,
        fits=[fit._replace(key=stored.get(fit.inputs, fit).key) for fit in plan.fits],
        kept_code=sorted({*plan.kept_code, *old.kept_code, *code}),
        notes=[*plan.notes, f"{len(stored)} fits are kept from run {key}, on older code."],
    )
