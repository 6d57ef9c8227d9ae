"""The data, and what the models made of it."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.planning.units import PERIOD_NAMES, label_of
from rollcast.report.charts import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Axis,
    Chart,
    Key,
    Panel,
    band,
    boxes,
    dots,
    line,
)
from rollcast.report.charts.axes import (
    colours,
    recession_key,
    recessions,
    time_axis,
    value_axis,
    when,
)
from rollcast.report.summary import Summary, Variable

Z_90 = 1.645
BAND = 0.2  # opacity
SHADES = 8  # of a heat map
MOST_ROWS, MOST_COLUMNS, LONGEST_NAME = 20, 60, 22  # of a heat map


def _by_model(
    summary: Summary, variable: Variable, table: str, /, **equal: object
) -> dict[str, pd.DataFrame]:
    rows, shown = summary.run.rows(table, **equal), colours(summary, variable)
    return {model: part for model, part in rows.groupby("model", sort=False) if model in shown}


def history(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, data = summary.plan, variable.history
    if data.empty:
        return
    data = data.reindex(pd.period_range(data.index[0], data.index[-1]))
    times, first = when(plan, data.index), when(plan, plan.origins[:1])[0]
    x, y = time_axis(plan, times, 8), value_axis([data])
    marker = line([first, first], [y.low, y.high], ORANGE, 1.2, is_dashed=True)
    shapes = [*recessions(plan, x, y), line(times, data, INK, 1.1), marker]
    keys = [Key(f"first origin, {plan.origins[0]}", ORANGE, "dashed"), *recession_key(plan)]
    title = f"{variable.label}: the data, {data.index[0]} to {data.index[-1]}"
    yield Chart("data", title, variable.unit, [Panel("", x, y, shapes)], keys)


def in_sample_fit(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, origin, panels = summary.plan, summary.plan.origins[0], []
    fits = _by_model(summary, variable, "fitted", variable=variable.name, origin=origin)
    for model, rows in fits.items():
        times, mean, half = when(plan, rows["period"]), rows["mean"], Z_90 * rows["sd"]
        data = variable.history.reindex(pd.PeriodIndex(rows["period"], freq=plan.frequency))
        x, y = time_axis(plan, times), value_axis([data, mean - half, mean + half], 5)
        shapes = [band(times, mean - half, mean + half, BLUE, BAND), line(times, mean, BLUE)]
        shapes = [*recessions(plan, x, y), *shapes, dots(times, data, INK, 3)]
        panels.append(Panel(model, x, y, shapes))
    if panels:
        keys = [Key("data", INK, "dot"), Key("mean", BLUE), Key("90% band", BLUE, "area", BAND)]
        title = f"{variable.label}: the fit to the data up to {origin}"
        keys += recession_key(plan)
        yield Chart("fit", title, variable.unit, panels, keys, columns=2, height=130)


def time_warp(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan = summary.plan
    for name, origin in [("first", plan.origins[0]), ("latest", plan.origins[-1])]:
        panels = []
        warps = _by_model(summary, variable, "warp", variable=variable.name, origin=origin)
        for model, rows in warps.items():
            if np.allclose(rows["q90"], rows["q90"].iloc[0], atol=0):  # one layer has no warp
                continue
            times = when(plan, rows["period"])
            x, y = time_axis(plan, times), value_axis([[0], rows["q10"], rows["q90"]], 5)
            shapes = [band(times, rows["q10"], rows["q90"], BLUE, BAND)]
            shapes = [*recessions(plan, x, y), *shapes, line(times, rows["median"], BLUE)]
            panels.append(Panel(model, x, y, shapes))
        if panels:
            yield Chart(
                f"{name}-warp",
                f"{variable.label}: how fast its mean was changing, as seen from {origin}",
                f"Speed of warped time, in length scales a {PERIOD_NAMES[plan.frequency]}",
                panels,
                [Key("median", BLUE), Key("80% band", BLUE, "area", BAND), *recession_key(plan)],
                columns=2,
                height=130,
            )


def regimes(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, panels = summary.plan, []
    for model, rows in _by_model(summary, variable, "regimes", variable=variable.name).items():
        first = rows[(rows["kind"] == "smoothed") & (rows["origin"] == plan.origins[0])]
        then = rows[(rows["kind"] == "filtered") & (rows["origin"] == rows["period"])]
        parts = [(when(plan, part["period"]), 100 * part["low_regime"]) for part in (first, then)]
        x, y = time_axis(plan, np.append(parts[0][0], parts[1][0])), value_axis([[0, 100]])
        shapes = [*recessions(plan, x, y), line(*parts[0], GREY), line(*parts[1], BLUE)]
        panels.append(Panel(model, x, y, shapes))
    if panels:
        keys = [
            Key(f"with hindsight from {plan.origins[0]}", GREY),
            Key("as seen at the time", BLUE),
        ]
        title = f"{variable.label}: the chance of being in the lowest regime"
        yield Chart(
            "regimes", title, "%", panels, keys + recession_key(plan), columns=2, height=130
        )


def pool_weights(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, shown, panels, members = summary.plan, colours(summary, variable), [], set()
    for pool, rows in _by_model(summary, variable, "pool_weights").items():
        if "variable" in rows:  # empty where one set of weights serves every target
            rows = rows[rows["variable"].isin(["", variable.name])]
        rows = rows[rows["member"].isin(shown)]
        if plan.scoring.pools[pool]["weights"] == "equal" or rows.empty:
            continue
        rows = rows.assign(time=when(plan, rows["origin"]), weight=100 * rows["weight"])
        x, y = time_axis(plan, rows["time"], 8, "origin"), value_axis([[0], rows["weight"]])
        shapes = [line(own["time"], own["weight"], shown[m]) for m, own in rows.groupby("member")]
        panels.append(Panel(pool, x, y, recessions(plan, x, y) + shapes))
        members |= set(rows["member"])
    if panels:
        keys = [Key(model, colour) for model, colour in shown.items() if model in members]
        title = f"{variable.label}: each member's weight in a pool"
        yield Chart("pool-weights", title, "%", panels, keys + recession_key(plan), height=150)


def inclusion(summary: Summary, variable: Variable) -> Iterator[Chart]:
    """Which predictors the trees use."""
    if not (parts := _by_model(summary, variable, "pip", equation=variable.name)):
        return
    rows = pd.concat(parts.values())
    labels = {name: label_of(summary.plan, name)[:LONGEST_NAME] for name in rows["predictor"]}
    used = rows.groupby("predictor")["split_share"].sum().nlargest(MOST_ROWS).index
    order = [name for name in labels if name in used]
    for column, what in [("pip", "chance of being used"), ("split_share", "share of splits")]:
        maps = {
            model: part.pivot_table(column, "predictor", "lag").reindex(order).rename(index=labels)
            for model, part in parts.items()
        }
        title = f"{variable.label}: each predictor's {what}, on average over origins"
        yield _heat_maps(column.replace("_", "-"), title, maps, "lag", is_chance=column == "pip")
    terms = rows.groupby(["predictor", "lag"])["split_share"].sum().nlargest(MOST_ROWS).index
    names = [f"{labels[name]}, lag {lag}" for name, lag in terms]
    maps = {
        model: part.pivot_table("pip", ["predictor", "lag"], "origin")
        .reindex(terms)
        .set_axis(names)
        for model, part in parts.items()
    }
    title = f"{variable.label}: the main predictors' chance of being used, by origin"
    yield _heat_maps("pip-by-origin", title, maps, "origin", is_chance=True)


def _heat_maps(
    name: str, title: str, maps: dict[str, pd.DataFrame], across: str, is_chance: bool
) -> Chart:
    top = 1 if is_chance else max(table.max().max() for table in maps.values()) or 1
    panels = []
    for model, table in maps.items():
        table = table.iloc[:, :: -math.ceil(table.shape[1] / MOST_COLUMNS)].iloc[:, ::-1]
        (height, width), shades = table.shape, np.round(SHADES * table.to_numpy(float) / top)
        half, shapes = 0.5 - width / 500, []  # a gap between cells
        for shade in range(1, SHADES + 1):
            row, column = np.nonzero(shades == shade)
            sides, ends = (column - half, column + half), (-row - 0.46, -row + 0.46)
            shapes.append(boxes(sides, ends, BLUE, shade / SHADES))
        step = math.ceil(width / (24 // (1 + len(str(table.columns[-1])))))
        ticks = [(at, str(table.columns[at])) for at in range(step // 2, width, step)]
        x = Axis(-0.5, width - 0.5, ticks, across)
        y = Axis(0.5 - height, 0.5, [(-at, label) for at, label in enumerate(table.index)])
        panels.append(Panel(model, x, y, shapes, has_grid=False))
    keys = [Key(f"{top * share:.0%}", BLUE, "area", share) for share in (0.25, 0.5, 0.75, 1)]
    subtitle = "% of draws in which any tree splits on it" if is_chance else "% of all splits"
    return Chart(name, title, subtitle, panels, keys, columns=2, height=17 * height)
