"""The frequencies that a study can have. Models import this, and not how periods are spelled."""

import pandas as pd

PER_YEAR = {"Y": 1, "Q": 4, "M": 12}
FREQUENCY_NAMES = {"Y": "annual", "Q": "quarterly", "M": "monthly"}


def frequency_of(periods: pd.PeriodIndex) -> str:
    return str(periods.freqstr[0])


def periods_per_year(periods: pd.PeriodIndex) -> int:
    return PER_YEAR[frequency_of(periods)]


def months_a_period(frequency: str) -> int:
    return 12 // PER_YEAR[frequency]
