"""A model's fits: each origin's window, checked, and the key that stands for it."""

import hashlib
from collections.abc import Iterator

from rollcast.data.transforms import periods_lost
from rollcast.data.vintages import REVISED
from rollcast.errors import InputError
from rollcast.fingerprint import digest
from rollcast.inputs.checks import refuse_constant
from rollcast.inputs.sample import Sample
from rollcast.models.base import Model
from rollcast.planning.code import library_versions
from rollcast.planning.plan import KEY_LENGTH, Fit, PlannedModel
from rollcast.store.formats import DRAW_FORMAT
from rollcast.study.schema import Study


def plan_fits(
    label: str, model: Model, planned: PlannedModel, study: Study, sample: Sample
) -> Iterator[Fit]:
    periods, build = sample.periods.astype(str).tolist(), build_digest(planned)
    for variable in [None] if model.is_multivariate else planned.targets:
        series, targets = planned.series_for(variable)
        transforms = [(name, sample.transforms[name]) for name in series]
        lost = {name: periods_lost(how, sample.periods) for name, how in transforms}
        shared = [planned.settings, DRAW_FORMAT, study.horizons, study.seed, transforms, targets]
        base = digest(shared)
        for origin, date in sample.origins.items():
            first, last = _window(model, planned.window, sample, series, origin)
            span, vintage = (periods[first], periods[last]), sample.vintages[date]
            sample.refuse_gaps(origin, series, first, last)
            inputs = hashlib.sha256(" ".join([base, periods[origin], *span, date]).encode())
            for name in targets:  # a constant predictor is merely idle
                refuse_constant(vintage.data[name][first : last + 1], name, *span)
            for name in series:
                # Published values, since logarithms differ in the last bit between CPUs.
                inputs.update(vintage.published[name][first - lost[name] : last + 1].data)
            keys = fit_keys(inputs.hexdigest(), build)
            yield Fit(label, periods[origin], *keys, *span, date, variable)


def build_digest(planned: PlannedModel) -> str:
    return digest([planned.code, library_versions()])


def fit_keys(inputs: str, build: str) -> tuple[str, str]:
    """A fit's key, and the part of it that an upgrade leaves alone."""
    return digest([inputs[:KEY_LENGTH], build])[:KEY_LENGTH], inputs[:KEY_LENGTH]


def _window(
    model: Model, length: int | str, sample: Sample, series: list[str], origin: int
) -> tuple[int, int]:
    """Its first and last row. A vintage that starts late or ends early shortens it."""
    periods, date = sample.periods, sample.origins[origin]
    earliest, latest = (0, origin) if date == REVISED else sample.vintages[date].span(series)
    if isinstance(length, int) and length > origin + 1 - sample.start:
        raise InputError(
            f"window is {length}, but {periods[sample.start]} to {periods[origin]} is shorter. "
            f"Shorten it, or set origins.first to {periods[sample.start] + length - 1}."
        )
    last = min(origin, latest)
    first = max(sample.start, earliest, last + 1 - length if isinstance(length, int) else 0)
    if last + 1 - first < model.shortest_window:
        raise InputError(
            f"the window to {periods[origin]} is too short: it has {max(last + 1 - first, 0)} "
            f"periods, and this model needs {model.shortest_window}. "
            "Lengthen it, or set a later origins.first."
        )
    return first, last
