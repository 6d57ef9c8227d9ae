"""Notice series that are plainly seasonal, since no built-in model has seasonal terms."""

import numpy as np
import pandas as pd

from rollcast.data.frequencies import periods_per_year
from rollcast.errors import some

YEARS = 20  # the most recent, since a pattern can come and go
LEAST_SHARE = 0.4  # well above what seasonal adjustment leaves behind
STARK_SHARE = 0.85  # for a few years of quarters, in which no pattern could pass the test
# By the periods in a year, what chi-squared with one degree fewer passes once in 10,000 times.
CRITICAL_VALUES = {4: 21.1, 12: 37.4}


def seasonal_series(data: pd.DataFrame) -> list[str]:
    """Those whose season explains much of their moves about the trend, and beyond doubt.

    This is Kruskal and Wallis's test on deviations from a centred one-year average, as in X-11.
    It goes by ranks, so 2020 neither hides a pattern nor makes one.
    """
    year = periods_per_year(data.index)
    if year not in CRITICAL_VALUES:
        return []
    recent = data.tail(YEARS * year)
    trend = recent.rolling(year).mean().rolling(2).mean().shift(-year // 2)
    # Rounding errors, as of a constant or a straight line, can repeat with the calendar.
    deviations = (recent - trend).mask((recent - trend).abs() < 1e-10 * recent.abs(), 0)
    ranks = deviations.rank()
    by_season = ranks.groupby(np.arange(len(ranks)) % year).transform("mean").where(ranks.notna())
    share = by_season.var() / ranks.var()
    is_significant = share * (ranks.count() - 1) > CRITICAL_VALUES[year]
    is_stark = (share > STARK_SHARE) & (ranks.count() >= 3 * year)
    return data.columns[(share > LEAST_SHARE) & (is_significant | is_stark)].tolist()


def seasonality_notes(data: pd.DataFrame) -> list[str]:
    """Of series as they are modelled: a warning that names the seasonal ones, if there are any."""
    if not (names := seasonal_series(data)):
        return []
    return [
        f"{some(names)} {'looks' if len(names) == 1 else 'look'} seasonal, and no built-in model "
        "has seasonal terms, so forecasts will miss the pattern. Use seasonally adjusted data, or "
        "model the change on a year earlier, as the transforms yoy and yoy_diff do."
    ]
