"""What a run says of the values that its data lacks, and of those that come early."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rollcast.data.vintages import REVISED
from rollcast.errors import count, some
from rollcast.inputs.sample import Sample

MOST_PERIODS, MOST_SERIES = 12, 40  # in one note; `trace` lists all


def coverage_notes(sample: Sample) -> list[str]:
    kinds = _short_vintages, _late_indicators, _gaps, _missing_outcomes, _edge, _delays
    return [note for notes in kinds for note in notes(sample)]


def _short_vintages(sample: Sample) -> Iterator[str]:
    series = [n for n in sample.transforms if n in sample.targets or n not in sample.indicators]
    late, early = {}, {}
    for date in [date for date in sample.dates if date.vintage != REVISED]:
        vintage = sample.vintages[date.vintage]
        first, last = vintage.span([n for n in series if vintage.ends[1][vintage.columns[n]] >= 0])
        if first > sample.start:
            late[date.vintage] = date
        if last < date.origin and not date.as_of:  # early in a quarter, that is the rule
            early[date.vintage] = date
    if late:
        yield f"Some vintages start late, so their windows are shorter: {some(list(late))}."
    if early:
        yield (
            "Some vintages end early, so their fits forecast the missing periods too: "
            f"{some(list(early))}."
        )


def _late_indicators(sample: Sample) -> Iterator[str]:
    used = dict.fromkeys(date.vintage for date in sample.dates)
    for name in sample.indicators:
        if lacking := [label for label in used if name not in sample.vintages[label].finer]:
            yield f"{name} is not in the vintages up to {lacking[-1]}, whose fits do without it."


def _gaps(sample: Sample) -> Iterator[str]:
    """Series that lack the same periods share a note."""
    rows: dict[str, set[int]] = defaultdict(set)
    names = list(sample.transforms)
    for label in dict.fromkeys(date.vintage for date in sample.dates):
        vintage = sample.vintages[label]
        is_missing = vintage.is_gap & np.isnan(vintage.raw.to_numpy())
        for row, column in np.argwhere(is_missing[sample.start :]).tolist():
            rows[names[column]].add(sample.start + row)
    alike = defaultdict(list)
    for name in [name for name in names if name in rows]:
        alike[tuple(sorted(rows[name])), name in sample.delays.own_months].append(name)
    for (missing, is_aggregated), series in alike.items():
        periods = some([str(sample.periods[row]) for row in missing], MOST_PERIODS)
        why = ", since a part of the period is missing" if is_aggregated else ""
        yield (
            f"There is no value for {periods} of {some(series, MOST_SERIES)}{why}. "
            "Models treat such values as unknown."
        )


def _missing_outcomes(sample: Sample) -> Iterator[str]:
    latest, first = list(sample.vintages.values())[-1], sample.dates[0].origin + 1
    for name in sample.targets:
        if (rows := first + np.flatnonzero(latest.is_gap[first:, latest.columns[name]])).size:
            periods = some(sample.periods[rows].astype(str).tolist(), MOST_PERIODS)
            yield f"{name} lacks {count(rows.size, 'outcome')}, left out for all models: {periods}."


def _edge(sample: Sample) -> Iterator[str]:
    """Of the current forecast."""
    date, ends = sample.dates[-1], defaultdict(list)
    for name in [name for name in sample.transforms if name not in sample.indicators]:
        if (last := sample.last_out(name, date)) >= 0:
            ends[last].append(name)
    if len(ends) > 1:
        listed = (f"{some(ends[row])} to {sample.periods[row]}" for row in sorted(ends))
        yield f"The current forecast uses all that was out: {'; '.join(listed)}."


def _delays(sample: Sample) -> Iterator[str]:
    delays = sample.delays
    if REVISED not in sample.vintages:
        if delays.stated:
            yield "Delays are not used, since the vintages show what was out."
        return
    prompt = [name for name in delays.own_months if name not in delays.stated]
    if prompt and (sample.dates[0].as_of or sample.indicators):
        yield (
            f"With no delay stated, a month of {some(prompt, MOST_SERIES)} counts as public on "
            "its last day. Most statistics need delay: 1."
        )
