"""The part of the data that a study uses: its series, periods, origins and their vintages."""

from collections import defaultdict
from dataclasses import dataclass

import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.data.panel import Panel
from rollcast.data.periods import parse_period
from rollcast.data.vintages import REVISED, published_in
from rollcast.errors import InputError, about, some, suggest
from rollcast.inputs.checks import Vintage
from rollcast.inputs.complete import Scope
from rollcast.inputs.series import select_series
from rollcast.study.schema import Series, Study


@dataclass(frozen=True)
class Sample:
    periods: pd.PeriodIndex  # which every vintage has as its rows, up to data.end
    vintages: dict[str, Vintage]
    transforms: dict[str, str]
    targets: list[str]
    start: int  # a row, like the origins
    origins: dict[int, str]  # with the vintage that each trains on
    notes: list[str]  # choices made for the user
    settings: dict[str, Series]  # of the series that the study lists

    def carried(self, name: str) -> list[str]:
        """The vintages that repeat a series from the one before, and are no release of it."""
        return [label for label, v in list(self.vintages.items())[1:] if name in v.carried]

    def refuse_gaps(self, origin: int, series: list[str], first: int, last: int) -> None:
        """If a window has one, name those that other series and later vintages have as well."""
        vintage = self.vintages[self.origins[origin]]
        if not (faults := vintage.gaps(series, first, last)):
            return
        messages = [f"{vintage.source}: {' '.join(faults.values())}"]
        for label, row in {label: row for row, label in self.origins.items()}.items():
            other, found = self.vintages[label], dict[str, str]()
            for name in [name for name in self.transforms if name not in faults]:
                earliest, latest = (first, row) if label == REVISED else other.span([name])
                found |= other.gaps([name], max(first, earliest), min(row, latest))
            messages += [f"{other.source}: {' '.join(found.values())}"] if found else []
            faults |= found
        raise InputError(" ".join(messages))


def select_sample(study: Study, panels: dict[str, Panel]) -> Sample:
    periods = _all_periods(panels)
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
    opening, training, lag = [REVISED], [REVISED], study.data.publication_lag
    if REVISED not in panels:
        panels = _from_period(panels, periods[first] + lag)
        dates = {label: published_in(label, periods.freq) for label in panels}
        earliest, until = min(dates.values()), periods[-1 if last is None else last] + lag
        opening = [label for label, date in dates.items() if date == earliest]
        training = [label for label, date in dates.items() if date <= max(until, earliest)]
    scope = Scope(periods, start, first, set(map(str.casefold, study.targets)), opening, training)
    transforms, vintages, notes, dropped = select_series(study.data, panels, scope)
    with about("targets"):
        targets = find_names(study.targets or list(transforms), list(transforms), "data.series")

    if REVISED in vintages:
        last = _last_complete(vintages[REVISED], first, notes) if last is None else last
        origins = dict.fromkeys(range(first, last + 1), REVISED)
    else:
        rows = range(first, len(periods) if last is None else last + 1)
        origins = _choose_vintages(vintages, rows, lag, notes)
    origins = _thinned(origins, first, study.origins.every)
    if start is None:
        start = vintages[next(iter(origins.values()))].span(list(transforms))[0]
    if start > first:
        raise InputError(
            f"origins.first: it is before the first observation, {periods[0] + start}."
        )
    settings = dict(zip(transforms, study.data.each_series().values(), strict=False))
    return Sample(periods, vintages, transforms, targets, start, origins, notes + dropped, settings)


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


def _thinned(origins: dict[int, str], first: int, every: int) -> dict[int, str]:
    """The newest always stays, since the current forecast is made from it."""
    newest = max(origins)
    return {row: v for row, v in origins.items() if (row - first) % every == 0 or row == newest}


def _last_complete(vintage: Vintage, first: int, notes: list[str]) -> int:
    ends = {name: vintage.span([name])[1] for name in vintage.transforms}
    last = max(min(ends.values()), first)
    if last < max(ends.values()):
        ragged = some([name for name, end in ends.items() if end <= last])
        period = vintage.raw.index[last]
        notes.append(f"Origins end at {period}, since later values are missing for {ragged}.")
    return last


def _choose_vintages(
    vintages: dict[str, Vintage], rows: range, lag: int, notes: list[str]
) -> dict[int, str]:
    """Of the period `lag` after an origin: the first vintage that reaches it, or else the last."""
    periods = next(iter(vintages.values())).raw.index
    by_origin, chosen = defaultdict(list), {}
    stopped = {name: None for vintage in vintages.values() for name in sorted(vintage.overdue)}
    if stopped:
        notes.append(f"Origins end where the vintages of {some(list(stopped))} do.")
    for label in [label for label, vintage in vintages.items() if not vintage.overdue]:
        by_origin[(published_in(label, periods.freq) - periods[0]).n - lag].append(label)
    for row in [row for row in rows if row in by_origin]:
        offered = [(label, vintages[label]) for label in by_origin[row]]
        full = (label for label, v in offered if v.span(list(v.transforms))[1] >= row)
        chosen[row] = next(full, offered[-1][0])
    if not chosen:
        raise InputError(f"origins: none has a vintage. The first is {next(iter(vintages))}.")
    if bare := [str(periods[row]) for row in rows if row not in chosen and row < max(chosen)]:
        notes.append(f"Origins with no vintage are left out: {some(bare)}.")
    return chosen
