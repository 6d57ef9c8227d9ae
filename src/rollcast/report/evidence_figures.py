"""Whether an advantage lasts, and whether the bands can be believed."""

import numpy as np
from scipy.special import bdtr

from rollcast.evaluation.accuracy import common_sample
from rollcast.evaluation.comparisons import OVERALL
from rollcast.evaluation.evidence import FLUCTUATION_LIMIT
from rollcast.report.canvas import Named, ScoredRun, by_model, model_legend, panels

PIT_BINS = 10


def loss_paths(run: ScoredRun, variable: str) -> Named:
    rows = run.rows("loss_differences", variable=variable, loss="crps")
    if rows.empty:
        return
    baseline = run.plan.scoring.baselines[0]
    title = f"{run.describe(variable)}: CRPS less that of {baseline}, by origin; below 0 is better"
    figure, grid = panels(4, title, columns=2, size=(5.2, 2.4), share=False)
    spans = [(1, "horizon 1"), (OVERALL, "all horizons")]
    for total, test, (horizon, name) in zip(grid[:2], grid[2:], spans, strict=True):
        for model, part in by_model(rows[rows["horizon"] == horizon]):
            when = run.years(part["origin"])
            total.plot(when, part["cumulative"], color=run.colours[model])
            test.plot(when, part["fluctuation"], color=run.colours[model])
        total.set_title(f"Cumulative, {name}")
        test.set(title=f"Fluctuation test and its 5% limits, {name}", xlim=total.get_xlim())
        for limit in (-FLUCTUATION_LIMIT, FLUCTUATION_LIMIT):
            test.axhline(limit, color="black", linestyle=":", linewidth=1)
        for axes in (total, test):
            axes.axhline(0, color=run.colours[baseline], linewidth=1)
            run.time_axis(axes)
    model_legend(figure, run, rows["model"].unique())
    yield "loss-differences", figure


def calibration(run: ScoredRun, variable: str) -> Named:
    rows = common_sample(run.rows("forecasts", variable=variable, horizon=1)).dropna(subset="pit")
    if not (models := by_model(rows)):
        return
    size = len(models[0][1])
    band = np.searchsorted(bdtr(np.arange(size + 1), size, 1 / PIT_BINS), [0.025, 0.975])
    title = (
        f"{run.describe(variable)}: PITs at horizon 1; 95% of a right model's bars are in the band"
    )
    figure, grid = panels(len(models), title, columns=4, size=(2.6, 1.7))
    for axes, (model, part) in zip(grid, models, strict=True):
        axes.axhspan(*band, color="#00000018", linewidth=0)
        axes.hist(part["pit"], PIT_BINS, range=(0, 1), color=run.colours[model], rwidth=0.85)
        axes.set(title=model, xticks=[0, 0.5, 1])
        axes.grid(visible=False)
    yield "calibration", figure


def pool_weights(run: ScoredRun) -> Named:
    pools = [n for n, pool in run.plan.scoring.pools.items() if pool["weights"] == "performance"]
    rows = run.rows("pool_weights")
    rows = rows[rows["model"].isin(pools)]
    if rows.empty:
        return
    pooled = list(rows.groupby(["model", "variable"], sort=False))
    figure, grid = panels(len(pooled), "Pool weights, by origin", columns=1, size=(10, 2.6))
    for axes, ((pool, variable), part) in zip(grid, pooled, strict=True):
        for member, own in part[part["member"].isin(run.models)].groupby("member"):
            axes.plot(run.years(own["origin"]), own["weight"], color=run.colours[member])
        axes.set(title=f"{pool}, for {variable}" if variable else pool, ylim=(0, None))
        run.time_axis(axes)
    model_legend(figure, run, filter(set(rows["member"]).__contains__, run.models))
    yield "pool-weights", figure
