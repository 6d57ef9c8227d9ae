"""A model's fits: each origin's window, checked."""

from collections.abc import Iterator

from rollcast.data.vintages import REVISED
from rollcast.errors import InputError
from rollcast.inputs.checks import refuse_constant
from rollcast.inputs.sample import Sample
from rollcast.models.base import Model
from rollcast.planning.plan import Fit, PlannedModel


def plan_fits(label: str, model: Model, planned: PlannedModel, sample: Sample) -> Iterator[Fit]:
    """With no keys yet."""
    periods, current = sample.periods.astype(str).tolist(), max(sample.origins)
    for variable in [None] if model.is_multivariate else planned.targets:
        series, targets = planned.series_for(variable)
        for origin, date in sample.origins.items():
            first, last = _window(model, planned.window, sample, series, origin)
            span, vintage = (periods[first], periods[last]), sample.vintages[date]
            sample.refuse_gaps(origin, series, first, last)
            for name in targets:  # a constant predictor is merely idle
                refuse_constant(vintage.data[name][first : last + 1], name, *span)
            is_current = origin == current and bool(planned.current_settings)
            yield Fit(label, periods[origin], "", "", *span, date, variable, is_current)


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
