"""Refuse training data that no model could use, and name the cell at fault."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.arrays import Floats, Integers
from rollcast.data.frequencies import periods_per_year
from rollcast.data.transforms import TRANSFORMS, periods_lost
from rollcast.errors import InputError


@dataclass(frozen=True, eq=False)
class Vintage:
    """A study's series as they were published at one time. Rows are counted from its first."""

    source: str
    raw: pd.DataFrame  # a column for each of the transforms, in their order
    transforms: dict[str, str]
    carried: frozenset[str] = frozenset()  # series that are not new in this vintage
    overdue: frozenset[str] = frozenset()  # those of them whose source has stopped

    @cached_property
    def table(self) -> Floats:
        """As `transformed` gives it, but a transform at a time, which suits hundreds of series."""
        raw, ways = self.raw.to_numpy(), np.array(list(self.transforms.values()))
        table, year = np.empty_like(raw), periods_per_year(self.raw.index)
        with np.errstate(all="ignore"):
            for how in set(self.transforms.values()):
                table[:, ways == how] = TRANSFORMS[how].apply(raw[:, ways == how], year)
        return np.where(np.isfinite(table), table, np.nan)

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

    def gaps(self, series: list[str], first: int, last: int) -> dict[str, str]:
        """What is wrong with each series that lacks a value in these rows."""
        faults = {}
        for name in series:
            if (absent := np.isnan(self.data[name][first : last + 1])).any():
                faults[name] = self._fault(name, self.raw.index[first + absent.argmax()])
        return faults

    def refuse_gaps(self, series: list[str], first: int, last: int) -> None:
        if faults := self.gaps(series, first, last):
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
        return f"{name} has a gap in {gap}. Fill it in, or keep the study's periods clear of it."


def refuse_constant(window: Floats, name: str, first: str, last: str) -> None:
    low, high = window.min(), window.max()
    if high - low <= 1e-10 * abs(high):  # as a trend's growth is, but for rounding
        raise InputError(
            f"{name} is constant from {first} to {last}, so it has no variance to estimate. "
            "Leave it out, or lengthen the window."
        )
