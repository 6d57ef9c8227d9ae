"""A prior on each series' own dynamics that suits levels and growth rates alike."""

from typing import Literal, NamedTuple

import numpy as np

from rollcast.arrays import Booleans, Floats
from rollcast.models.scales import PERSISTENT, winsorised
from rollcast.models.var.design import Design, own_residuals

# Of `drift`, for a random walk: what drifts there is its trend, and errors in that add up.
WALK_DRIFT_SHARE = 1 / 3


class Persistence(NamedTuple):
    """Arrays are (series,)."""

    own_lag: Floats  # the prior mean of a series' own first lag
    drift: Floats  # the sd of its intercept's steps is |N(0, this^2)|

    @property
    def is_walk(self) -> Booleans:
        """Such a series enters every equation as its last level and its recent changes."""
        return np.equal(self.own_lag, 1)


def suited_persistence(
    design: Design, own_lag: float | Literal["auto"], drift: float
) -> Persistence:
    series = range(len(design.y))
    if own_lag == "auto":
        means = np.array([_autocorrelation(design.known(number)) for number in series]).clip(0)
        # A series with a stated long-run value must return to it.
        is_stated = False if design.long_run is None else np.isfinite(design.long_run)
        means = np.where(means > PERSISTENT, np.where(is_stated, PERSISTENT, 1), means)
    else:
        means = np.full(len(series), float(own_lag))
    scale = drift * error_sds(design) / np.sqrt(design.periods_per_year)
    return Persistence(means, scale * np.where(means == 1, WALK_DRIFT_SHARE, 1))


def error_sds(design: Design) -> Floats:
    """Of each series' own autoregression. They are never zero, though lags fit a trend exactly."""
    squares = [np.mean(own_residuals(design, number) ** 2) for number in range(len(design.y))]
    return np.sqrt(np.clip(squares, 1e-6, None))


def _autocorrelation(y: Floats) -> float:
    y = winsorised(y)
    if np.ptp(y[1:]) == 0 or np.ptp(y[:-1]) == 0:
        return 1.0
    return float(np.corrcoef(y[1:], y[:-1])[0, 1])
