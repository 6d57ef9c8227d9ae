"""The part of the data that a study uses: its series, periods, origins and their vintages."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.data.panel import Panel
from rollcast.data.periods import parse_period
from rollcast.data.seasonality import seasonality_notes
from rollcast.data.vintages import REVISED, published_in
from rollcast.errors import InputError, about, suggest
from rollcast.inputs import dates as dating
from rollcast.inputs.checks import Vintage
from rollcast.inputs.complete import Scope
from rollcast.inputs.dates import ForecastDate
from rollcast.inputs.delays import Delays
from rollcast.inputs.indicators import own_months, seen_by_month, with_months
from rollcast.inputs.series import select_series
from rollcast.models.base import Model
from rollcast.study.schema import Series, Study


@dataclass(frozen=True)
class Sample:
    periods: pd.PeriodIndex  # which every vintage has as its rows, up to data.end
    vintages: dict[str, Vintage]
    transforms: dict[str, str]
    targets: list[str]
    start: int  # a row, like the origins
    dates: list[ForecastDate]  # oldest origin first; the last is the current forecast's
    notes: list[str]  # choices made for the user
    settings: dict[str, Series]  # of the series that the study lists
    delays: Delays
    indicators: list[str]  # the series that some model takes month by month

    @cached_property
    def origins(self) -> dict[int, str]:
        """With the newest vintage that each trains on."""
        return {date.origin: date.vintage for date in self.dates}

    def carried(self, name: str) -> list[str]:
        """The vintages that repeat a series from the one before, and are no release of it."""
        return [label for label, v in list(self.vintages.items())[1:] if name in v.carried]

    def last_out(self, name: str, date: ForecastDate) -> int:
        """The last row of a series that a forecast can use."""
        rows = len(self.periods) if date.sees_all else self.delays.rows_out(name, *date[:2])
        return self.vintages[date.vintage].last_published([name], rows - 1)

    def refuse_faults(
        self, date: ForecastDate, series: list[str], first: int, last: int, takes_gaps: bool
    ) -> None:
        """If a window has one, name those that other series and later vintages have as well."""
        vintage = self.vintages[date.vintage]
        if not (faults := vintage.faults(series, first, last, takes_gaps)):
            return
        messages = [f"{vintage.source}: {' '.join(faults.values())}"]
        names = [name for name in self.transforms if name not in self.indicators]
        for label, row in {label: row for row, label in self.origins.items()}.items():
            other, found = self.vintages[label], dict[str, str]()
            for name in [name for name in names if name not in faults]:
                earliest, latest = other.span([name])
                earliest = first if label == REVISED else max(first, earliest)
                found |= other.faults([name], earliest, min(row, latest), takes_gaps)
            messages += [f"{other.source}: {' '.join(found.values())}"] if found else []
            faults |= found
        raise InputError(" ".join(messages))


def select_sample(study: Study, panels: dict[str, Panel]) -> Sample:
    periods, start, first, last = _stated_rows(study, _all_periods(panels))
    panels, scope = _scope(study, panels, periods, start, first, last)
    transforms, vintages, notes, dropped = select_series(study.data, panels, scope)
    with about("targets"):
        targets = find_names(study.targets or list(transforms), list(transforms), "data.series")
    settings = dict(zip(transforms, study.data.each_series().values(), strict=False))
    frequency, as_of = frequency_of(periods), study.origins.as_of
    stated = {name: series.delay for name, series in settings.items() if series.delay is not None}
    delays = Delays(frequency, stated, own_months(vintages, frequency))
    monthly = [name for name in transforms if name in delays.own_months and frequency == "Q"]
    indicators, by_month_alone = seen_by_month(study, monthly)
    vintages = {label: with_months(v, indicators, settings) for label, v in vintages.items()}
    # An indicator may start late and end early, and so settles neither start nor end.
    needed = [name for name in transforms if name in targets or name not in by_month_alone]

    if REVISED in vintages:
        if last is None:
            last = dating.last_revised_origin(vintages[REVISED], targets, needed, first, notes)
        origins = range(first, last + 1)
        dates = dating.revised_dates(vintages[REVISED], targets, origins, as_of, delays)
    else:
        origins = range(first, len(periods) if last is None else last + 1)
        lag = study.data.publication_lag
        if as_of:
            dates = dating.dates_by_month(vintages, targets, origins, as_of, notes)
        else:
            dates = dating.dates_by_period(vintages, needed, origins, lag, notes)
    dates = dating.thinned(dates, first, study.origins.every)
    if start is None:
        start = vintages[dates[0].vintage].span(needed)[0]
    if start > first:
        raise InputError(
            f"origins.first: it is before the first observation, {periods[0] + start}."
        )
    modelled = pd.DataFrame(vintages[dates[-1].vintage].data, periods)
    notes += dropped + seasonality_notes(modelled.iloc[start : dates[-1].origin + 1])
    return Sample(
        periods, vintages, transforms, targets, start, dates, notes, settings, delays, indicators
    )


def _stated_rows(
    study: Study, periods: pd.PeriodIndex
) -> tuple[pd.PeriodIndex, int | None, int, int | None]:
    """The periods up to data.end; and the rows of data.start and of the first and last origin."""
    end = _row("data.end", study.data.end, periods)
    periods = periods if end is None else periods[: max(end, 0) + 1]
    start = _row("data.start", study.data.start, periods)
    first = _row("origins.first", study.origins.first, periods) or 0
    if not 0 <= first < len(periods):
        span = f"{periods[0]} to {periods[-1]}"
        raise InputError(f"origins.first: {periods[0] + first} is outside the data, {span}.")
    if start is not None and start < 0:
        raise InputError(
            f"data.start is {periods[0] + start}, but the data begins in {periods[0]}."
        )
    last = _row("origins.last", study.origins.last, periods)
    if last is not None and not first <= last < len(periods):
        raise InputError(f"origins.last: it should be between origins.first and {periods[-1]}.")
    return periods, start, first, last


def _scope(
    study: Study,
    panels: dict[str, Panel],
    periods: pd.PeriodIndex,
    start: int | None,
    first: int,
    last: int | None,
) -> tuple[dict[str, Panel], Scope]:
    """The vintages from the first origin's on, and what the fits need of them."""
    opening, training = [REVISED], [REVISED]
    if REVISED not in panels:
        since, until = periods[first], periods[-1 if last is None else last]
        if as_of := study.origins.as_of:
            since = _last_publication(panels, since.asfreq("M", "end") + as_of[0])
            until = until.asfreq("M", "end") + as_of[-1]
        else:
            since, until = since + study.data.publication_lag, until + study.data.publication_lag
        panels = _from_period(panels, since)
        dates = {label: published_in(label, since.freq) for label in panels}
        earliest = min(dates.values())
        opening = [label for label, date in dates.items() if date == earliest]
        training = [label for label, date in dates.items() if date <= max(until, earliest)]
    targets = set(map(str.casefold, study.targets))
    takes_gaps = all(m.takes_gaps for m in study.models.values() if isinstance(m, Model))
    return panels, Scope(periods, start, first, targets, opening, training, takes_gaps)


