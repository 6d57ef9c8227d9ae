"""What the models of monthly indicators and quarterly targets share."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.transforms import TRANSFORMS
from rollcast.errors import InputError
from rollcast.models.window import Window

FEWEST_MONTHS, FEWEST_QUARTERS = 24, 8  # with a value, for a series to be modelled


def usable_series(window: Window, model: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The indicators and the quarterly series that vary and are long enough. Targets come last."""
    indicators = _usable(window.monthly, FEWEST_MONTHS)
    if window.periods_per_year != 4 or indicators.empty:
        raise InputError(
            f"{model} needs quarterly targets, and a monthly series with {FEWEST_MONTHS} values "
            "or more in the window. Add one to the study, or use a VAR such as bvar_sv."
        )
    quarterly = _usable(window.data, FEWEST_QUARTERS)
    for target in window.targets:
        if target not in quarterly:
            raise InputError(f"{target} needs {FEWEST_QUARTERS} values, and not all the same.")
    others = [name for name in quarterly if name not in window.targets]
    return indicators, quarterly[[*others, *window.targets]]


def _usable(table: pd.DataFrame, fewest: int) -> pd.DataFrame:
    values = table.to_numpy(float)
    spread = np.fmax.reduce(values, initial=-np.inf) - np.fmin.reduce(values, initial=np.inf)
    return table.loc[:, (np.isfinite(values).sum(axis=0) >= fewest) & (spread > 0)]


def by_month(
    window: Window, indicators: Iterable[str], quarterly: Iterable[str], horizons: int = 0
) -> Floats:
    """Those series side by side, (month, series), through all that is out and those horizons.

    A quarterly value sits in its third month. A cell is NaN where the window has no value.
    """
    quarters = pd.concat([window.data, window.edge]) if len(window.edge) else window.data
    first = window.data.index[0].asfreq("M", "start")
    months = 3 * max(len(quarters), len(window.data) + horizons)
    if len(window.monthly):
        months = max(months, (window.monthly.index[-1] - first).n + 1)
    monthly = window.monthly.reindex(pd.period_range(first, periods=months), columns=indicators)
    quarters = quarters.reindex(columns=quarterly)
    spread = np.full((months, quarters.shape[1]), np.nan)
    spread[2 : 3 * len(quarters) : 3] = quarters.to_numpy(float)
    return np.hstack([monthly.to_numpy(float), spread])


def quarterly_weights(transform: str) -> Floats:
    """On a series' last months, to give that transform of its quarterly means, up to scale.

    They are 1, 1, 1 for a level, and 1, 2, 3, 2, 1 for growth (Mariano and Murasawa 2003).
    """
    weights = np.ones(3)
    for _ in range(TRANSFORMS[transform].periods_lost):
        weights = np.convolve(weights, np.ones(3))
    return weights / 3
