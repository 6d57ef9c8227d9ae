"""How accurate each model is, by horizon."""

import numpy as np

from rollcast.evaluation.accuracy import SCORES, common_sample
from rollcast.report.canvas import Named, ScoredRun, by_model, model_legend, panels


def scores_by_horizon(run: ScoredRun, variable: str) -> Named:
    rows = run.rows("scores", variable=variable)
    if rows.empty:
        return
    sizes = " to ".join(map(str, sorted({rows["n"].min(), rows["n"].max()})))
    title = f"{run.describe(variable)}: scores on {sizes} origins; lower is better"
    figure, grid = panels(len(SCORES), title, size=(3.6, 3), share=False)
    for axes, score in zip(grid, SCORES, strict=True):
        for model, part in by_model(rows):
            axes.plot(part["horizon"], part[score], ".-", color=run.colours[model])
        axes.set(title=score.upper(), xlabel="horizon")
        axes.locator_params("x", integer=True, min_n_ticks=1)
    model_legend(figure, run, rows["model"].unique())
    yield "scores", figure


def losses_by_horizon(run: ScoredRun, variable: str) -> Named:
    rows = common_sample(run.rows("forecasts", variable=variable))
    if rows.empty:
        return
    rows = rows[rows["horizon"].isin(np.linspace(1, run.plan.horizons, 12).round())]
    horizons, models = sorted(set(rows["horizon"])), by_model(rows)
    title = f"{run.describe(variable)}: losses over origins (median, quartiles, 5% and 95%)"
    figure, grid = panels(2, title, columns=1, size=(10.5, 2.7), share=False)
    width = 0.8 / len(models)
    for axes, (loss, name) in zip(
        grid, [("absolute_error", "Absolute error"), ("crps", "CRPS")], strict=True
    ):
        for number, (model, part) in enumerate(models):
            low, q1, median, q3, high = (
                part.groupby("horizon")[loss].quantile(level).reindex(horizons)
                for level in (0.05, 0.25, 0.5, 0.75, 0.95)
            )
            at = np.arange(len(horizons)) + (number + 0.5) * width - 0.4
            axes.vlines(at, low, high, color=run.colours[model], linewidth=0.8)
            axes.bar(at, q3 - q1, 0.85 * width, bottom=q1, color=run.colours[model])
            axes.hlines(median, at - 0.42 * width, at + 0.42 * width, color="white", linewidth=1.2)
        axes.set(title=name, xticks=range(len(horizons)), xticklabels=horizons, ylim=(0, None))
        axes.grid(axis="x", visible=False)
    grid[-1].set_xlabel("horizon")
    model_legend(figure, run, rows["model"].unique())
    yield "losses", figure
