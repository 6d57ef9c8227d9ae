"""Turn a study and its data into a plan: every fit, with its key."""

import hashlib
from collections.abc import Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.panel import read_panel, sample_panel
from rollcast.data.periods import frequency_of, periods_per_year
from rollcast.data.transforms import periods_lost
from rollcast.errors import InputError, about
from rollcast.fingerprint import code_digest, digest
from rollcast.models.base import Model
from rollcast.store.formats import DRAW_FORMAT
from rollcast.store.snapshots import snapshot_digest
from rollcast.study.file import read_study
from rollcast.study.plan import KEY_LENGTH, Fit, Plan, PlannedModel
from rollcast.study.sample import Sample, find_series, select_sample
from rollcast.study.schema import Study

NUMERICAL_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "statsmodels")
MAX_FITS = 1_000_000


class Planned(NamedTuple):
    plan: Plan
    raw: pd.DataFrame  # what its snapshot holds


def plan_study(path: Path) -> Planned:
    """Read and check a study and its data. Nothing is written."""
    study, text = read_study(path)
    panel = (
        read_panel(path.parent / study.data.path, study.data) if study.data.path else sample_panel()
    )
    with about(path):
        sample = select_sample(study, panel)
        indicator = study.data.recessions
        recessions = _recessions(path.parent / indicator, sample) if indicator else {}
        libraries = library_versions()
        models, fits = {}, list[Fit]()
        for label, model in study.models.items():
            with about(f"models.{label}"):
                models[label] = _plan_model(model, sample)
                fits += _plan_fits(label, models[label], study, sample, libraries)
            if len(fits) > MAX_FITS:
                raise InputError(f"it has over {MAX_FITS:,} fits. Split it into several studies.")
        for target in sample.targets:  # a gap among the outcomes would silently shrink the sample
            sample.check([target], sample.origins[0], sample.raw[target].last_valid_index())
    plan = Plan(
        name=study.name,
        study_text=text,
        source={"name": study.data.path or panel.name, "sha256": panel.sha256},
        snapshot=snapshot_digest(sample.raw),
        frequency=frequency_of(sample.raw.index),
        start=str(sample.start),
        transforms=sample.transforms,
        targets=sample.targets,
        recessions=recessions,
        horizons=study.horizons,
        seed=study.seed,
        baselines=study.baselines,
        models=models,
        fits=fits,
        libraries=libraries,
        evaluation_code=evaluation_code(),
        notes=sample.notes,
    )
    return Planned(plan, sample.raw)


@cache
def library_versions() -> dict[str, str]:
    """Minor versions: a patch release should not refit a study."""
    return {name: ".".join(version(name).split(".")[:2]) for name in NUMERICAL_LIBRARIES}


def model_code(model: Model) -> str:
    """Digest of the model's code, and of the code that makes its window and random stream."""
    return digest([code_digest(type(model).__module__), code_digest("rollcast.study.windows")])


def evaluation_code() -> str:
    return code_digest("rollcast.report.run")


def _plan_model(model: Model, sample: Sample) -> PlannedModel:
    with about("series"):
        series = find_series(model.series or list(sample.transforms), list(sample.transforms))
    targets = [name for name in sample.targets if name in series]
    if not targets:
        raise InputError(f"series: it holds no target. Add one of {', '.join(sample.targets)}.")
    # The fits' own dates and series stand for these two, so that equal fits get equal keys.
    settings = model.model_dump(mode="json", exclude={"series", "window"})
    return PlannedModel(
        settings,
        series if model.multivariate else targets,
        targets,
        model_code(model),
        model.compiled,
    )


def _plan_fits(
    label: str, planned: PlannedModel, study: Study, sample: Sample, libraries: dict[str, str]
) -> Iterator[Fit]:
    model = study.models[label]
    spans = _window_spans(model, study, sample)
    sample.check(planned.series, sample.raw.index[spans[0][0]], sample.origins[-1])
    periods = sample.raw.index.astype(str).tolist()
    for variable in [None] if model.multivariate else planned.targets:
        series, targets = (
            ([variable], [variable]) if variable else (planned.series, planned.targets)
        )
        transforms = [(name, sample.transforms[name]) for name in series]
        shared = [
            planned.settings,
            planned.code,
            libraries,
            DRAW_FORMAT,
            study.horizons,
            study.seed,
        ]
        base = digest([*shared, transforms, targets])
        # Raw values, since logarithms differ in the last bit between CPUs.
        columns = [
            (sample.raw[name].to_numpy("<f8") + 0.0, periods_lost(how, sample.raw.index))
            for name, how in transforms
        ]
        data = sample.data[series].to_numpy()
        for first, last in spans:
            _refuse_constant(data[first : last + 1], series, periods[first], periods[last])
            key = hashlib.sha256(f"{base} {periods[first]} {periods[last]}".encode())
            for values, lost in columns:
                key.update(values[first - lost : last + 1])
            name = key.hexdigest()[:KEY_LENGTH]
            yield Fit(label, periods[last], name, periods[first], periods[last], None, variable)


def _window_spans(model: Model, study: Study, sample: Sample) -> list[tuple[int, int]]:
    """The first and last row of each origin's window."""
    length, rows = model.window or study.window, sample.raw.index
    start, origin = (sample.start - rows[0]).n, sample.origins[0]
    available = (origin - sample.start).n + 1
    if start < 0:
        raise InputError(f"data.start is {sample.start}, but {sample.source} begins in {rows[0]}.")
    if isinstance(length, int) and length > available:
        raise InputError(
            f"window is {length}, but {sample.start} to {origin} is {available} periods. "
            f"Shorten it, or set origins.first to {sample.start + length - 1}."
        )
    shortest = length if isinstance(length, int) else available
    if shortest < model.shortest_window:
        raise InputError(
            f"the window to {origin} is too short: it has {shortest} periods, and this model needs "
            f"{model.shortest_window}. Lengthen it, or set a later origins.first."
        )
    lasts = rows.get_indexer(sample.origins).tolist()
    return [(last + 1 - length if isinstance(length, int) else start, last) for last in lasts]


def _refuse_constant(window: np.ndarray, series: list[str], first: str, last: str) -> None:
    low, high = window.min(axis=0), window.max(axis=0)
    constant = high - low <= 1e-10 * np.abs(high)  # as a trend's growth is, but for rounding
    if constant.any():
        raise InputError(
            f"{series[constant.argmax()]} is constant from {first} to {last}, so it has no variance "
            "to estimate. Leave it out, or lengthen the window."
        )


def _recessions(path: Path, sample: Sample) -> dict[str, bool]:
    """Whether each period is mostly in recession."""
    with about("data.recessions"):
        panel = read_panel(path)
        indicator = panel.values[panel.find(panel.values.columns[0])].dropna()
        if panel.values.shape[1] > 1 or not indicator.isin([0, 1]).all():
            raise InputError(f"{path} should hold one series, of 0 and 1.")
        if periods_per_year(indicator.index) < periods_per_year(sample.raw.index):
            raise InputError(f"{path} has a lower frequency than the data.")
    share = indicator.groupby(indicator.index.asfreq(frequency_of(sample.raw.index))).mean()
    return {str(period): bool(value >= 0.5) for period, value in share.loc[sample.start :].items()}
