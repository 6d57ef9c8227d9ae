"""Tables of how the models were fitted."""

import math

import pandas as pd

from rollcast.report.summary import Summary, Variable
from rollcast.report.tables import (
    Column,
    Row,
    Table,
    number,
    share,
    whole,
    without_empty_columns,
)
from rollcast.report.tables.forecasts import MOST_MODELS
from rollcast.report.words import Digits, Name, say


def predictors(summary: Summary, variable: Variable, most: int = 5) -> Table | None:
    """Each tree VAR's most used, at the latest origin."""
    plan, table = summary.plan, summary.run.table("pip")
    if table.empty:
        return None
    table = table[(table["equation"] == variable.name) & (table["origin"] == plan.origins[-1])]
    table = table[table["as_of"] == table["as_of"].max()].sort_values(
        "split_share", ascending=False
    )
    top = table.groupby("model").head(most).sort_values("model", kind="stable").head(MOST_MODELS)
    rows = []
    for row in top.to_dict("records"):
        error = row.get("pip_error", math.nan)
        used = share(row["pip"])._replace(small=f"±{100 * error:.0f}" if error >= 0.005 else "")
        cells = [share(row["split_share"]), used, share(row["prior_pip"]), share(row["pip_spread"])]
        series = plan.labels.get(row["predictor"], row["predictor"])
        rows.append(Row(say("{}: {}, lag {}", Name(row["model"]), series, str(row["lag"])), cells))
    columns = [Column("Share of splits"), Column("Chance of use", "PIP")]
    columns += [Column("By the prior alone"), Column("Range over chains")]
    note = "With many trees the prior alone uses nearly everything, so go by the share of splits."
    title = f"{variable.label}: the predictors that the trees use most at {plan.origins[-1]}"
    return Table(title, "", "Predictor", columns, rows, [note]) if rows else None


def convergence(summary: Summary) -> Table | None:
    fits = summary.run.tables["convergence"]
    groups = fits.assign(flagged=fits["problems"] != "").groupby("model", sort=False)
    counts = groups["flagged"].agg(["size", "sum"])
    worst = groups[["mean_error", "rhat"]].agg(["median", "max"])
    found = pd.concat([counts, worst], axis=1)
    found = found[(found["sum"] > 0) | found.iloc[:, 2].notna()].head(MOST_MODELS)
    rows = [
        Row(Name(model), [whole(size), whole(flagged), *(number(x, Digits()) for x in figures)])
        for model, size, flagged, *figures in found.itertuples()
    ]
    columns = [Column("Fits"), Column("Flagged")]
    columns += [Column("Simulation error", "median", "apart"), Column("Simulation error", "worst")]
    columns += [Column("R-hat", "median", "apart"), Column("R-hat", "worst")]
    subtitle = "Errors are of the mean forecast, in the forecast's standard deviations"
    table = Table("How well each model's fits settled", subtitle, "Model", columns, rows)
    return without_empty_columns(table) if rows else None
