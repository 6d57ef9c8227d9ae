"""From what a scenario assumes to conditions on one window's modelled values."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.levels import CUMULATIVE
from rollcast.data.transforms import TRANSFORMS
from rollcast.errors import InputError, some
from rollcast.models.conditions import Condition, on_quantity
from rollcast.models.information import Information
from rollcast.models.window import Bounds, Window
from rollcast.planning.plan import Assumption


class Refused(InputError):
    """The model cannot give paths that deserve trust under this scenario."""


class Stated(NamedTuple):
    assumption: Assumption
    published: Condition  # on values as they would be published
    shadow: Condition  # on those that the model describes, before any floor or ceiling


def state(
    assumptions: Sequence[Assumption], information: Information, origin: pd.Period
) -> tuple[list[Stated], list[str]]:
    """Those that still lie ahead; and a note of the others, since data outranks an assumption."""
    window = information.window
    known = {(condition.series, len(condition.weights) - 1) for condition in information.conditions}
    ahead, overtaken = [], []
    for assumption in assumptions:
        step = (pd.Period(assumption.period, origin.freq) - window.data.index[-1]).n - 1
        if step < 0 or (assumption.series, step) in known:
            overtaken.append(assumption.place)
        else:
            ahead.append(_stated(assumption, window, step, origin))
    if not ahead:
        raise Refused(f"all that it assumes is already published: {some(overtaken)}.")
    return ahead, [f"the data is used for {some(overtaken)}, which is out"] if overtaken else []


def _stated(assumption: Assumption, window: Window, step: int, origin: pd.Period) -> Stated:
    series, transform = assumption.series, assumption.transform
    if window.data[series].nunique() < 2:
        raise Refused(f"{series} never moved in the window, so the model cannot move it.")
    low = -np.inf if assumption.low is None else assumption.low
    high = np.inf if assumption.high is None else assumption.high
    if transform == CUMULATIVE:
        start = window.published[series].get(origin, np.nan)
        in_logs = TRANSFORMS[window.transforms[series]].takes_logs
        low, high = (start * np.exp(x / 100) if in_logs else start + x for x in (low, high))
        transform = "level"
    condition = None if np.isnan(low) else on_quantity(window, series, step, transform, low, high)
    if condition is None:
        raise Refused(
            f"{assumption.place} needs a level that is missing, or is no sum of modelled values. "
            f"State it for {series} itself."
        )
    if transform != "level":
        return Stated(assumption, condition, condition)
    floor, ceiling = window.bounds.get(series, Bounds())
    if high < floor or low > ceiling:
        bound = (
            f"below its floor of {floor:g}" if high < floor else f"above its ceiling of {ceiling:g}"
        )
        raise Refused(f"{assumption.place} is {bound}.")
    # A shadow value beyond a bound is published as that bound.
    takes_floor, takes_ceiling = low < floor or high == floor, high > ceiling or low == ceiling
    shadow = condition._replace(
        low=-np.inf if takes_floor else condition.low,
        high=np.inf if takes_ceiling else condition.high,
    )
    return Stated(assumption, condition, shadow)
