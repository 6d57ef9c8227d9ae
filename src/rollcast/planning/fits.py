"""A model's fits: the window and the ragged edge of each forecast date, checked."""

from collections.abc import Iterator

import numpy as np

from rollcast.data.frequencies import periods_per_year
from rollcast.data.vintages import REVISED
from rollcast.errors import InputError
from rollcast.inputs.checks import refuse_constant
from rollcast.inputs.dates import ForecastDate
from rollcast.inputs.sample import Sample
from rollcast.models.base import Model
from rollcast.planning.plan import Fit, PlannedModel


def plan_fits(
    label: str, model: Model, planned: PlannedModel, sample: Sample, horizons: int
) -> Iterator[Fit]:
    """With no keys yet."""
    periods = sample.periods.astype(str).tolist()
    for variable in [None] if model.is_multivariate else planned.targets:
        series, targets = planned.series_for(variable)
        series = [name for name in series if name in targets or name not in planned.indicators]
        if REVISED in sample.vintages:
            _refuse_stopped(sample, series)
        for date in sample.dates:
            vintage, final = sample.vintages[date.vintage], date.origin + horizons
            ends = [sample.last_out(name, date) for name in series]
            last = vintage.last_published(series, min(*ends, final - 1))  # a step is left to make
            first = _first_row(planned.window, sample, series, date, last)
            _refuse_short(model, last + 1 - first, f"the window to {periods[date.origin]}")
            sample.refuse_faults(date, series, first, last, model.takes_gaps)
            for name in targets:  # a constant predictor is merely idle
                values = vintage.data[name][first : last + 1]
                observed = int(np.count_nonzero(~np.isnan(values)))
                _refuse_short(model, observed, f"{name} up to {periods[last]}, without its gaps,")
                refuse_constant(values, name, periods[first], periods[last])
            yield Fit(
                model=label,
                origin=periods[date.origin],
                key="",
                inputs="",
                first=periods[first],
                last=periods[last],
                vintage=date.vintage,
                variable=variable,
                is_current=date == sample.dates[-1] and bool(planned.current_settings),
                as_of=date.as_of,
                sees_all=date.sees_all,
                edge=min(max(ends), final) - last,
            )


def _first_row(
    length: int | str, sample: Sample, series: list[str], date: ForecastDate, last: int
) -> int:
    """A vintage that starts late shortens the window."""
    periods, origin = sample.periods, date.origin
    earliest = 0 if date.vintage == REVISED else sample.vintages[date.vintage].span(series)[0]
    if isinstance(length, int) and length > origin + 1 - sample.start:
        raise InputError(
            f"window is {length}, but {periods[sample.start]} to {periods[origin]} is shorter. "
            f"Shorten it, or set origins.first to {periods[sample.start] + length - 1}."
        )
    return max(sample.start, earliest, last + 1 - length if isinstance(length, int) else 0)


def _refuse_short(model: Model, periods: int, what: str) -> None:
    if periods < model.shortest_window:
        raise InputError(
            f"{what} is too short: it has {max(periods, 0)} periods, and this model needs "
            f"{model.shortest_window}. Lengthen it, or set a later origins.first."
        )


def _refuse_stopped(sample: Sample, series: list[str]) -> None:
    """The window would end with that series, and the later years would go unlearned."""
    periods, origin = sample.periods, sample.dates[-1].origin
    for name in series:
        end = sample.vintages[REVISED].span([name])[1]
        if end < origin - periods_per_year(periods):
            raise InputError(
                f"{name} ends in {periods[end]}, over a year before the origin {periods[origin]}. "
                "Leave it out, or end the origins sooner."
            )
