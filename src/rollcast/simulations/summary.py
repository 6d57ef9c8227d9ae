"""The simulations' tables and figures."""

from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.report.charts import GREY, INK, PALETTE, Axis, Chart, Key, Panel, dots, line, rings
from rollcast.report.charts.axes import value_axis
from rollcast.report.charts.files import save_chart
from rollcast.simulations.cases import PRIORS
from rollcast.store.tables import write_table

COLOURS = dict(zip(PRIORS, [GREY, *PALETTE], strict=False))
CASE = ["experiment", "size", "prior"]


def summarise(files: list[Path], folder: Path) -> None:
    cases = pd.concat(map(pd.read_parquet, files), ignore_index=True)
    errors = cases[cases["experiment"] == "friedman"].pivot(
        index=["size", "seed"], columns="prior", values="rmse"
    )
    errors["ratio"] = errors["dart"] / errors["bart"]
    pips = cases[cases["experiment"] != "friedman"].drop(columns="rmse")
    charts = [_inclusion_chart(name, rows) for name, rows in pips.groupby("experiment")]
    for chart in [_friedman_chart(errors), *charts]:
        save_chart(chart, folder, chart.name, ["png"])
    write_table(folder, "friedman", errors.groupby("size").median().reset_index())
    write_table(folder, "pip", pips)
    by_seed = pips.groupby([*CASE, "seed"], sort=False).apply(_selection)
    write_table(folder, "inclusion", by_seed.groupby(CASE, sort=False).median().reset_index())


def _selection(rows: pd.DataFrame) -> pd.Series:
    own, others = rows[rows["predictor"] == "y1"], rows[rows["predictor"] != "y1"]
    first = own[own["lag"] == 1].iloc[0]
    return pd.Series({
        "first_lag_pip": first["pip"],
        "first_lag_share": first["split_share"],
        "first_lag_rank": 1 + (rows["split_share"] > first["split_share"]).sum(),
        "own_lags_least_pip": own["pip"].min(),
        "own_lags_share": own["split_share"].sum(),
        "irrelevant_pip": others["pip"].median(),
        "irrelevant_prior_pip": others["prior_pip"].median(),
    })  # fmt: skip


def _friedman_chart(errors: pd.DataFrame) -> Chart:
    sizes, priors = errors.index.get_level_values("size"), ("bart", "dart")
    x = value_axis([np.log(sizes)], title="predictors")
    x = x._replace(ticks=[(np.log(size), str(size)) for size in sizes.unique()])
    shapes = []
    for prior in priors:
        medians = errors[prior].groupby("size").median()
        shapes.append(dots(np.log(sizes), errors[prior], COLOURS[prior], opacity=0.5))
        shapes.append(line(np.log(medians.index), medians, COLOURS[prior]))
    panel = Panel("", x, value_axis([[0], *(errors[prior] for prior in priors)]), shapes)
    keys = [Key(prior, COLOURS[prior]) for prior in priors]
    subtitle = "Test RMSE on each data set, and the median"
    return Chart("friedman", "Friedman's function", subtitle, [panel], keys, height=240)


def _inclusion_chart(experiment: str, pips: pd.DataFrame) -> Chart:
    panels, y = [], Axis(-0.08, 1.08, [(0, "0"), (0.5, "0.5"), (1, "1")])
    for (size, prior), rows in pips[pips["seed"] == 0].groupby(["size", "prior"], sort=False):
        numbers, is_true = np.arange(1, len(rows) + 1), (rows["predictor"] == "y1").to_numpy()
        shapes = rings(numbers[is_true], rows["pip"][is_true], INK)
        shapes.append(dots(numbers, rows["pip"], COLOURS[prior], 4))
        panels.append(Panel(f"{prior}, {size} series", value_axis([numbers], 4), y, shapes))
    title, keys = f"Experiment {experiment}, first data set", [Key("true predictor", INK, "ring")]
    subtitle, name = "Each predictor's PIP", f"experiment-{experiment}"
    return Chart(name, title, subtitle, panels, keys, columns=len(PRIORS), height=100)
