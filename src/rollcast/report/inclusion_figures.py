"""Which predictors the trees use."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from rollcast.report.canvas import Named, ScoredRun, by_model, panels

MOST_ROWS = 25


def inclusion_by_lag(run: ScoredRun, variable: str) -> Named:
    rows = run.rows("pip", equation=variable)
    if rows.empty:
        return
    shown = rows.groupby("predictor", sort=False)["split_share"].sum().nlargest(MOST_ROWS).index
    order = [name for name in rows["predictor"].unique() if name in shown]
    for column, name in [("pip", "inclusion probability"), ("split_share", "share of splits")]:
        maps = {
            model: part.pivot_table(column, "predictor", "lag").reindex(order)
            for model, part in by_model(rows)
        }
        title = f"{variable} equation: {name}, mean over origins"
        yield (
            column.replace("_", "-"),
            _heat_maps(maps, title, "lag", 1 if column == "pip" else None),
        )


def inclusion_by_origin(run: ScoredRun, variable: str) -> Named:
    rows = run.rows("pip", equation=variable)
    if rows.empty:
        return
    rows = rows.assign(term=rows["predictor"] + ", lag " + rows["lag"].astype(str))
    order = rows.groupby("term")["split_share"].sum().nlargest(MOST_ROWS).index
    maps = {
        model: part.pivot_table("pip", "term", "origin").reindex(order)
        for model, part in by_model(rows)
    }
    title = f"{variable} equation: inclusion probability of the most used predictors"
    yield "pip-by-origin", _heat_maps(maps, title, "origin", 1)


def _heat_maps(maps: dict[str, pd.DataFrame], title: str, across: str, top: float | None) -> Figure:
    height = 0.8 + 0.19 * max(map(len, maps.values()))
    figure, grid = panels(len(maps), title, columns=4, size=(3.2, height))
    top = top or max(table.max().max() for table in maps.values())
    for axes, (model, table) in zip(grid, maps.items(), strict=True):
        image = _heat_map(axes, table, top)
        axes.set(title=model, xlabel=across)
    figure.colorbar(image, ax=grid, shrink=0.8, aspect=30)
    return figure


def _heat_map(axes: Axes, table: pd.DataFrame, top: float) -> AxesImage:
    room = 24 // (1 + len(str(table.columns[-1])))
    ticks = range(0, table.shape[1], -(-table.shape[1] // room))
    axes.set_xticks(ticks, [str(table.columns[tick]) for tick in ticks])
    axes.set_yticks(range(len(table)), table.index)
    axes.grid(visible=False)
    return axes.imshow(table, vmin=0, vmax=top, cmap="Blues", aspect="auto", interpolation="none")
