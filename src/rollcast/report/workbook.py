"""Tables as a workbook. Numbers are numbers, and text stays text."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import Alignment, Border, Font, PatternFill, Side
from openpyxl.utils import get_column_letter

from rollcast.report.tables import Cell, Row, Table
from rollcast.report.words import Text, plain, render
from rollcast.store.atomic import atomically

NAVY, SOFT, WASH = "12365A", "566070", "F2F5F9"
HEADING_ROW = 4
WIDEST = 70  # column, in characters


def write_workbook(path: Path, sheets: Mapping[str, Table]) -> None:
    workbook = Workbook()
    workbook.remove(workbook.active)
    for name, table in sheets.items():
        _fill(workbook.create_sheet(name), table)
    with atomically(path) as scratch:
        workbook.save(scratch)


def _fill(sheet: Any, table: Table) -> None:
    _put_text(sheet.cell(1, 1), table.title, Font(bold=True, size=14, color=NAVY))
    _put_text(sheet.cell(2, 1), table.subtitle, Font(color=SOFT))
    has_details = any(row.detail for row in table.rows)
    headings = [table.corner, *(["Unit"] if has_details else [])]
    first = len(headings) + 1  # the first column of cells
    headings += [f"{column.heading} {column.detail}".strip() for column in table.columns]
    for column, heading in enumerate(headings, start=1):
        cell = sheet.cell(HEADING_ROW, column)
        _put_text(cell, heading, Font(bold=True, color=NAVY))
        cell.border = Border(bottom=Side("medium", NAVY))
    for number, row in enumerate(table.rows, start=HEADING_ROW + 1):
        _put_labels(sheet, number, row)
        for column, (cell, kind) in enumerate(zip(row.cells, table.columns, strict=True), first):
            _put_cell(sheet.cell(number, column), cell, row)
            if kind.style == "past":
                sheet.cell(number, column).fill = PatternFill("solid", WASH)
    for number, cells in enumerate(sheet.iter_cols(min_row=HEADING_ROW), start=1):
        longest = max(len(cell.value) if isinstance(cell.value, str) else 9 for cell in cells)
        sheet.column_dimensions[get_column_letter(number)].width = min(longest + 3, WIDEST)
        if any(isinstance(cell.value, int | float) for cell in cells):
            cells[0].alignment = Alignment(horizontal="right")
    for number, note in enumerate(table.notes, start=HEADING_ROW + len(table.rows) + 2):
        _put_text(sheet.cell(number, 1), note, Font(color=SOFT))
    sheet.freeze_panes = sheet.cell(HEADING_ROW + 1, 2)
    sheet.sheet_view.showGridLines = False


def _put_labels(sheet: Any, number: int, row: Row) -> None:
    label = plain(row.label) + (" (flagged)" if row.is_flagged else "")
    _put_text(sheet.cell(number, 1), label, _font(row, Cell()))
    sheet.cell(number, 1).alignment = Alignment(indent=int(row.style == "minor"))
    if row.detail:
        _put_text(sheet.cell(number, 2), render(row.detail, str), Font(color=SOFT))


def _put_cell(place: Any, cell: Cell, row: Row) -> None:
    if isinstance(cell.value, str):
        _put_text(place, cell.value, _font(row, cell))
    elif math.isfinite(cell.value):
        place.value, place.font = float(cell.value), _font(row, cell)
        place.number_format = cell.spreadsheet_format


def _font(row: Row, cell: Cell) -> Font:
    return Font(
        bold=row.style == "main",
        italic=cell.style == "noise",
        underline="single" if cell.style == "known" else None,
        color=SOFT if row.style == "minor" else None,
    )


def _put_text(place: Any, text: Text, font: Font) -> None:
    """openpyxl would take text that starts with = as a formula, and #N/A as an error."""
    if written := ILLEGAL_CHARACTERS_RE.sub(" ", plain(text)):
        place.value, place.font = written, font
        place.data_type, place.quotePrefix = "s", True  # so it stays text when it is edited, too
