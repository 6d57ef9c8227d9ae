"""When a study's forecasts are made, and from which vintage."""

from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.frequencies import PER_YEAR, frequency_of, months_a_period
from rollcast.data.vintages import REVISED, published_in
from rollcast.errors import InputError, some
from rollcast.inputs.checks import Vintage
from rollcast.inputs.delays import Delays

OLDEST_VINTAGE = 3  # in months, or a period if that is longer: a date with none newer is left out


class ForecastDate(NamedTuple):
    origin: int  # a row
    as_of: int  # months after the origin, to whose end it knows what was public; 0 if unstated
    vintage: str
    sees_all: bool  # of its vintage. If not, the series' delays say how much.


def last_revised_origin(
    vintage: Vintage, targets: list[str], needed: list[str], first: int, notes: list[str]
) -> int:
    """The targets' common end, unless another series that is needed ends over a year before."""
    year, last = PER_YEAR[frequency_of(vintage.raw.index)], vintage.span(targets)[1]
    ends = {name: vintage.span([name])[1] for name in needed}
    if stopped := [name for name, end in ends.items() if end < last - year]:
        last = min(ends[name] for name in stopped)
    last = max(last, first)
    if stopped or last < max(ends.values()) - year:
        ragged = some(stopped or [name for name in targets if ends[name] <= last])
        period = vintage.raw.index[last]
        notes.append(f"Origins end at {period}, since later values are missing for {ragged}.")
    return last


def revised_dates(
    vintage: Vintage, targets: list[str], origins: range, as_of: list[int], delays: Delays
) -> list[ForecastDate]:
    """The newest sees all that the data holds, unless outcomes of all the targets follow it."""
    dates = [
        ForecastDate(row, months, REVISED, False) for row in origins for months in as_of or [0]
    ]
    if origins[-1] < vintage.span(targets)[1]:
        return dates
    period = months_a_period(delays.frequency)
    months = max(_months_when_complete(vintage, delays) - (origins[-1] + 1) * period, 1)
    return _ending_in(dates, ForecastDate(origins[-1], months if as_of else 0, REVISED, True))


def _months_when_complete(vintage: Vintage, delays: Delays) -> int:
    """How many months had passed, from the data's start, when its newest value came out."""
    period, passed = months_a_period(delays.frequency), []
    for name, last in zip(vintage.transforms, vintage.ends[1], strict=True):
        covered = (last + 1) * period
        if name in vintage.months:
            covered = np.flatnonzero(~np.isnan(vintage.months[name])).max(initial=-1) + 1
        passed.append(covered + delays.stated.get(name, 0) * delays.own_months.get(name, period))
    return int(max(passed))


def _ending_in(dates: list[ForecastDate], newest: ForecastDate) -> list[ForecastDate]:
    return [*(date for date in dates if date[:2] < newest[:2]), newest]


def dates_by_period(
    vintages: dict[str, Vintage], needed: list[str], origins: range, lag: int, notes: list[str]
) -> list[ForecastDate]:
    """Of the period `lag` after an origin: the first vintage that reaches it, or else the last."""
    periods, by_origin, dates = next(iter(vintages.values())).raw.index, defaultdict(list), []
    for label in _still_published(vintages, notes):
        by_origin[(published_in(label, periods.freq) - periods[0]).n - lag].append(label)
    for row in [row for row in origins if row in by_origin]:
        reaching = (label for label in by_origin[row] if vintages[label].span(needed)[1] >= row)
        dates.append(ForecastDate(row, 0, next(reaching, by_origin[row][-1]), True))
    _note_bare_origins(vintages, origins, dates, notes)
    return dates


def dates_by_month(
    vintages: dict[str, Vintage],
    targets: list[str],
    origins: range,
    as_of: list[int],
    notes: list[str],
) -> list[ForecastDate]:
    """Each has the latest vintage that was out by its month's end.

    The newest vintage always makes a forecast, from the last period that it has of the targets.
    """
    periods, labels = next(iter(vintages.values())).raw.index, _still_published(vintages, notes)
    published = [published_in(label, "M").ordinal for label in labels]
    oldest, dates = max(OLDEST_VINTAGE, months_a_period(frequency_of(periods))), []
    for row in origins:
        for months in as_of:
            now = last_month(periods[row]) + months
            newest = bisect_right(published, now) - 1
            if newest >= 0 and now - published[newest] < oldest and now <= published[-1]:
                dates.append(ForecastDate(row, months, labels[newest], True))
    if (row := vintages[labels[-1]].span(targets)[1]) in origins:
        months = max(published[-1] - last_month(periods[row]), 1)
        dates = _ending_in(dates, ForecastDate(row, months, labels[-1], True))
    _note_bare_origins(vintages, origins, dates, notes)
    return dates


def last_month(period: pd.Period) -> int:
    return int(period.asfreq("M", "end").ordinal)


def _still_published(vintages: dict[str, Vintage], notes: list[str]) -> list[str]:
    stopped = {name: None for vintage in vintages.values() for name in sorted(vintage.overdue)}
    if stopped:
        notes.append(f"Origins end where the vintages of {some(list(stopped))} do.")
    labels = [label for label, vintage in vintages.items() if not vintage.overdue]
    if not labels:
        raise InputError("origins: none has a vintage of every series.")
    return labels


def _note_bare_origins(
    vintages: dict[str, Vintage], origins: range, dates: list[ForecastDate], notes: list[str]
) -> None:
    if not dates:
        raise InputError(f"origins: none has a vintage. The first is {next(iter(vintages))}.")
    periods, used = next(iter(vintages.values())).raw.index, {date.origin for date in dates}
    if bare := [str(periods[row]) for row in origins if row not in used and row < max(used)]:
        notes.append(f"Origins with no vintage are left out: {some(bare)}.")


def thinned(dates: list[ForecastDate], first: int, every: int) -> list[ForecastDate]:
    """The newest always stays, since the current forecast is made from it."""
    return [date for date in dates if (date.origin - first) % every == 0 or date == dates[-1]]
