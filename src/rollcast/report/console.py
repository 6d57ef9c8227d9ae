"""What a finished run prints."""

from pathlib import Path

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from rollcast.formatting import readable
from rollcast.planning.plan import WHOLE, Plan
from rollcast.report.flags import flag_lines
from rollcast.report.verdict import verdict

MOST_VARIABLES, MOST_MODELS = 6, 15


def print_summary(console: Console, study: Path, plan: Plan) -> None:
    scores, comparisons, convergence = (
        pd.read_parquet(study / plan.run_path / f"{name}.parquet")
        for name in ("scores", "comparisons", "convergence")
    )
    comparisons = comparisons[comparisons["sample"] == WHOLE]
    for variable, transform in list(plan.variables.items())[:MOST_VARIABLES]:
        rows, compared = (table[table["variable"] == variable] for table in (scores, comparisons))
        console.print(
            f"\n{plan.name}: {variable} ({transform}), {plan.data_kind} data", style="bold"
        )
        if len(rows):
            console.print(_score_table(rows, compared, plan.scoring.baselines[0]))
        console.print(" ".join(verdict(plan, compared, rows)))
    if len(plan.variables) > MOST_VARIABLES:
        console.print(f"\nThe report has {len(plan.variables) - MOST_VARIABLES} more variables.")
    console.print()
    for line in flag_lines(convergence):
        console.print(line, style="yellow")
    console.print(f"Report, tables and figures: {study / 'latest' / 'report.html'}", soft_wrap=True)


def _score_table(scores: pd.DataFrame, comparisons: pd.DataFrame, baseline: str) -> Table:
    first = scores[scores["horizon"] == scores["horizon"].min()].set_index("model")
    overall = comparisons.query("horizon == 0 and loss == 'crps'").set_index("model")
    rows = first[["n", "rmse", "mae", "crps"]].join(overall[["mean", "ratio"]], how="outer")
    table = Table("model", box=box.SIMPLE_HEAD, show_edge=False)
    step = f"h={scores['horizon'].min()}"
    for heading in ("n", "RMSE", "MAE", "CRPS"):
        table.add_column(f"{heading}\n{step}", justify="right")
    for heading in ("CRPS\noverall", f"ratio to\n{baseline}"):
        table.add_column(Text(heading), justify="right")
    for model, size, *figures in rows.sort_values("mean").head(MOST_MODELS).itertuples():
        cells = [readable(x) if pd.notna(x) else "" for x in figures]
        table.add_row(model, f"{size:.0f}" if pd.notna(size) else "", *cells)
    return table
