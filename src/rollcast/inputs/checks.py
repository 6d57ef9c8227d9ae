"""Refuse training data that no model could use, and name the cell at fault."""

from functools import cached_property

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.transforms import TRANSFORMS, periods_lost, transformed
from rollcast.errors import InputError


class Vintage:
    """A study's series as they were published at one time. Rows are counted from its first."""

    def __init__(self, source: str, raw: pd.DataFrame, transforms: dict[str, str]) -> None:
        self.source, self.raw, self.transforms = source, raw, transforms

    @cached_property
    def data(self) -> dict[str, Floats]:
        values = transformed(self.raw, self.transforms).to_numpy()
        return dict(zip(self.transforms, values.T, strict=True))

    @cached_property
    def published(self) -> dict[str, Floats]:
        """Little-endian and with no negative zero, since keys hash these bytes."""
        return dict(
            zip(self.raw, np.ascontiguousarray(self.raw.to_numpy("<f8").T + 0.0), strict=True)
        )

    def span(self, series: list[str]) -> tuple[int, int]:
        """The first row that all the series can be transformed in, and the last that all have."""
        firsts, lasts = [], []
        for name in series:
            rows = np.flatnonzero(~np.isnan(self.published[name]))
            if not rows.size:
                raise InputError(f"{self.source} has no values of {name}.")
            firsts.append(rows[0] + periods_lost(self.transforms[name], self.raw.index))
            lasts.append(rows[-1])
        return int(max(firsts)), int(min(lasts))

    def refuse_gaps(self, series: list[str], first: int, last: int) -> None:
        for name in series:
            if (absent := np.isnan(self.data[name][first : last + 1])).any():
                period = self.raw.index[first + absent.argmax()]
                raise InputError(f"{self.source}: {self._fault(name, period)}")

    def _fault(self, name: str, period: pd.Period) -> str:
        how, published = self.transforms[name], self.raw[name]
        lost = periods_lost(how, published.index)
        needed = published.reindex(pd.period_range(period - lost, period))
        if TRANSFORMS[how].takes_logs and (needed <= 0).any():
            at = needed.index[needed <= 0][-1]
            return f"{name} is {needed[at]:g} in {at}, and {how} takes its log. Use level or diff."
        if not needed.hasnans:
            return f"{how} of {name} is not finite in {period}. Use level or diff."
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
