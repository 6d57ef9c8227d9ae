"""Tables as plain data, which the page, the console, LaTeX and the workbook each write their way.

A cell has both its number and its text, so that no format has to read another's.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rollcast.report.charts import Panel
from rollcast.report.words import Digits, Text, p_value, per_cent, plain, render

LABEL_LETTERS = 16  # that a row's label keeps on a line
LONGEST_WORD = 8


class Cell(NamedTuple):
    value: float | str = math.nan
    text: Text = ""
    spreadsheet_format: str = "General"
    small: str = ""  # after the text, such as its Monte Carlo error
    style: Literal["", "words", "known", "noise"] = ""
    bars: Sequence[int] = ()  # a tiny histogram, in place of text
    picture: Panel | None = None  # or a tiny chart


class Column(NamedTuple):
    heading: str
    detail: str = ""
    style: Literal["", "words", "past", "apart"] = ""  # apart starts a group

    @property
    def is_one_word(self) -> bool:
        """Such as 2025-09, which should not break at its hyphen."""
        return " " not in self.heading and len(self.heading) <= LONGEST_WORD


class Row(NamedTuple):
    label: Text
    cells: Sequence[Cell]
    detail: Text = ""  # under the label
    style: Literal["", "main", "minor", "ruled-out"] = ""
    marks: str = ""  # the letters of its footnotes
    is_flagged: bool = False


@dataclass(frozen=True)
class Table:
    title: Text
    subtitle: Text  # says the unit
    corner: str
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[Text] = field(default_factory=list)

    @property
    def longest_label(self) -> int:
        return max((len(render(row.label, str)) for row in self.rows), default=0)

    @property
    def letters_across(self) -> int:
        """About the least room that a row needs, since numbers cannot wrap."""
        letters = LABEL_LETTERS
        for place, column in enumerate(self.columns):
            cells = (row.cells[place] for row in self.rows)
            texts = [f"{c.text}{c.small}" for c in cells if not isinstance(c.value, str)]
            heading = column.heading if column.is_one_word else ""
            letters += 1 + (max(map(len, [heading, *texts])) if texts else LABEL_LETTERS)
        return letters


def number(value: float, digits: Digits, signed: bool = False) -> Cell:
    return Cell(value, digits.text(value, signed), digits.spreadsheet_format)


def ratio(value: float) -> Cell:
    return number(value, Digits(decimals=3))


def share(value: float) -> Cell:
    return Cell(value, per_cent(value), "0%")


def significance(p: float) -> Cell:
    return Cell(p, p_value(p), "0.00")


def whole(value: float) -> Cell:
    return number(value, Digits(decimals=0))


def words(text: Text) -> Cell:
    return Cell(plain(text), text, style="words")


def without_empty_columns(table: Table) -> Table:
    """So that a score which no model has takes no room."""
    kept = [
        place
        for place in range(len(table.columns))
        if any(_holds_something(row.cells[place]) for row in table.rows)
    ]
    columns = [table.columns[place] for place in kept]
    rows = [row._replace(cells=[row.cells[place] for place in kept]) for row in table.rows]
    return Table(table.title, table.subtitle, table.corner, columns, rows, table.notes)


def _holds_something(cell: Cell) -> bool:
    if isinstance(cell.value, str):
        return bool(cell.value)
    return bool(cell.bars) or not math.isnan(cell.value)
