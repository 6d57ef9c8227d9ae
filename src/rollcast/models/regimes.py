"""The table of regime probabilities, which is drawn and scored alike for any model."""

import pandas as pd

from rollcast.arrays import Floats
from rollcast.models.base import Table

REGIMES = Table(
    "A model's chance of its low regime.",
    {
        "kind": "filtered (given the data up to that period), smoothed or forecast.",
        "period": "The period that the row describes.",
        "low_regime": "The chance of the lowest regime.",
    },
)


def regime_table(
    last: pd.Period, filtered: Floats, smoothed: Floats, ahead: Floats
) -> pd.DataFrame:
    """The first two run up to the window's last period, and the third on from there."""
    ends = {"filtered": last, "smoothed": last, "forecast": last + ahead.size}
    parts = []
    for (kind, end), chances in zip(ends.items(), (filtered, smoothed, ahead), strict=True):
        periods = pd.period_range(end=end, periods=chances.size).astype(str)
        parts.append(pd.DataFrame({"kind": kind, "period": periods, "low_regime": chances}))
    return pd.concat(parts)
