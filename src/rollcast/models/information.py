"""What is known when a forecast is made: a grid of periods by series, up to the last horizon."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.arrays import Booleans, Floats
from rollcast.errors import InputError
from rollcast.models.conditions import Condition, edge_conditions
from rollcast.models.window import Window


@dataclass(frozen=True)
class Information:
    """Its window need not be the one that the posterior was sampled from, but ends where it did."""

    window: Window
    horizons: int
    assumed: tuple[Condition, ...] = ()  # a scenario's conditions, of which none is on a known cell

    @property
    def conditions(self) -> list[Condition]:
        return [*edge_conditions(self.window, self.horizons), *self.assumed]

    @property
    def future(self) -> pd.DataFrame:
        """The periods to forecast by series, with a cell left empty where nothing is known."""
        data = self.window.data
        periods = pd.period_range(data.index[-1] + 1, periods=self.horizons)
        return self.window.edge.reindex(index=periods, columns=data.columns).astype(float)

    def past(self, lags: int, may_lack: Booleans | bool = False) -> Floats:
        """The last rows, (lags, series) and oldest first. Only cells in `may_lack` can be NaN."""
        past = self.window.data.tail(lags)
        if len(past) < lags or np.any(past.isna().to_numpy() & np.logical_not(may_lack)):
            raise InputError(f"this forecast needs every series in the last {lags} periods.")
        return past.to_numpy(float)
