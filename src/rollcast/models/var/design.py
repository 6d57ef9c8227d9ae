"""A VAR's window as regressions: standardised, and lagged."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.models.scales import centre_and_unit, winsorised
from rollcast.models.window import Window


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


def new_scaling(window: Window) -> Scaling:
    data = window.data.loc[:, window.data.max() > window.data.min()]
    centre, unit = centre_and_unit(data.to_numpy())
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
    y, lags = winsorised(design.y[series]), design.predictors[:, design.source == series]
    own = np.column_stack([lags.clip(y.min(), y.max()), np.ones(y.size)])
    return (y - own @ np.linalg.lstsq(own, y)[0]) * np.sqrt(y.size / max(y.size - own.shape[1], 1))
