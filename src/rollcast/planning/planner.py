"""Turn a study and its data into a plan: every fit, with its key."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.data.vintages import REVISED
from rollcast.errors import InputError, about, some
from rollcast.inputs.sample import Sample, find_names, select_sample
from rollcast.inputs.sources import Sources, When
from rollcast.models.base import Forecast
from rollcast.models.imported import Imported
from rollcast.planning.code import library_versions, model_code, model_sources
from rollcast.planning.fits import plan_fits
from rollcast.planning.history import History
from rollcast.planning.imports import import_fits
from rollcast.planning.plan import Fit, Plan, PlannedModel
from rollcast.planning.scoring import plan_scoring
from rollcast.store.snapshots import snapshot_digest
from rollcast.study.file import read_study
from rollcast.study.grids import Variant, expand_grids
from rollcast.study.schema import Study

MAX_FITS = 1_000_000


class Planned(NamedTuple):
    """A plan, and what is stored with it."""

    plan: Plan
    path: Path  # of the study file
    vintages: dict[str, pd.DataFrame]
    code: dict[str, dict[str, bytes]]  # the files behind each digest
    imported: dict[Fit, Forecast]


def plan_study(path: Path, results: Path, download: When = "never") -> Planned:
    """Read and check a study and its data. Nothing is written but downloads."""
    study, text = read_study(path)
    sources = Sources(path.parent, results, download)
    with about(path):
        variants = expand_grids(study.models, path.parent)
        sample = select_sample(study, sources.vintages(study.data))
        if len(variants) * len(sample.origins) > MAX_FITS:
            raise InputError(f"it has over {MAX_FITS:,} fits. Split it into several studies.")
        models, fits, imported = {}, list[Fit](), dict[Fit, Forecast]()
        for label, variant in variants.items():
            with about(f"models.{label}"):
                model = variant.model
                planned = models[label] = _plan_model(variant, study, sample)
                if isinstance(model, Imported):
                    file = sources.get(model.path)
                    found = import_fits(label, model, planned, file, sample, study.horizons)
                    fits, imported = [*fits, *found], imported | found
                else:
                    fits += plan_fits(label, model, planned, study, sample)
        _refuse_gaps_in_outcomes(sample)
        scoring = plan_scoring(study, sample, models, sources)
        vintages = {label: vintage.raw for label, vintage in sample.vintages.items()}
        plan = Plan(
            name=study.name,
            study_text=text,
            sources=sources.records,
            snapshot=snapshot_digest(vintages),
            frequency=frequency_of(sample.periods),
            start=str(sample.periods[sample.start]),
            transforms=sample.transforms,
            targets=sample.targets,
            horizons=study.horizons,
            seed=study.seed,
            models=models,
            fits=fits,
            libraries=library_versions(),
            kept_code=[],
            scoring=scoring,
            notes=sample.notes + _vintage_notes(sample) + sources.notes,
        )
        with about("keep_fits"):
            for run in study.keep_fits:
                plan = _keep_fits(plan, History(results / study.name), run)
    code = {models[label].code: variant.model for label, variant in variants.items()}
    return Planned(plan, path, vintages, {k: model_sources(m) for k, m in code.items()}, imported)


def _plan_model(variant: Variant, study: Study, sample: Sample) -> PlannedModel:
    model, known = variant.model, list(sample.transforms)
    with about("series"):
        series = find_names(model.series or known, known, "data.series")
    targets = [name for name in sample.targets if name in series]
    if not targets:
        raise InputError(f"series: it holds no target. Add one of {some(sample.targets)}.")
    # The fits' own dates and series stand for these, so that equal fits get equal keys.
    settings = model.model_dump(mode="json", exclude={"series", "window", "grid"})
    window = model.window or study.window
    periods = window if isinstance(window, int) else max(sample.origins) + 1 - sample.start
    size, stored = (len(series), len(targets)) if model.is_multivariate else (1, 1)
    cost, cells = model.cost(periods, size), stored * study.horizons
    return PlannedModel(
        settings=settings,
        grid=variant.grid,
        window=window,
        series=series if model.is_multivariate else targets,
        targets=targets,
        code=model_code(model),
        compiled="numba" in model.libraries,
        seconds=round(cost.seconds, 3),
        megabytes=round(450 + cost.megabytes + 160 * model.stored_draws() * cells / 2**20),
    )


def _refuse_gaps_in_outcomes(sample: Sample) -> None:
    """One would silently shrink the sample that is scored."""
    latest = list(sample.vintages.values())[-1]
    for target in sample.targets:
        latest.refuse_gaps([target], min(sample.origins) + 1, latest.span([target])[1])


def _vintage_notes(sample: Sample) -> list[str]:
    series = list(sample.transforms)
    spans = {
        date: (origin, *sample.vintages[date].span(series))
        for origin, date in sample.origins.items()
        if date != REVISED
    }
    notes = {
        "start late, so their windows are shorter": [
            date for date, (_, first, _) in spans.items() if first > sample.start
        ],
        "end early, so their fits forecast the missing periods too": [
            date for date, (origin, _, last) in spans.items() if last < origin
        ],
    }
    return [f"Some vintages {what}: {some(dates)}." for what, dates in notes.items() if dates]


def _keep_fits(plan: Plan, history: History, run: str) -> Plan:
    """Let a run's fits stand in for those that differ only in code or libraries."""
    old = history.plan(run)
    stored = {fit.inputs: fit for fit in old.fits if (history.folder / fit.path).exists()}
    stored = {
        fit.inputs: stored[fit.inputs]
        for fit in plan.fits
        if fit.inputs in stored
        and stored[fit.inputs].key != fit.key
        and plan.models[fit.model].settings["type"] != "imported"
    }
    if not stored:
        return plan
    code = {old.models[fit.model].code for fit in stored.values()}
    return replace(
        plan,
        fits=[fit._replace(key=stored.get(fit.inputs, fit).key) for fit in plan.fits],
        kept_code=sorted({*plan.kept_code, *old.kept_code, *code}),
        notes=[*plan.notes, f"{len(stored)} fits are kept from run {old.key}, on older code."],
    )
