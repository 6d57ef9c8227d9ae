"""A data file as a table of periods by series."""

from dataclasses import dataclass, field
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from rollcast.data.cells import Grid, read_grids
from rollcast.data.layout import Layout, find_layout
from rollcast.data.numbers import parse_number, settle_decimal
from rollcast.data.periods import settle_periods
from rollcast.errors import InputError, about, suggest
from rollcast.settings import Settings


class Reading(Settings):
    """Settings that a file needs only if it is ambiguous. The error then names the one to set."""

    sheet: str | None = None
    """The sheet to read, in a workbook with several tables."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""


@dataclass(frozen=True)
class Panel:
    name: str  # of the file, for messages
    values: pd.DataFrame  # consecutive periods by series, NaN where missing
    codes: dict[str, str] = field(default_factory=dict)  # FRED's transform codes
    # A cell that is no number is an error only for those who use its series.
    unreadable: dict[str, str] = field(default_factory=dict)

    def find(self, name: str) -> str:
        """A readable series' name as the file spells it."""
        alike = [known for known in self.values if known.casefold() == name.casefold()]
        if name not in alike and len(alike) != 1:
            raise InputError(f"{self.name} has no series {name}. {suggest(name, self.values)}")
        found = name if name in alike else alike[0]
        if found in self.unreadable:
            raise InputError(f"{self.name}: {self.unreadable[found]}")
        return found


def read_panel(path: Path, reading: Reading | None = None, called: str = "") -> Panel:
    """Messages name the file as it is `called`, or by its path."""
    reading = reading or Reading()
    with about(called or path):
        grid, layout = _choose_table(read_grids(path), reading.sheet)
        periods = settle_periods(layout.labels, reading.day_first)
        every_period = _refuse_gaps(periods, layout)
        texts = (cell.text for cells in layout.series.values() for cell in cells)
        decimal = reading.decimal or settle_decimal(texts, grid.delimiter)
        rows, values, unreadable = every_period.get_indexer(periods).tolist(), {}, {}
        for name, cells in layout.series.items():
            column, places = np.full(len(every_period), np.nan), dict[int, str]()
            for text, label in cells:
                row, place = rows[label], layout.places[label]
                if places.setdefault(row, place) != place:
                    raise InputError(
                        f"{places[row]} and {place} are both {periods[label]}. Keep one."
                    )
                if (number := parse_number(text, decimal)) is not None:
                    column[row] = number
                elif name not in unreadable:
                    unreadable[name] = (
                        f"{place}: {name} in {periods[label]} is {text!r}, not a number. "
                        "Correct it, or leave the cell empty."
                    )
            values[name] = column
    return Panel(called or str(path), pd.DataFrame(values, every_period), layout.codes, unreadable)


def sample_file() -> Path:
    """US quarterly data, 1959Q1-2009Q3, which statsmodels ships and which is public domain."""
    files = distribution("statsmodels")  # importing it would take a second
    return Path(str(files.locate_file("statsmodels/datasets/macrodata/macrodata.csv")))


def _choose_table(grids: list[Grid], sheet: str | None) -> tuple[Grid, Layout]:
    sheet = sheet if grids[0].sheet else None  # among several files, it is meant for the workbook
    if sheet is not None and all(grid.sheet != sheet for grid in grids):
        raise InputError(f"it has no sheet {sheet}. {suggest(sheet, (g.sheet for g in grids))}")
    layouts = [(grid, find_layout(grid.rows)) for grid in grids if sheet in (None, grid.sheet)]
    tables = [(grid, layout) for grid, layout in layouts if layout and layout.series]
    if not tables:
        raise InputError(
            "it has no periods with numbers beside them. "
            "Give it a column of periods like 1984Q4, 1984-12 or 1984-12-01, not day numbers."
        )
    if len(tables) > 1:
        sheets = ", ".join(grid.sheet for grid, _ in tables)
        raise InputError(f"several sheets hold series. Set data.sheet to one of {sheets}.")
    return tables[0]


def _refuse_gaps(periods: pd.PeriodIndex, layout: Layout) -> pd.PeriodIndex:
    every_period = pd.period_range(periods.min(), periods.max())
    if len(absent := every_period.difference(periods)):
        place = layout.places[periods.tolist().index(absent[0] - 1)]
        raise InputError(f"{absent[0]} is missing, next to {absent[0] - 1} in {place}. Add it.")
    return every_period
