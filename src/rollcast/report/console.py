"""What a finished run prints. The run stores it, so printing it again costs nothing."""

import io
from dataclasses import replace

from rich import box
from rich.console import Console
from rich.table import Table as Grid

from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.outlook import Outlook
from rollcast.report.tables import Column, Row, Table
from rollcast.report.tables.accuracy import standings
from rollcast.report.tables.forecasts import marked, mean_cell, quantile_cell
from rollcast.report.words import ABSENT, MINUS, Name, Sentence, Text, plain, render, say

WIDTH = 88
MOST_VARIABLES, MOST_MODELS, MOST_PERIODS = 6, 10, 6
SCORE_COLUMNS = {"CRPS", "RMSE", "to baseline"}  # by their details
_ASCII = str.maketrans({MINUS: "-", ABSENT: "-"})  # for any terminal, and for pasting


def console_text(summary: Summary) -> str:
    text = io.StringIO()
    console = Console(
        file=text, width=WIDTH, markup=False, highlight=False, emoji=False, color_system=None
    )
    for variable in summary.variables[:MOST_VARIABLES]:
        console.print(f"\n{summary.plan.name}: {variable.title}\n")
        if variable.lead:
            console.print(_grid(_forecast(variable, variable.lead)), "")
        verdict = variable.verdicts[summary.view]
        opening = f"{plain(verdict.headline)}. {verdict.sureness.value}."
        console.print(opening, *map(plain, verdict.reasons))
        if table := standings(summary, variable, variable.boards[summary.view]):
            console.print("", _grid(_main_scores(table, summary.plan.data_kind)))
    if (more := len(summary.variables) - MOST_VARIABLES) > 0:
        console.print(f"\nThe report has {more} more variables.")
    for sentence in [*_refusals(summary), *summary.flags]:
        console.print(f"\n{plain(sentence)}", soft_wrap=True)
    return "".join(f"{line.rstrip()}\n" for line in text.getvalue().splitlines()).translate(_ASCII)


def _refusals(summary: Summary) -> list[Sentence]:
    return [
        say("Scenario {} was refused for {}: {}", Name(c.scenario), Name(c.model), c.reason)
        for c in summary.checks
        if c.status == "refused"
    ]


def _forecast(variable: Variable, outlook: Outlook) -> Table:
    points, digits = outlook.points[:MOST_PERIODS], variable.digits
    rows = [
        Row("forecast", [mean_cell(point, digits) for point in points]),
        Row("90% band, from", [quantile_cell(point, "q05", digits) for point in points]),
        Row("to", [quantile_cell(point, "q95", digits) for point in points]),
    ]
    for name, under in outlook.scenarios.items():
        cells = [mean_cell(point, digits) for point in under[:MOST_PERIODS]]
        rows.append(Row(f"scenario {name}", cells))
    columns = [Column(point.target, "published" if point.known else "") for point in points]
    return Table("", "", plain(say("By {}", marked(outlook))), columns, rows)


def _main_scores(table: Table, data_kind: str) -> Table:
    kept = [at for at, column in enumerate(table.columns) if column.detail in SCORE_COLUMNS]
    rows = [row._replace(cells=[row.cells[at] for at in kept]) for row in table.rows[:MOST_MODELS]]
    columns = [table.columns[at] for at in kept]
    return replace(table, corner=f"All horizons,\n{data_kind} data", columns=columns, rows=rows)


def _grid(table: Table) -> Grid:
    def bare(text: Text) -> str:
        return render(text, str)

    grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
    grid.add_column(table.corner, overflow="fold")
    for column in table.columns:
        heading = "\n".join(filter(None, [column.heading, column.detail]))
        grid.add_column(heading, justify="right", overflow="fold")
    for row in table.rows:
        grid.add_row(bare(row.label), *(bare(cell.text) for cell in row.cells))
    return grid
