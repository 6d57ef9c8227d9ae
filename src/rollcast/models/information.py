"""What is known when a forecast is made: a grid of periods by series, up to the last horizon."""

from dataclasses import dataclass

import pandas as pd

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.models.window import Window


@dataclass(frozen=True)
class Information:
    """Its window need not be the one that the posterior was sampled from, but ends where it did."""

    window: Window
    horizons: int

    @property
    def future(self) -> pd.DataFrame:
        """The periods to forecast by series, with a cell left empty where nothing is known."""
        data = self.window.data
        periods = pd.period_range(data.index[-1] + 1, periods=self.horizons)
        return self.window.edge.reindex(index=periods, columns=data.columns).astype(float)

    def past(self, lags: int) -> Floats:
        """The last rows, (lags, series) and oldest first."""
        past = self.window.data.tail(lags)
        if len(past) < lags or past.isna().any(axis=None):
            raise InputError(f"this forecast needs every series in the last {lags} periods.")
        return past.to_numpy(float)
