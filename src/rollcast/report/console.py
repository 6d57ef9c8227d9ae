"""What a finished run prints."""

from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rollcast.study.plan import Plan

MOST_VARIABLES = 6


def print_summary(console: Console, results: Path, plan: Plan) -> None:
    folder = results / plan.run_path
    scores = pd.read_parquet(folder / "scores.parquet")
    for variable in plan.targets[:MOST_VARIABLES]:
        rows = scores[scores["variable"] == variable]
        if rows.empty:
            console.print(
                f"{plan.name}: no outcome of {variable} is known yet, so it has no scores."
            )
        else:
            console.print(_score_table(plan, variable, rows))
    if len(plan.targets) > MOST_VARIABLES:
        console.print(f"scores.csv has {len(plan.targets) - MOST_VARIABLES} more variables.")
    fits = pd.read_parquet(folder / "convergence.parquet", columns=["model", "problems"])
    problems = fits.assign(problem=fits["problems"].str.split("; ")).explode("problem")
    for (model, problem), rows in problems[problems["problem"] != ""].groupby(
        ["model", "problem"], sort=False
    ):
        console.print(
            f"{model}: {problem} in {len(rows)} of {sum(fits['model'] == model)} fits",
            style="yellow",
        )
    latest = results / plan.name / "latest"
    console.print(f"Tables and figures: {latest}", soft_wrap=True)


def _score_table(plan: Plan, variable: str, rows: pd.DataFrame) -> Table:
    first, last = rows["horizon"].min(), rows["horizon"].max()
    title = f"\n{plan.name}: {variable} ({plan.transforms[variable]}), {rows['n'].max()} origins"
    table = Table("model", title=Text(title, "bold"), title_justify="left", box=box.SIMPLE_HEAD)
    headings = [f"RMSE\nh={first}", f"MAE\nh={first}", f"CRPS\nh={first}", f"CRPS\nh={last}"]
    for heading in [*headings, "CRPS\nall h", f"ratio to\n{plan.baselines[0]}"]:
        table.add_column(heading, justify="right")
    overall = rows.groupby("model", sort=False)["crps"].mean()
    for model, part in rows.groupby("model", sort=False):
        near, far = part.iloc[0], part.iloc[-1]
        ratio = overall[model] / overall.get(plan.baselines[0], float("nan"))
        figures = [near["rmse"], near["mae"], near["crps"], far["crps"], overall[model], ratio]
        style = "bold" if model == overall.idxmin() else None
        table.add_row(
            str(model), *(f"{x:.3f}" if pd.notna(x) else "" for x in figures), style=style
        )
    return table
