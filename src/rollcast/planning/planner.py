"""Turn a study and its data into a plan: every fit, with its key."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.errors import InputError, about
from rollcast.inputs.coverage import coverage_notes
from rollcast.inputs.sample import Sample, select_sample
from rollcast.inputs.sources import Sources, When
from rollcast.models.base import Forecast, Model
from rollcast.models.imported import Imported
from rollcast.planning.code import SCORING_LIBRARIES, library_versions, model_sources, report_code
from rollcast.planning.files_read import following_records
from rollcast.planning.fits import plan_fits
from rollcast.planning.history import History
from rollcast.planning.imports import Imports, import_fits
from rollcast.planning.keys import Tasks
from rollcast.planning.models import plan_model
from rollcast.planning.plan import Fit, Plan
from rollcast.planning.scenarios import with_scenarios
from rollcast.planning.scoring import plan_scoring
from rollcast.planning.upgrades import keep_fits
from rollcast.redaction import without_secrets
from rollcast.store.snapshots import snapshot_digest
from rollcast.study.file import read_study
from rollcast.study.grids import Variant, expand_grids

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
        sample = select_sample(study, sources.vintages(study.data, study.targets))
        _refuse_too_many_fits(variants, sample)
        notes = list(sample.notes)
        models, fits, imported = {}, list[Fit](), dict[Fit, Imports]()
        for label, variant in variants.items():
            with about(f"models.{label}"):
                model = variant.model
                planned = models[label] = plan_model(variant, study, sample)
                if isinstance(model, Model):
                    fits += plan_fits(label, model, planned, sample, study.horizons)
                elif isinstance(model, Imported):
                    file = sources.get(model.path)
                    found = import_fits(label, model, planned, file, sample, study.horizons, notes)
                    fits, imported = [*fits, *found], imported | found
        _refuse_faults_in_outcomes(sample)
        scoring = plan_scoring(study, sample, variants, models, sources)
        vintages = {label: vintage.as_stored() for label, vintage in sample.vintages.items()}
        notes += coverage_notes(sample) + sources.notes
        libraries = {name for model in models.values() for name in model.libraries}
        plan = Plan(
            name=study.name,
            study_text=without_secrets(text),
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
            libraries=library_versions((*libraries, *SCORING_LIBRARIES)),
            kept_code=[],
            scoring=scoring,
            notes=[without_secrets(note) for note in notes],
            report_code=report_code(),
            labels={name: series.label for name, series in sample.settings.items() if series.label},
            units={name: series.unit for name, series in sample.settings.items() if series.unit},
            bounds=_bounds(sample),
            delays=sample.delays.stated,
            own_months=sample.delays.own_months,
        )
        plan = with_scenarios(plan, study, variants)
        tasks = Tasks(plan, vintages)
        keyed = {f: tasks.keyed(f, imported[f].digest if f in imported else None) for f in fits}
        plan = replace(plan, fits=list(keyed.values()))
        plan = following_records(Tasks(plan, vintages), results, path.parent)
        with about("keep_fits"):
            for run in study.keep_fits:
                plan = keep_fits(plan, History(results / study.name), run)
    by_code = {models[label].code: variant.model for label, variant in variants.items()}
    code = {key: model_sources(model) for key, model in by_code.items()}
    forecasts = {keyed[fit]: found.forecast for fit, found in imported.items()}
    return Planned(plan, path, vintages, code, forecasts)


def _bounds(sample: Sample) -> dict[str, dict[str, float]]:
    stated = {
        name: series.model_dump(include={"floor", "ceiling"}, exclude_none=True)
        for name, series in sample.settings.items()
    }
    return {name: bounds for name, bounds in stated.items() if bounds}


def _refuse_too_many_fits(variants: dict[str, Variant], sample: Sample) -> None:
    at_an_origin = 0
    for model, _ in variants.values():
        fits_each_target = isinstance(model, Model) and not model.is_multivariate
        targets = min(len(sample.targets), len(model.series or sample.targets))
        at_an_origin += targets if fits_each_target else 1
    if at_an_origin * len(sample.dates) > MAX_FITS:
        raise InputError(f"it has over {MAX_FITS:,} fits. Split it into several studies.")


def _refuse_faults_in_outcomes(sample: Sample) -> None:
    """Such as a value that has no logarithm. One that was never published is only left out."""
    latest = list(sample.vintages.values())[-1]
    for target in sample.targets:
        rows = min(sample.origins) + 1, latest.span([target])[1]
        latest.refuse_faults([target], *rows, takes_gaps=True)
