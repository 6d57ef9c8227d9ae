"""From finer data to a study's frequency."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rollcast.arrays import Integers
from rollcast.data.frequencies import frequency_of
from rollcast.data.periods import MONTHS_IN, is_daily

LONGEST_HOLIDAY = 14  # days without a value, beyond the usual step, that are not yet a gap
LATE_START = 4  # days into its first period that a daily series may start, as after New Year


def aggregated(values: pd.DataFrame, frequency: str, how: Mapping[str, str]) -> pd.DataFrame:
    """Each series' mean, or its last value or sum if `how` says so.

    A period that is not covered in full is missing: the mean of the rest would be another series.
    """
    coarse = values.index.asfreq(frequency)
    periods, groups = pd.period_range(coarse[0], coarse[-1]), values.groupby(coarse)
    sums, counts, lasts = (
        found.reindex(periods).to_numpy(float)
        for found in (groups.sum(min_count=1), groups.count(), groups.last())
    )
    ways = np.array([how.get(name, "mean") for name in values], dtype=str)
    result = np.select([ways == "last", ways == "sum"], [lasts, sums], sums / np.fmax(counts, 1))
    finer, days = frequency_of(values.index), values.index.asfreq("D").asi8
    months = values.index.asfreq("M").asi8
    edges = pd.period_range(periods[0], periods[-1] + 1).asfreq("D", "start").asi8
    for column, has_value in enumerate(values.notna().to_numpy().T):
        if finer == "D" and is_daily(days[has_value]):
            covered = _covered_by_days(days[has_value], edges)
        else:
            step = max(_months_apart(months[has_value]), MONTHS_IN.get(finer, 1))
            covered = counts[:, column] * step == MONTHS_IN[frequency]
        result[~covered, column] = np.nan
    return pd.DataFrame(result, periods, values.columns)


def months_a_value(values: pd.Series) -> int:
    """The length of a series' own periods. Daily and weekly data counts as monthly."""
    months = values.dropna().index.asfreq("M").asi8
    return max(_months_apart(np.unique(months)), MONTHS_IN.get(frequency_of(values.index), 1))


def _months_apart(months: Integers) -> int:
    """A quarterly series can share a monthly table, with a value in every third row."""
    step = np.gcd.reduce(np.diff(months)) if len(months) > 3 else 1
    return int(step) if step in (3, 12) else 1


def _covered_by_days(days: Integers, edges: Integers) -> np.ndarray:
    """Which of the periods between `edges` lie within a daily or weekly series, clear of gaps."""
    step, dates = int(np.median(np.diff(days))), days.astype("M8[D]")
    due = days + step  # when the value after each should come
    if step == 1 and np.is_busday(dates).all():
        due = np.busday_offset(dates, 1).astype(int)
    breaks = np.flatnonzero(np.diff(days) > step + LONGEST_HOLIDAY)
    starts = days[np.append(0, breaks + 1)] - max(step - 1, LATE_START)
    ends = due[np.append(breaks, -1)]
    return ((edges[:-1, None] >= starts) & (edges[1:, None] <= ends)).any(axis=1)