def _last_publication(panels: dict[str, Panel], month: pd.Period) -> pd.Period:
    """The last month with a vintage, up to this one."""
    months = (published_in(label, "M") for label in panels)
    return max((earlier for earlier in months if earlier <= month), default=month)


def find_names(asked: list[str], known: list[str], among: str) -> list[str]:
    """Known names in their own order and spelling, whatever the case they were asked in."""
    spelling = {name.casefold(): name for name in known} | {name: name for name in known}
    found = {name: spelling.get(name, spelling.get(name.casefold())) for name in asked}
    if unknown := [name for name, match in found.items() if match is None]:
        faults = (f"{name} is not among {among}. {suggest(name, known)}" for name in unknown)
        raise InputError(" ".join(faults))
    matches = set(found.values())
    return [name for name in known if name in matches]


def _row(key: str, label: str | None, periods: pd.PeriodIndex) -> int | None:
    with about(key):
        return (parse_period(label, frequency_of(periods)) - periods[0]).n if label else None


def _all_periods(panels: dict[str, Panel]) -> pd.PeriodIndex:
    rows = [panel.values.index for panel in panels.values()]
    if len(set(map(frequency_of, rows))) > 1:
        raise InputError("data.vintages: they differ in frequency. Set data.frequency.")
    return pd.period_range(min(row[0] for row in rows), max(row[-1] for row in rows))


def _from_period(panels: dict[str, Panel], first: pd.Period) -> dict[str, Panel]:
    later = {label: p for label, p in panels.items() if published_in(label, first.freq) >= first}
    if not later:
        raise InputError(
            f"origins.first: it needs a vintage from {first}; the last is {max(panels)}."
        )
    return later
