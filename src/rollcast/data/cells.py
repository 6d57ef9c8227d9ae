"""A file as grids of text, before any meaning is given to its cells."""

import csv
import io
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rollcast.errors import InputError

MAX_MEGABYTES, MAX_CELLS = 50, 10_000_000
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}


class Grid(NamedTuple):
    rows: list[list[str]]  # all of one length
    sheet: str = ""
    delimiter: str = ""  # none where numbers were stored as numbers


def read_grids(path: Path) -> list[Grid]:
    """One grid for each sheet."""
    if not path.is_file():
        raise InputError("there is no such file.")
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB. Keep the series you need.")
    try:
        if path.suffix.lower() in WORKBOOKS:
            return _read_workbook(path)
        return [_read_parquet(path) if path.suffix.lower() == ".parquet" else _read_text(path)]
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"it cannot be read as a table ({error}). Save it as CSV.") from error


def _read_text(path: Path) -> Grid:
    from charset_normalizer import from_path
    from clevercsv import Detector

    text = str(from_path(path).best() or "")
    lines = text.splitlines()
    # The middle of a file is its table; titles and notes at the ends would mislead.
    sample = "\n".join(lines[len(lines) // 2 :][: max(3, min(len(lines) // 4, 12))])
    sample = re.sub(r"[^\S\t\n]", "", sample[:50_000])  # 1 234,5 is then seen as one number
    dialect = Detector().detect(sample, delimiters=list(",;\t|"))
    delimiter = (dialect and dialect.delimiter) or ","
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    return Grid(_rectangle(list(rows)), delimiter=delimiter)


def _read_workbook(path: Path) -> list[Grid]:
    from python_calamine import CalamineWorkbook

    book = CalamineWorkbook.from_path(path)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return [Grid(_rectangle(s.to_python(skip_empty_area=False)), s.name) for s in sheets]


def _read_parquet(path: Path) -> Grid:
    frame = pd.read_parquet(path)
    frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex))
    return Grid(_rectangle([list(frame.columns), *frame.to_numpy(dtype=object).tolist()]))


def _rectangle(rows: list[list[Any]]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise ValueError(f"more than {MAX_CELLS:,} cells")
    return [[str(cell).strip() for cell in row] + [""] * (width - len(row)) for row in rows]
