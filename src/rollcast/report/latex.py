"""The main tables as LaTeX, for a paper. They need the booktabs package."""

import math
from collections.abc import Iterator

from rollcast.evaluation.accuracy import SCORES
from rollcast.planning.units import PERIOD_NAMES
from rollcast.report.charts.axes import colours
from rollcast.report.summary import Summary, Variable
from rollcast.report.tables import Column, Row, Table, number, whole, without_empty_columns
from rollcast.report.tables.accuracy import score_digits
from rollcast.report.words import ABSENT, MINUS, Text, plain

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
_ESCAPES |= {MINUS: "$-$", ABSENT: "--"}
FORECASTS = {"mean": "mean", "median": "median", "q05": "5% quantile", "q95": "95% quantile"}


def latex_tables(summary: Summary, variable: Variable) -> str:
    tables = [*_scores(summary, variable), *_forecasts(summary, variable)]
    return "\n".join(_latex(without_empty_columns(table)) for table in tables if table.rows)


def _scores(summary: Summary, variable: Variable) -> Iterator[Table]:
    board, models = variable.boards[summary.view], list(colours(summary, variable))
    scores, digits = {(row.horizon, row.model): row for row in board.scores}, score_digits(board)
    sizes = {row.horizon: row.n for row in board.scores}
    corner = f"{PERIOD_NAMES[summary.plan.frequency].capitalize()}s ahead"
    subtitle = f"{variable.unit}; {summary.plan.data_kind} data"
    subtitle += f", at the end of month {board.view.as_of}" if board.view.as_of else ""
    for score in SCORES:
        rows = []
        for horizon, size in sorted(sizes.items()):
            values = (getattr(scores.get((horizon, model)), score, math.nan) for model in models)
            rows.append(Row(str(horizon), [whole(size), *(number(x, digits) for x in values)]))
        columns = list(map(Column, ["Origins", *models]))
        yield Table(f"{variable.label}: {score.upper()}", subtitle, corner, columns, rows)


def _forecasts(summary: Summary, variable: Variable) -> Iterator[Table]:
    outlooks = [variable.outlooks[m] for m in colours(summary, variable) if m in variable.outlooks]
    columns = [Column(one.model + (" (flagged)" if one.flag else "")) for one in outlooks]
    for field, what in FORECASTS.items() if outlooks else []:
        rows = []
        for period in summary.periods:
            values = (getattr(outlook.at(period), field, math.nan) for outlook in outlooks)
            rows.append(Row(period, [number(value, variable.digits) for value in values]))
        title = f"{variable.label}: {what} of the forecast from {summary.plan.origins[-1]}"
        yield Table(title, variable.unit, "Period", columns, rows)


def _latex(table: Table) -> str:
    def row(*texts: Text) -> str:
        return " & ".join(map(_escaped, texts)) + r" \\"

    lines = [
        r"\begin{table}",
        rf"\caption{{{_escaped(table.title)} ({_escaped(table.subtitle)})}}",
        rf"\begin{{tabular}}{{l{'r' * len(table.columns)}}}",
        r"\toprule",
        row(table.corner, *(column.heading for column in table.columns)),
        r"\midrule",
        *(row(each.label, *(cell.text for cell in each.cells)) for each in table.rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join([*lines, ""])


def _escaped(text: Text) -> str:
    return plain(text).translate(str.maketrans(_ESCAPES))
