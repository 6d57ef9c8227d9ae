"""The simulations' tables and figures."""

from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from rollcast.report.canvas import BASELINE_COLOUR, PALETTE, STYLE, panels
from rollcast.report.figures import save_figure
from rollcast.simulations.cases import PRIORS
from rollcast.store.tables import write_table

COLOURS = dict(zip(PRIORS, [BASELINE_COLOUR, *PALETTE], strict=False))
CASE = ["experiment", "size", "prior"]


def summarise(files: list[Path], folder: Path) -> None:
    cases = pd.concat(map(pd.read_parquet, files), ignore_index=True)
    errors = cases[cases["experiment"] == "friedman"].pivot(
        index=["size", "seed"], columns="prior", values="rmse"
    )
    errors["ratio"] = errors["dart"] / errors["bart"]
    pips = cases[cases["experiment"] != "friedman"].drop(columns="rmse")
    with mpl.rc_context(STYLE):
        save_figure(_friedman_figure(errors), folder / "friedman")
        for experiment, rows in pips.groupby("experiment"):
            save_figure(_inclusion_figure(experiment, rows), folder / f"experiment-{experiment}")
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


def _friedman_figure(errors: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(1, "Friedman's function: test RMSE on each data set, and the median")
    for prior in ("bart", "dart"):
        axes.plot(
            errors.index.get_level_values("size"),
            errors[prior],
            ".",
            color=COLOURS[prior],
            alpha=0.5,
        )
        axes.plot(errors[prior].groupby("size").median(), color=COLOURS[prior], label=prior)
    axes.set(xscale="log", xlabel="predictors", ylim=(0, None))
    axes.xaxis.set_major_formatter("{x:.0f}")
    axes.legend()
    return figure


def _inclusion_figure(experiment: str, pips: pd.DataFrame) -> Figure:
    groups = pips[pips["seed"] == 0].groupby(["size", "prior"], sort=False)
    title = f"Experiment {experiment}, first data set: each predictor's PIP; true ones are ringed"
    figure, grid = panels(len(groups), title, columns=len(PRIORS), size=(2.3, 1.7))
    for axes, ((size, prior), rows) in zip(grid, groups, strict=True):
        numbered = rows["pip"].set_axis(range(1, len(rows) + 1))
        axes.plot(numbered, ".", color=COLOURS[prior], markersize=3)
        axes.plot(numbered[(rows["predictor"] == "y1").to_numpy()], "ko", markerfacecolor="none")
        axes.set(title=f"{prior}, m = {size}", ylim=(-0.08, 1.08))
    return figure
