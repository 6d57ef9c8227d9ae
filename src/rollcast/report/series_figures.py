"""The data, forecasts and fits, over time."""

import pandas as pd
from matplotlib.axes import Axes

from rollcast.arrays import Floats
from rollcast.report.canvas import Named, ScoredRun, by_model, panels

Z_90 = 1.645


def history(run: ScoredRun, variable: str) -> Named:
    if (data := run.outcomes.history(variable)).empty:
        return
    title = run.describe(variable)
    if run.plan.scoring.recessions:
        title += ", recessions shaded"
    figure, (axes,) = panels(1, title, size=(10, 2.6))
    axes.plot(run.years(data.index), data, color="black", linewidth=0.9)
    axes.axvline(run.years(run.plan.origins)[0], color="grey", linestyle=":", label="first origin")
    axes.legend()
    run.time_axis(axes)
    yield "data", figure


def fans(run: ScoredRun, variable: str) -> Named:
    for name, origin in [("latest", run.plan.origins[-1]), ("first", run.plan.origins[0])]:
        models = by_model(run.rows("forecasts", variable=variable, origin=origin))
        if not models:
            continue
        title = f"{run.describe(variable)}: forecasts from {origin}; median, 50% and 90% bands"
        figure, grid = panels(len(models), title, columns=4, size=(2.6, 2.1))
        past = run.outcomes.history(variable).loc[:origin].tail(max(run.plan.horizons, 12))
        for axes, (model, rows) in zip(grid, models, strict=True):
            _fan(axes, run.years(rows["target"]), rows, run.colours[model])
            axes.plot(run.years(past.index), past, color="black", linewidth=1)
            axes.set_title(model)
            run.time_axis(axes)
        yield f"{name}-forecast", figure


def _fan(axes: Axes, when: Floats, rows: pd.DataFrame, colour: str) -> None:
    band, width = (axes.fill_between, 0) if len(rows) > 1 else (axes.vlines, 8)
    for low, high in [("q05", "q95"), ("q25", "q75")]:
        band(when, rows[low], rows[high], color=colour, alpha=0.22, linewidth=width)
    axes.plot(when, rows["median"].fillna(rows["mean"]), color=colour, marker="_" if width else "")
    axes.plot(when, rows["actual"], "k.", markersize=4)


def in_sample_fit(run: ScoredRun, variable: str) -> Named:
    if models := by_model(run.rows("fitted", variable=variable, origin=run.plan.origins[0])):
        title = (
            f"{run.describe(variable)}: fit to {run.plan.origins[0]}; mean and 90% predictive band"
        )
        figure, grid = panels(len(models), title, columns=1, size=(10, 1.7))
        for axes, (model, rows) in zip(grid, models, strict=True):
            when, mean, half = run.years(rows["period"]), rows["mean"], Z_90 * rows["sd"]
            axes.fill_between(
                when, mean - half, mean + half, color=run.colours[model], alpha=0.2, linewidth=0
            )
            axes.plot(when, mean, color=run.colours[model])
            observed = run.outcomes.history(variable).loc[: rows["period"].iloc[-1]].tail(len(rows))
            axes.plot(run.years(observed.index), observed, "k.", markersize=3)
            axes.set_title(model)
            run.time_axis(axes)
        yield "fit", figure


def time_warp(run: ScoredRun, variable: str) -> Named:
    for name, origin in [("first", run.plan.origins[0]), ("latest", run.plan.origins[-1])]:
        if models := by_model(run.rows("warp", variable=variable, origin=origin)):
            title = f"{variable}: speed of warped time, fit to {origin}; median and 80% band"
            figure, grid = panels(len(models), title, columns=1, size=(10, 1.7))
            for axes, (model, rows) in zip(grid, models, strict=True):
                when, colour = run.years(rows["period"]), run.colours[model]
                axes.fill_between(
                    when, rows["q10"], rows["q90"], color=colour, alpha=0.2, linewidth=0
                )
                axes.plot(when, rows["median"], color=colour)
                axes.set(title=model, ylabel="length scales\na period")
                run.time_axis(axes)
            yield f"{name}-warp", figure


def regimes(run: ScoredRun, variable: str) -> Named:
    if models := by_model(run.rows("regimes", variable=variable)):
        title = f"{run.describe(variable)}: probability of the low regime"
        figure, grid = panels(len(models), title, columns=1, size=(10, 2.6))
        for axes, (model, rows) in zip(grid, models, strict=True):
            first = rows[(rows["kind"] == "smoothed") & (rows["origin"] == run.plan.origins[0])]
            then = rows[(rows["kind"] == "filtered") & (rows["origin"] == rows["period"])]
            for part, style, label in [
                (first, "--", "smoothed, first window"),
                (then, "-", "as seen at each origin"),
            ]:
                axes.plot(
                    run.years(part["period"]),
                    part["low_regime"],
                    style,
                    color=run.colours[model],
                    label=label,
                )
            axes.set(title=model, ylim=(0, 1.02))
            run.time_axis(axes)
        figure.legend(handles=grid[0].lines, loc="outside lower center", ncols=2)
        yield "regimes", figure
