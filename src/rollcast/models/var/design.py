"""A VAR's window as regressions: standardised, and lagged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rollcast.arrays import Booleans, Floats, Integers
from rollcast.models.scales import centre_and_unit, winsorised
from rollcast.models.window import Window

FEWEST_KNOWN = 8  # values, or errors of an autoregression, that give a series its scale


class Scaling(NamedTuple):
    """The series that the VAR models. One that is constant in the window is left idle."""

    columns: Integers  # (series,): their places in the window
    targets: Integers  # the targets' places among them
    centre: Floats  # (series,)
    unit: Floats  # (series,)

    def standardised(self, rows: Floats) -> Floats:
        return (rows[:, self.columns] - self.centre) / self.unit


class Design(NamedTuple):
    """Predictors run through all series, lag by lag."""

    y: Floats  # (series, periods)
    predictors: Floats  # (periods, lags * series)
    lag: Integers  # (lags * series,): of each predictor
    source: Integers  # (lags * series,): each predictor's series
    targets: Integers  # the equations whose results are kept
    periods_per_year: int = 4
    # (lags + periods, series), if any cell is drawn. The sampler then changes y and the
    # predictors in place, and a part's prior must not depend on those changes.
    is_drawn: Booleans | None = None
    long_run: Floats | None = None  # (series,), if any is stated. NaN for the others

    def changing_periods(self) -> list[int]:
        """Those with a predictor that is drawn."""
        if self.is_drawn is None:
            return []
        spans = sliding_window_view(self.is_drawn[:-1].any(axis=1), int(self.lag.max()))
        return list(np.flatnonzero(spans.any(axis=1)))

    def known(self, series: int) -> Floats:
        """A series' values that are not drawn, or all of them if those are too few for a scale."""
        y = self.y[series]
        known = y if self.is_drawn is None else y[~self.is_drawn[-y.size :, series]]
        return known if known.size >= FEWEST_KNOWN and np.ptp(known) > 0 else y


def new_scaling(window: Window) -> Scaling:
    data = window.data.loc[:, window.data.max() > window.data.min()]
    centre, unit = np.transpose([centre_and_unit(data[name].dropna().to_numpy()) for name in data])
    return Scaling(
        columns=window.data.columns.get_indexer(data.columns),
        targets=np.array([data.columns.get_loc(target) for target in window.targets]),
        centre=centre,
        unit=unit,
    )


def new_design(standardised: Floats, lags: int, targets: Sequence[int] | Integers) -> Design:
    series = standardised.shape[1]
    predictors = np.hstack([standardised[lags - lag : -lag] for lag in range(1, lags + 1)])
    lag, source = np.divmod(np.arange(lags * series), series)
    y = np.ascontiguousarray(standardised[lags:].T)
    return Design(y, predictors, lag + 1, source, np.array(targets))


def own_residuals(design: Design, series: int) -> Floats:
    """Of a series' autoregression, scaled up for the coefficients that it spends."""
    y, lags = design.y[series], design.predictors[:, design.source == series]
    if design.is_drawn is not None:
        spans = sliding_window_view(design.is_drawn[:, series], lags.shape[1] + 1)
        is_known = ~spans.any(axis=1)
        if is_known.sum() >= lags.shape[1] + FEWEST_KNOWN:
            y, lags = y[is_known], lags[is_known]
    y = winsorised(y)
    own = np.column_stack([lags.clip(y.min(), y.max()), np.ones(y.size)])
    return (y - own @ np.linalg.lstsq(own, y)[0]) * np.sqrt(y.size / max(y.size - own.shape[1], 1))
