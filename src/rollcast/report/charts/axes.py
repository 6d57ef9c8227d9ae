"""Ranges, ticks and colours."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.errors import some
from rollcast.planning.plan import Plan
from rollcast.planning.units import PERIOD_NAMES
from rollcast.report.charts import GREY, INK, PALETTE, Axis, Key, Shape, boxes
from rollcast.report.summary import Summary, Variable
from rollcast.report.words import MINUS

MARGIN = 0.05  # of a range, left clear at each end
SHADE = 0.09  # the opacity of recessions
MOST_LINES = len(PALETTE) + 1


def value_axis(values: Iterable[ArrayLike], ticks: int = 6, title: str = "") -> Axis:
    """One that holds all the values, with at most about so many ticks."""
    every = np.concatenate([np.empty(0), *(np.ravel(np.asarray(part, float)) for part in values)])
    every = every[np.isfinite(every)]
    low, high = (every.min(), every.max()) if every.size else (0.0, 1.0)
    room = MARGIN * (high - low) or abs(high) / 10 or 1.0
    low, high = low - (room if low else 0), high + room
    step = _round_step((high - low) / ticks)
    marks = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
    return Axis(low, high, [(mark, _tick_text(mark, step)) for mark in marks], title)


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _tick_text(value: float, step: float) -> str:
    if not value:
        return "0"
    order = math.floor(math.log10(step))
    if -5 <= order < 7:
        text = f"{abs(value):{',' if abs(value) >= 1e4 else ''}.{max(0, -order)}f}"
    else:
        text = f"{abs(value):.{max(0, math.floor(math.log10(abs(value))) - order)}e}"
    return MINUS + text if value < 0 else text


def count_axis(numbers: Sequence[int], title: str) -> Axis:
    """For horizons, lags or months."""
    low, high = min(numbers), max(numbers)
    step = max(1, int(_round_step((high - low + 1) / 8)))
    ticks = [(n, str(n)) for n in range(low, high + 1) if n % step == 0]
    return Axis(low - 0.5, high + 0.5, ticks, title)


def horizon_axis(plan: Plan, horizons: Sequence[int]) -> Axis:
    return count_axis(horizons, f"{PERIOD_NAMES[plan.frequency]}s ahead")


def when(plan: Plan, periods: Iterable[str] | pd.Index) -> Floats:
    """Places on a time axis, which counts periods."""
    codes, distinct = pd.factorize(pd.Index(periods))
    return np.asarray(pd.PeriodIndex(distinct, freq=plan.frequency).asi8[codes], float)


def time_axis(plan: Plan, times: ArrayLike, ticks: int = 6, title: str = "") -> Axis:
    """Ticked at the starts of years, or at periods if it is too short for that."""
    times = np.asarray(times)
    first, last, year = int(times.min()), int(times.max()), PER_YEAR[plan.frequency]
    starts = [time for time in range(first, last + 1) if time % year == 0]
    if len(starts) >= 2:
        step = max(1, int(_round_step(len(starts) / ticks)))
        years = {time: 1970 + time // year for time in starts}
        marks = [(time, str(number)) for time, number in years.items() if number % step == 0]
    else:
        each = range(first, last + 1, math.ceil((last - first + 1) / 3))
        marks = [(time, str(pd.Period(ordinal=time, freq=plan.frequency))) for time in each]
    room = max(0.5, (last - first) / 100)
    return Axis(first - room, last + room, marks, title)


def recessions(plan: Plan, x: Axis, y: Axis) -> list[Shape]:
    """Shading for those that a panel reaches."""
    times = when(plan, [period for period, is_in in plan.scoring.recessions.items() if is_in])
    times = times[(x.low < times) & (times < x.high)]
    if not times.size:
        return []
    starts = times[np.diff(times, prepend=-np.inf) > 1]
    ends = times[np.diff(times, append=np.inf) > 1]
    return [boxes((starts - 0.5, ends + 0.5), (y.low, y.high), INK, SHADE)]


def recession_key(plan: Plan) -> list[Key]:
    return [Key("recession", INK, "area", SHADE)] if any(plan.scoring.recessions.values()) else []


def colours(summary: Summary, variable: Variable) -> dict[str, str]:
    """Of the models that share a panel: in a large study, the baseline and the best."""
    labels = [*summary.plan.models, *summary.plan.scoring.pools]
    ranked = [summary.baseline, *variable.boards[summary.view].ranking, *labels]
    kept = list(dict.fromkeys(ranked))[:MOST_LINES]
    rivals = [label for label in labels if label in kept[1:]]
    return {summary.baseline: GREY} | dict(zip(rivals, cycle(PALETTE)))


def in_scale(values: Mapping[str, ArrayLike], slack: float = 1) -> list[str]:
    """The models that set a shared range, so that one extreme does not flatten the rest.

    They stay within `slack` times the usual range of its ends.
    """
    finite = {model: np.asarray(each, float) for model, each in values.items()}
    finite = {model: each[np.isfinite(each)] for model, each in finite.items()}
    ranges = {model: (each.min(), each.max()) for model, each in finite.items() if each.size}
    if len(ranges) < 3:
        return list(values)
    low, high = np.median(list(ranges.values()), axis=0)
    room = slack * (high - low) or np.inf
    extreme = [m for m, (least, most) in ranges.items() if least < low - room or most > high + room]
    return [model for model in values if model not in extreme]


def off_scale_note(models: Iterable[str]) -> str:
    labels = list(dict.fromkeys(models))
    return f"Cut off, so that the others can be read: {some(labels)}." if labels else ""
