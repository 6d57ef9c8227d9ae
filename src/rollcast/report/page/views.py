"""The page's tables, as plain rows for its template."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from rollcast.evaluation.accuracy import common_sample, samples
from rollcast.evaluation.comparisons import OVERALL, PARTIAL, TESTS
from rollcast.planning.plan import WHOLE
from rollcast.report.canvas import ScoredRun
from rollcast.report.verdict import verdict

Rows = list[dict[str, Any]]
CELL = ["sample", "variable", "horizon", "model"]
AVERAGED = ["mae", "bias", "crps_mc", "log_score", "tail_crps", "quantile_05", "quantile_95"]
AVERAGED += ["coverage_50", "coverage_90", "width_90"]
MOST_PREDICTORS = 5


def _scores(run: ScoredRun) -> pd.DataFrame:
    return pd.concat(
        [run.tables["scores"].assign(sample=WHOLE), run.tables.get("subsample_scores")]
    )


def _split(table: pd.DataFrame | None, by: list[str]) -> dict[Any, Rows]:
    found = defaultdict(list)
    for row in [] if table is None else table.to_dict("records"):
        found[tuple(row[name] for name in by)].append(row)
    return found


def verdicts(run: ScoredRun) -> dict[tuple[str, str], list[str]]:
    comparisons, scores, found = run.tables["comparisons"], _scores(run), {}
    for variable, sample in product(run.plan.variables, [WHOLE, *run.plan.scoring.subsamples]):
        rows = (
            t[(t["variable"] == variable) & (t["sample"] == sample)] for t in (comparisons, scores)
        )
        found[variable, sample] = verdict(run.plan, *rows)
    return found


def leader_boards(run: ScoredRun) -> dict[tuple[str, str, int], Rows]:
    """By sample, variable and horizon: the models, best first."""
    comparisons, scores = run.tables["comparisons"], _scores(run)
    if comparisons.empty:
        return {}
    shown = [*CELL, "n", "mean", "ratio", *TESTS, "notes"]
    errors, crps = (
        comparisons.loc[comparisons["loss"] == loss, shown] for loss in ("squared_error", "crps")
    )
    board = errors.merge(crps, "left", CELL, suffixes=("_mse", ""))
    board = board.merge(scores[CELL + AVERAGED], "left", CELL).merge(_pits(run), "left", CELL)
    partial = board["notes"].notna() & board["notes_mse"].str.contains(PARTIAL)
    board["notes"] = board["notes"].fillna(board["notes_mse"])
    board.loc[partial, "notes"] += f"; RMSE is on {PARTIAL}"
    board = board.assign(rmse=board["mean_mse"] ** 0.5, rmse_ratio=board["ratio_mse"] ** 0.5)
    return _split(board.sort_values(["mean", "rmse"], kind="stable"), CELL[:3])


def _pits(run: ScoredRun) -> pd.DataFrame:
    """Each histogram as a path of bars, ten high at its peak."""
    found = []
    for sample, rows in samples(common_sample(run.tables["forecasts"]), run.plan.scoring):
        rows = rows.dropna(subset="pit")
        bins = (rows["pit"] * 10).clip(upper=9).astype(int).rename("bin")
        counts = rows.groupby([*CELL[1:], bins]).size().unstack(fill_value=0)
        counts = counts.reindex(columns=range(10), fill_value=0)
        heights = np.ceil(10 * counts.div(counts.max(axis=1), axis=0)).astype(int).to_numpy()
        bars = ["".join(f"M{x} 10v-{h}" for x, h in enumerate(row)) for row in heights]
        found.append(counts.index.to_frame(index=False).assign(sample=sample, pits=bars))
    return pd.concat(found)


def outlooks(run: ScoredRun) -> dict[str, dict[Any, Rows]]:
    """The latest forecasts by variable and horizon, and their years by variable."""
    events = run.tables.get("events")
    return {
        "current": _split(run.tables["current"], ["variable", "horizon"]),
        "paths": _split(run.tables["current"], ["variable", "model"]),
        "annual": _split(run.tables.get("annual"), ["variable"]),
        "events": _split(events, ["variable", "horizon", "model"]),
    }


def spreads(run: ScoredRun) -> dict[str, float]:
    """The usual width of each variable's bands, which says how many digits to show."""
    current = run.tables["current"]
    return dict((current["q95"] - current["q05"]).groupby(current["variable"]).median())


def inclusion(run: ScoredRun) -> dict[Any, Rows]:
    """Each tree VAR's most used predictors at the latest origin, by equation."""
    rows = run.rows("pip", origin=run.plan.origins[-1])
    if rows.empty:
        return {}
    top = rows.sort_values("split_share", ascending=False).groupby(["model", "equation"])
    return _split(top.head(MOST_PREDICTORS).sort_values("model", kind="stable"), ["equation"])


def by_setting(run: ScoredRun) -> dict[Any, Rows]:
    """For grids: how each value of each setting does, over the models that have it."""
    table = run.tables["comparisons"]
    table = table[(table["horizon"] == OVERALL) & (table["loss"] == "crps")]

    def rows() -> Iterator[dict[str, Any]]:
        for label, model in run.plan.models.items():
            for name, value in model.grid.items():
                yield {"model": label, "setting": f"{model.settings['type']}: {name} = {value}"}

    if table.empty or (settings := pd.DataFrame(rows())).empty:
        return {}
    groups = (
        table[[*CELL, "mean"]]
        .merge(settings)
        .groupby(["sample", "variable", "setting"], sort=False)
    )
    found = groups["mean"].agg(["size", "min", "median", "max"]).reset_index()
    order = found["setting"].str.partition(" = ")[0].argsort(kind="stable")
    return _split(found.iloc[order], ["sample", "variable"])


def energy(run: ScoredRun) -> dict[Any, Rows]:
    table = run.tables.get("energy")
    return _split(None if table is None else table.sort_values("energy"), ["variable", "horizon"])


def convergence(run: ScoredRun) -> Rows:
    table = run.tables["convergence"]
    groups = table.assign(flagged=table["problems"] != "").groupby("model", sort=False)
    found = groups.agg(
        fits=("flagged", "size"),
        flagged=("flagged", "sum"),
        rhat=("rhat", "median"),
        worst_rhat=("rhat", "max"),
        error=("mean_error", "median"),
        worst_error=("mean_error", "max"),
    )
    rows: Rows = found.reset_index().to_dict("records")
    return rows
