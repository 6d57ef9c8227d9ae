"""Fan charts."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.planning.plan import Plan
from rollcast.report.charts import (
    BLUE,
    INK,
    ORANGE,
    Chart,
    Key,
    Panel,
    Shape,
    band,
    boxes,
    dots,
    line,
    rings,
)
from rollcast.report.charts.axes import colours, in_scale, time_axis, value_axis, when
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.outlook import Outlook, Point, past_outlooks

MOST_FANS = 32
OUTER, INNER = 0.16, 0.26  # the bands' opacities. The inner lies on the outer.


class Fan(NamedTuple):
    title: str
    points: Sequence[Point]
    beside: Sequence[Point] = ()  # another forecast, whose mean is dashed


def outlook_chart(
    plan: Plan, variable: Variable, outlook: Outlook, previous: Outlook | None, previous_name: str
) -> Chart:
    """One model's current forecast, beside an earlier one."""
    fans = [Fan("", outlook.points, previous.points if previous else ())]
    panels, keys = _fans(plan, variable, variable.seen, outlook.origin, fans, previous_name)
    title = f"{variable.label}: the forecast of {_marked(outlook)} from {outlook.origin}"
    return Chart("outlook", title, variable.unit, panels, keys, height=200)


def latest_forecasts(summary: Summary, variable: Variable) -> Iterator[Chart]:
    shown = dict(list(variable.outlooks.items())[:MOST_FANS])
    yield from _each_model(summary.plan, variable, variable.seen, shown, "latest-forecast")


def first_forecasts(summary: Summary, variable: Variable) -> Iterator[Chart]:
    first = summary.plan.by_as_of[summary.run.month].origins[0], summary.run.month
    found, seen = past_outlooks(summary.run, *first), summary.run.seen_at(variable.name, *first)
    keys = [(variable.name, model) for model in colours(summary, variable)]
    shown = {key[1]: found[key] for key in keys if key in found}
    yield from _each_model(summary.plan, variable, seen, shown, "first-forecast")


def scenario_chart(summary: Summary, variable: Variable) -> Iterator[Chart]:
    fans = [
        Fan(f"{name}, by {_marked(outlook)}", outlook.scenarios[name], outlook.points)
        for name in summary.scenarios
        if (outlook := variable.taking(name))
    ]
    if fans:
        origin = summary.plan.origins[-1]
        panels, keys = _fans(
            summary.plan, variable, variable.seen, origin, fans, "with no scenario"
        )
        title = f"{variable.label}: the forecast under each scenario"
        yield Chart("scenarios", title, variable.unit, panels, keys, columns=min(len(fans), 3))


def _each_model(
    plan: Plan, variable: Variable, seen: pd.Series, outlooks: Mapping[str, Outlook], name: str
) -> Iterator[Chart]:
    if outlooks:
        origin = next(iter(outlooks.values())).origin
        fans = [Fan(_marked(outlook), outlook.points) for outlook in outlooks.values()]
        panels, keys = _fans(plan, variable, seen, origin, fans, ticks=4)
        title = f"{variable.label}: each model's forecast from {origin}"
        yield Chart(name, title, variable.unit, panels, keys, columns=4, height=125)


def _marked(outlook: Outlook) -> str:
    return f"{outlook.model} (flagged)" if outlook.flag else outlook.model


def _fans(
    plan: Plan,
    variable: Variable,
    seen: pd.Series,
    origin: str,
    fans: Sequence[Fan],
    beside_name: str = "",
    ticks: int = 6,
) -> tuple[list[Panel], list[Key]]:
    """Panels on one scale, and their legend."""
    now = pd.Period(origin, plan.frequency)
    span = max(plan.horizons, min(12, 3 * PER_YEAR[plan.frequency]), 8)
    periods = pd.period_range(now - span + 1, now + plan.horizons)
    times, past = when(plan, periods), seen.reindex(periods).to_numpy(float)
    published = [point.target for fan in fans for point in fan.points if point.known]
    is_outcome = (times > now.ordinal) & ~periods.astype(str).isin(published)
    later = np.where(is_outcome, variable.history.reindex(periods).to_numpy(float), np.nan)
    values = {
        fan.title: [value for p in fan.points for value in (p.q05, p.mean, p.q95)]
        + [p.mean for p in fan.beside]
        for fan in fans
    }
    usual = [fans[0].title, *in_scale(values)]  # the first is the one to trust
    x = time_axis(plan, times[np.isfinite(past) | (times >= now.ordinal)], ticks)
    y = value_axis([past, later, *(values[title] for title in usual)], ticks + 1)
    panels = []
    for fan in fans:
        shapes = [boxes((now.ordinal, x.high), (y.low, y.high), INK, 0.035)]
        shapes += _fan(plan, fan.points, now.ordinal, past[span - 1])
        if fan.beside:
            beside = when(plan, [point.target for point in fan.beside])
            means = [point.mean for point in fan.beside]
            shapes.append(line(beside, means, ORANGE, 1.6 if len(means) > 1 else 6, True))
        shapes += [line(times, past, INK), dots(times, later, INK)]
        known = [point for point in fan.points if point.known]
        shapes += rings(when(plan, [p.target for p in known]), [p.mean for p in known], INK)
        cut = "" if fan.title in usual else ", cut off"
        panels.append(Panel(fan.title + cut, x, y, shapes))
    return panels, _keys(fans, beside_name, past, later)


def _fan(plan: Plan, points: Sequence[Point], now: int, last: float) -> list[Shape]:
    """It opens from the last value, if there is one."""
    times = np.append(now, when(plan, [point.target for point in points]))
    if times[1] != now + 1:
        last = np.nan

    def path(field: str) -> Floats:
        return np.array(
            [last, *(point.mean if point.known else getattr(point, field) for point in points)]
        )

    shapes = []
    for low, high, opacity in [("q05", "q95", OUTER), ("q25", "q75", INNER)]:
        if len(points) == 1:  # with some width, so that it shows
            sides = times[1] - 0.3, times[1] + 0.3
            shapes.append(boxes(sides, (path(low)[1], path(high)[1]), BLUE, opacity))
        else:
            shapes.append(band(times, path(low), path(high), BLUE, opacity))
    shapes.append(line(times, path("mean"), BLUE, 2.2))
    return shapes + ([dots(times[1:], path("mean")[1:], BLUE)] if len(points) == 1 else [])


def _keys(fans: Sequence[Fan], beside_name: str, past: Floats, later: Floats) -> list[Key]:
    points = [point for fan in fans for point in fan.points]
    has_bands = any(point.q95 > point.q05 for point in points)
    has_known = any(point.known for point in points)
    keys = [
        (Key("data", INK), np.isfinite(past).any()),
        (Key("forecast", BLUE), True),
        (Key("50% band", BLUE, "area", 1 - (1 - OUTER) * (1 - INNER)), has_bands),
        (Key("90% band", BLUE, "area", OUTER), has_bands),
        (Key(beside_name, ORANGE, "dashed"), any(fan.beside for fan in fans)),
        (Key("already published", INK, "ring"), has_known),
        (Key("outcome", INK, "dot"), np.isfinite(later).any()),
    ]
    return [key for key, is_used in keys if is_used]
