"""The scales that priors take from a series, made safe against lone outliers and pegs."""

import numpy as np

from rollcast.arrays import Floats

NORMAL_QUARTILE = 0.6745
NEGLIGIBLE_VARIANCE, ROUNDING = 1e-8, 1e-9  # in a standardised series
PERSISTENT = 0.8  # a series' first autocorrelation, above which it is shrunk to a random walk
HELD_PERIODS = 4  # in a row with one and the same change, which no continuous law gives


def winsorised(values: Floats) -> Floats:
    """With outliers pulled in to the most extreme other values, in each column.

    An outlier lies further outside the middle 90% of the values than that range is wide.
    """
    low, high = np.quantile(values, [0.05, 0.95], axis=0, method="nearest")
    width = np.where(high > low, high - low, np.inf)
    ordinary = np.where((values >= low - width) & (values <= high + width), values, low)
    return values.clip(ordinary.min(axis=0), ordinary.max(axis=0))


def ends_in_outlier(series: Floats) -> bool:
    """Going by its last value that is known."""
    known = series[~np.isnan(series)]
    return bool(winsorised(known)[-1] != known[-1])


def centre_and_unit(values: Floats) -> tuple[Floats, Floats]:
    """The mean and sd that standardise each column."""
    ordinary = winsorised(values)
    return ordinary.mean(axis=0), ordinary.std(axis=0, ddof=1)


def typical_size(errors: Floats) -> float:
    """The sd of normal errors with the same median size."""
    return float(np.median(np.abs(errors))) / NORMAL_QUARTILE


def least_variance(standardised: Floats, share: float) -> float:
    """Of a series' errors: negligible, unless the series was ever pegged or crawled steadily.

    Errors that are exactly zero would drive a volatility to zero, as if the peg could never end.
    So there the least sd is this share of a typical move.
    """
    changes = np.diff(standardised)
    runs = np.lib.stride_tricks.sliding_window_view(changes, HELD_PERIODS)
    steady = runs[np.ptp(runs, axis=1) < ROUNDING]
    if steady.size == 0 or np.ptp(changes) < 2 * ROUNDING:
        return NEGLIGIBLE_VARIANCE
    moves = changes - steady[-1, 0]
    # A lone move is no guide to the next, so it counts as if spread over the window.
    typical = min(typical_size(moves[np.abs(moves) >= ROUNDING]), np.sqrt(np.mean(moves**2)))
    return max(float(share * typical) ** 2, NEGLIGIBLE_VARIANCE)
