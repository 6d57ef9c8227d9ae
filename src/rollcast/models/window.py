"""What a model is trained on."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import periods_per_year
from rollcast.models.gaps import Gap, find_gap

NO_VALUES = pd.DataFrame()  # copying it is several times quicker than making another


class Bounds(NamedTuple):
    """Of a series' published values, whatever its transform."""

    floor: float = -np.inf
    ceiling: float = np.inf


@dataclass(frozen=True)
class Window:
    """Transformed data. It holds nothing that came out later, so no model can look ahead."""

    # Consecutive periods by series. A cell is empty only for a model that `takes_gaps`.
    data: pd.DataFrame
    targets: tuple[str, ...]  # the series to forecast
    # The ragged edge: the periods that follow `data`, as far as some series is already out.
    edge: pd.DataFrame = field(default_factory=NO_VALUES.copy)
    # For a model that `takes_months`: the indicators month by month, from the first month of
    # `data` to the last that is out. Of them, `data` and `edge` then hold only the targets.
    monthly: pd.DataFrame = field(default_factory=NO_VALUES.copy)
    # The values behind `data` and `edge`, from a little earlier, and how each was transformed.
    # Without them, the data is taken to be as published.
    published: pd.DataFrame = field(default_factory=NO_VALUES.copy)
    transforms: dict[str, str] = field(default_factory=dict)
    monthly_published: pd.DataFrame = field(default_factory=NO_VALUES.copy)  # behind `monthly`
    bounds: dict[str, Bounds] = field(default_factory=dict)  # of the series that have any

    @cached_property
    def y(self) -> Floats:
        """The one series that a univariate model sees."""
        return self.data[self.targets[0]].to_numpy()

    @property
    def known_y(self) -> Floats:
        """That series without its missing cells, for scales and starting values."""
        return self.y[~np.isnan(self.y)]

    @property
    def periods_per_year(self) -> int:
        return periods_per_year(self.data.index)

    def as_published(self, name: str) -> tuple[pd.Series, str]:
        """A series' published values up to the end of `data`, and its transform."""
        if name not in self.transforms:
            return self.data[name], "level"
        return self.published[name].loc[: self.data.index[-1]], self.transforms[name]

    @cached_property
    def gaps(self) -> dict[str, Gap]:
        """Of each series that lacks some of its cells in `data`, but not all."""
        is_missing = np.isnan(self.data.to_numpy(float))
        names = compress(self.data, is_missing.any(axis=0) & ~is_missing.all(axis=0))
        return {name: find_gap(self.data[name], *self.as_published(name)) for name in names}
