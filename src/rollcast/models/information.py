"""What is known when a forecast is made: a grid of periods by series, up to the last horizon.

Its columns are those of the training window, and a cell is empty where nothing is known.
"""

import pandas as pd

from rollcast.arrays import Floats
from rollcast.errors import InputError


def with_empty_future(data: pd.DataFrame, horizons: int) -> pd.DataFrame:
    return data.reindex(pd.period_range(data.index[0], data.index[-1] + horizons))


def past_and_horizons(information: pd.DataFrame, lags: int) -> tuple[Floats, int]:
    """The last known rows, (lags, series) and oldest first, and how many empty rows follow."""
    known = information.loc[: information.last_valid_index()]
    past, horizons = known.tail(lags), len(information) - len(known)
    if horizons == 0 or len(past) < lags or past.isna().any(axis=None):
        raise InputError(
            f"this forecast needs every series in the last {lags} known periods, "
            "and then empty periods to forecast."
        )
    return past.to_numpy(float), horizons
