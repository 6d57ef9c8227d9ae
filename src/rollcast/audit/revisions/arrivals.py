"""What a new round knows that the old one did not, and windows that know part of it."""

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.transforms import transformed
from rollcast.models.window import Window


class Data(NamedTuple):
    """As published."""

    periods: pd.DataFrame
    months: pd.DataFrame  # of the indicators that a model sees month by month

    def taking(self, other: Data, names: Collection[str]) -> Data:
        """With those series as the other has them."""
        return Data(*(
            own.assign(**{name: its[name] for name in names if name in own})
            for own, its in zip(self, other, strict=True)
        ))  # fmt: skip

    def differing(self, other: Data) -> list[str]:
        pairs = zip(self, other, strict=True)
        names = [name for own, its in pairs for name in own if not own[name].equals(its[name])]
        return list(dict.fromkeys(names))


class Arrivals:
    """The old round's series at three stages: as they were, as revised, and with the new values."""

    def __init__(self, old: Window, new: Window) -> None:
        self.window = old
        by_period = _stages(old.published, new.published)
        by_month = _stages(old.monthly_published, new.monthly_published)
        self.old, self.revised, self.whole = map(Data, by_period, by_month, strict=True)
        self.revised_series = self.old.differing(self.revised)
        self.new_series = self.revised.differing(self.whole)

    def window_of(self, data: Data, is_ragged: bool) -> Window:
        """The old window, with later values as its ragged edge, or else grown to hold them."""
        window, published = self.window, data.periods
        first, last = window.data.index[[0, -1]]
        if not is_ragged:
            last = published.dropna().index[-1]
        values = self._transformed(published).loc[first : published.last_valid_index()]
        window = replace(
            window, data=values.loc[:last], edge=values.loc[last + 1 :], published=published
        )
        if data.months.empty:
            return window
        end = max(data.months.last_valid_index(), last.asfreq("M", "end"))
        months = data.months.reindex(pd.period_range(data.months.index[0], end))
        monthly = self._transformed(months).loc[self.window.monthly.index[0] :]
        return replace(window, monthly=monthly, monthly_published=months)

    def _transformed(self, published: pd.DataFrame) -> pd.DataFrame:
        return transformed(published, {name: self.window.transforms[name] for name in published})


def _stages(old: pd.DataFrame, new: pd.DataFrame) -> tuple[pd.DataFrame, ...]:
    """A value that the new round lacks stays as it was. One that fills a gap is a revision."""
    if old.empty or new.empty:
        return old, old, old
    old = old.reindex(pd.period_range(old.index[0], max(old.index[-1], new.index[-1])))
    whole = new.reindex_like(old).fillna(old).where(old.ffill().notna())
    was_out = np.maximum.accumulate(old.notna().to_numpy()[::-1])[::-1]
    return old, whole.where(was_out), whole
