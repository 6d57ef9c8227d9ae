"""Refuse training data that no model could use, and name the cell at fault."""

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.arrays import Floats, Integers
from rollcast.data.frequencies import periods_per_year
from rollcast.data.transforms import TRANSFORMS, periods_lost
from rollcast.errors import InputError
from rollcast.store.snapshots import month_columns


@dataclass(frozen=True, eq=False)
class Vintage:
    """A study's series as they were published at one time. Rows are counted from its first."""

    source: str
    raw: pd.DataFrame  # a column for each of the transforms, in their order
    transforms: dict[str, str]
    carried: frozenset[str] = frozenset()  # series that are not new in this vintage
    overdue: frozenset[str] = frozenset()  # those of them whose source has stopped
    # Of each series that was aggregated: the table of its finer values, and its column there.
    finer: dict[str, tuple[pd.DataFrame, str]] = field(default_factory=dict)
    months: dict[str, Floats] = field(default_factory=dict)  # of indicators, three to a row

    def as_stored(self) -> pd.DataFrame:
        """All that fits are made from, as one table."""
        if not self.months:
            return self.raw
        columns = [*self.raw, *(column for name in self.months for column in month_columns(name))]
        stacked = (months.reshape(len(self.raw), -1) for months in self.months.values())
        return pd.DataFrame(np.hstack([self.raw, *stacked]), self.raw.index, columns)

    @cached_property
    def table(self) -> Floats:
        """As `transformed` gives it, but a transform at a time, which suits hundreds of series."""
        table = self._transformed(self.raw.to_numpy())
        return np.where(np.isfinite(table), table, np.nan)

    @cached_property
    def is_gap(self) -> np.ndarray:
        """Which cells of `table` are empty since a value inside the series was not published."""
        raw, (firsts, lasts) = self.raw.to_numpy(), self.ends
        rows = np.arange(len(raw))[:, None]
        is_hole = np.isnan(raw) & (rows > firsts) & (rows < lasts)
        if not is_hole.any():
            return np.zeros(raw.shape, bool)
        with_holes, without = (self._transformed(np.where(is_hole, x, 1.0)) for x in (np.nan, 1.0))
        takes_logs = np.array([TRANSFORMS[how].takes_logs for how in self.transforms.values()])
        has_no_log = takes_logs & (raw <= 0)
        return np.asarray(np.isnan(with_holes) & ~np.isnan(without) & ~has_no_log)

    def _transformed(self, raw: Floats) -> Floats:
        ways = np.array(list(self.transforms.values()))
        table, year = np.empty_like(raw), periods_per_year(self.raw.index)
        with np.errstate(all="ignore"):
            for how in set(self.transforms.values()):
                table[:, ways == how] = TRANSFORMS[how].apply(raw[:, ways == how], year)
        return table

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.transforms)}

    @cached_property
    def data(self) -> dict[str, Floats]:
        return dict(zip(self.transforms, self.table.T, strict=True))

    @cached_property
    def published(self) -> dict[str, Floats]:
        """Little-endian and with no negative zero, since keys hash these bytes."""
        series = np.ascontiguousarray(self.raw.to_numpy("<f8").T + 0.0)
        return dict(zip(self.transforms, series, strict=True))

    @cached_property
    def ends(self) -> tuple[Integers, Integers]:
        """Each series' first and last row with a value. The last is -1 if it has none."""
        has_value, rows = ~np.isnan(self.raw.to_numpy()), len(self.raw)
        found = has_value.any(axis=0)
        lasts = rows - 1 - has_value[::-1].argmax(axis=0)
        return np.where(found, has_value.argmax(axis=0), rows), np.where(found, lasts, -1)

    @cached_property
    def _spans(self) -> dict[str, tuple[int, int]]:
        lost = {how: periods_lost(how, self.raw.index) for how in set(self.transforms.values())}
        spans = zip(self.transforms.items(), *(end.tolist() for end in self.ends), strict=True)
        return {name: (first + lost[how], last) for (name, how), first, last in spans}

    def span(self, series: list[str]) -> tuple[int, int]:
        """The first row that all the series can be transformed in, and the last that all have."""
        firsts, lasts = zip(*(self._spans[name] for name in series), strict=True)
        if min(lasts) < 0:
            empty = [name for name, last in zip(series, lasts, strict=True) if last < 0]
            raise InputError(f"{self.source} has no values of {', '.join(empty)}.")
        return max(firsts), min(lasts)

    def last_published(self, series: list[str], row: int) -> int:
        """The last row, up to this one, in which all the series have a value; or else -1."""
        row = min(row, *(self._spans[name][1] for name in series))
        while row >= 0 and any(math.isnan(self.published[name][row]) for name in series):
            row -= 1
        return row

    def faults(self, series: list[str], first: int, last: int, takes_gaps: bool) -> dict[str, str]:
        """What is wrong with each series that lacks a value in these rows."""
        faults = {}
        for name in series:
            is_faulty = np.isnan(self.data[name][first : last + 1])
            if takes_gaps and is_faulty.any():
                is_faulty &= ~self.is_gap[first : last + 1, self.columns[name]]
            if is_faulty.any():
                faults[name] = self._fault(name, self.raw.index[first + is_faulty.argmax()])
        return faults

    def refuse_faults(self, series: list[str], first: int, last: int, takes_gaps: bool) -> None:
        if faults := self.faults(series, first, last, takes_gaps):
            raise InputError(f"{self.source}: {' '.join(faults.values())}")

    def _fault(self, name: str, period: pd.Period) -> str:
        how, published = self.transforms[name], self.raw[name]
        lost = periods_lost(how, published.index)
        needed = published.reindex(pd.period_range(period - lost, period))
        if TRANSFORMS[how].takes_logs and (needed <= 0).any():
            at = needed.index[needed <= 0][-1]
            return f"{name} is {needed[at]:g} in {at}, and {how} takes its log. Use level or diff."
        if not needed.hasnans:
            return f"{how} of {name} is not finite in {period}. Use level or diff."
        if not published.count():
            return f"{name} has no values."
        if period < (first := published.first_valid_index() + lost):
            return f"{name} has no {how} before {first}. Set data.start to that or later."
        gap = needed.index[needed.isna()][-1]
        return f"{name} has a gap in {gap}, which this model cannot take."


def refuse_constant(window: Floats, name: str, first: str, last: str) -> None:
    low, high = np.nanmin(window), np.nanmax(window)
    if high - low <= 1e-10 * abs(high):  # as a trend's growth is, but for rounding
        raise InputError(
            f"{name} is constant from {first} to {last}, so it has no variance to estimate. "
            "Leave it out, or lengthen the window."
        )
