"""How accurate each model has been, whether that lasted, and whether its bands can be believed."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import bdtr

from rollcast.evaluation.accuracy import common_sample
from rollcast.evaluation.comparisons import OVERALL
from rollcast.evaluation.evidence import FLUCTUATION_LIMIT
from rollcast.report.charts import INK, Axis, Chart, Key, Panel, Shape, boxes, dots, line
from rollcast.report.charts.axes import (
    SHADE,
    colours,
    count_axis,
    horizon_axis,
    in_scale,
    off_scale_note,
    recession_key,
    recessions,
    time_axis,
    value_axis,
    when,
)
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.record import PIT_BINS, Score
from rollcast.report.words import ahead

MOST_BOXED = 4  # horizons in a row of box plots
STEM = 0.006  # half the width of a box plot's, where horizons are 1 apart
SCORE_TITLES = {
    "crps": "Error of the fan (CRPS)",
    "rmse": "Error of the point forecast (RMSE)",
    "mae": "Its absolute error (MAE)",
}


def scores_by_horizon(summary: Summary, variable: Variable) -> Iterator[Chart]:
    if scores := variable.boards[summary.view].scores:
        x = horizon_axis(summary.plan, [row.horizon for row in scores])
        places = [(row.horizon, row) for row in scores]
        yield _score_chart(summary, variable, "scores", "errors by horizon", x, places)


def scores_by_month(summary: Summary, variable: Variable) -> Iterator[Chart]:
    months, first = summary.run.months, summary.view._replace(horizon=1)
    places = [(n, row) for n in months for row in variable.boards[first._replace(as_of=n)].scores]
    if len(months) > 1 and places:
        x = count_axis([month for month, _ in places], "month after the origin")
        yield _score_chart(
            summary, variable, "by-month", "nowcast errors as data arrive", x, places
        )


def _score_chart(
    summary: Summary,
    variable: Variable,
    name: str,
    what: str,
    x: Axis,
    places: list[tuple[int, Score]],
) -> Chart:
    shown = colours(summary, variable)
    by_model = {model: [(at, row) for at, row in places if row.model == model] for model in shown}
    by_model = {model: rows for model, rows in by_model.items() if rows}
    panels, cut = [], []
    for score, title in SCORE_TITLES.items():
        values = {m: [getattr(row, score) for _, row in rows] for m, rows in by_model.items()}
        usual = in_scale({model: [0, *each] for model, each in values.items()}, slack=0.6)
        cut += [model for model in values if model not in usual]
        shapes = []
        for model, rows in by_model.items():
            at = [place for place, _ in rows]
            shapes.append(line(at, values[model], shown[model]))
            shapes += [dots(at, values[model], shown[model])] if len(at) <= 12 else []
        if any(shape.runs for shape in shapes):
            panels.append(Panel(title, x, value_axis(values[model] for model in usual), shapes))
    sizes = " to ".join(map(str, sorted({f(row.n for _, row in places) for f in (min, max)})))
    subtitle = f"{variable.unit}; {sizes} forecasts at each point; lower is better"
    keys = [Key(model, shown[model]) for model in by_model]
    title = f"{variable.label}: {what}"
    return Chart(name, title, subtitle, panels, keys, off_scale_note(cut), columns=3)


def loss_paths(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, shown = summary.plan, colours(summary, variable)
    rows = summary.run.rows("loss_differences", variable=variable.name, loss="crps")
    if (rows := rows[rows["model"].isin(shown)]).empty:
        return
    rows = rows.assign(time=when(plan, rows["origin"]))
    x = time_axis(plan, rows["time"], title="origin")
    totals, tests, cut = [], [], []
    for horizon, span in [(1, ahead(1, plan.frequency)), (OVERALL, "all horizons")]:
        if not (parts := dict(list(rows[rows["horizon"] == horizon].groupby("model", sort=False)))):
            continue
        # Only a large loss is cut off: a large gain is what a reader is looking for.
        gain = max(0, *(-part["cumulative"].min() for part in parts.values()))
        losses = {model: part["cumulative"].clip(lower=0) for model, part in parts.items()}
        usual = in_scale({model: [-gain, *each] for model, each in losses.items()}, slack=2)
        cut += [model for model in parts if model not in usual]
        y = value_axis([[0], *(parts[model]["cumulative"] for model in usual)])
        shapes = recessions(plan, x, y) + _lines(parts, "cumulative", shown)
        totals.append(Panel(f"Running total, {span}", x, y, shapes))
        if all(part["fluctuation"].isna().all() for part in parts.values()):
            continue  # the sample is too short for a window
        limits = [-FLUCTUATION_LIMIT, FLUCTUATION_LIMIT]
        y = value_axis([limits, *(part["fluctuation"] for part in parts.values())])
        shapes = recessions(plan, x, y) + _lines(parts, "fluctuation", shown)
        shapes += [line([x.low, x.high], [limit] * 2, INK, 1, is_dashed=True) for limit in limits]
        tests.append(Panel(f"Test of a rolling window, {span}", x, y, shapes))
    keys = [Key(model, shown[model]) for model in rows["model"].unique()]
    if tests:
        keys.append(Key("5% limits of the fluctuation test", INK, "dashed"))
    yield Chart(
        "loss-differences",
        f"{variable.label}: when each model gained on the baseline ({summary.baseline})",
        f"Totals are of CRPS less the baseline's, in {variable.unit}; a falling line is a gain",
        [*totals, *tests],
        [*keys, *recession_key(plan)],
        off_scale_note(cut),
        columns=len(totals),
        height=160,
    )


def _lines(parts: Mapping[str, pd.DataFrame], column: str, shown: dict[str, str]) -> list[Shape]:
    return [line(part["time"], part[column], shown[model], 1.4) for model, part in parts.items()]


def losses_by_horizon(summary: Summary, variable: Variable) -> Iterator[Chart]:
    plan, shown = summary.plan, colours(summary, variable)
    rows = summary.run.rows("forecasts", variable=variable.name)
    horizons = sorted(set(np.linspace(1, plan.horizons, MOST_BOXED).round().astype(int).tolist()))
    rows = common_sample(rows[rows["horizon"].isin(horizons)])
    if (rows := rows[rows["model"].isin(shown)]).empty:
        return
    models = [model for model in shown if model in set(rows["model"])]
    ticks = [(place, str(horizon)) for place, horizon in enumerate(horizons)]
    x = Axis(-0.5, len(horizons) - 0.5, ticks, horizon_axis(plan, horizons).title)
    width, panels = 0.8 / max(len(models), 5), []
    for loss, title in [("crps", SCORE_TITLES["crps"]), ("absolute_error", "Absolute error")]:
        levels = rows.groupby(["model", "horizon"])[loss].quantile([0.05, 0.25, 0.5, 0.75, 0.95])
        cells = pd.MultiIndex.from_product([models, horizons])
        quantiles = levels.unstack().reindex(cells).to_numpy().reshape(len(models), -1, 5)
        y, shapes = value_axis([[0], quantiles]), []
        for number, (model, own) in enumerate(zip(models, quantiles, strict=True)):
            at = np.arange(len(horizons)) + (number + 0.5 - len(models) / 2) * width
            shapes += _box_plots(at, width, own.T, shown[model], (y.high - y.low) / 200)
        panels.append(Panel(title, x, y, shapes))
    yield Chart(
        "losses",
        f"{variable.label}: the spread of errors over origins",
        f"{variable.unit}; boxes span the middle half and mark the median; stems span 90%",
        panels,
        [Key(model, shown[model], "area") for model in models],
        columns=2,
    )


def _box_plots(
    at: np.ndarray, width: float, quantiles: np.ndarray, colour: str, hair: float
) -> list[Shape]:
    low, first, median, third, high = quantiles
    sides = at - 0.42 * width, at + 0.42 * width
    return [
        boxes((at - STEM, at + STEM), (low, high), colour),
        boxes(sides, (first, third), colour),
        boxes(sides, (median - hair, median + hair), "#ffffff"),
    ]


def calibration(summary: Summary, variable: Variable) -> Iterator[Chart]:
    shown = colours(summary, variable)
    rows = common_sample(summary.run.rows("forecasts", variable=variable.name, horizon=1))
    pits = dict(list(rows.dropna(subset="pit").groupby("model", sort=False)["pit"]))
    if not (counts := {model: histogram(pits[model]) for model in shown if model in pits}):
        return
    size = next(iter(counts.values())).sum()
    low, high = np.searchsorted(bdtr(np.arange(size + 1), size, 1 / PIT_BINS), [0.025, 0.975])
    usual = low, high
    x = Axis(0, 1, [(0.05, "low"), (0.5, "middle"), (0.95, "high")])
    y, edges = value_axis([[0], usual, *counts.values()], 4), np.linspace(0, 1, PIT_BINS + 1)
    sides = edges[:-1] + 0.008, edges[1:] - 0.008
    panels = [
        Panel(
            model, x, y, [boxes((0, 1), usual, INK, SHADE), boxes(sides, (0, bars), shown[model])]
        )
        for model, bars in counts.items()
    ]
    yield Chart(
        "calibration",
        f"{variable.label}: where outcomes fell in the fan, {ahead(1, summary.plan.frequency)}",
        "Number of outcomes in each tenth of the forecast distribution",
        panels,
        [Key("where 95% of bars end if the bands are right", INK, "area", SHADE)],
        "Level bars are right. A hump means that the bands are too wide, and a U too narrow.",
        columns=4,
        height=90,
    )


def histogram(pits: ArrayLike) -> np.ndarray:
    return np.histogram(np.asarray(pits), PIT_BINS, (0, 1))[0]
