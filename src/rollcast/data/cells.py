"""From a file's bytes to grids of cells."""

import csv
import gzip
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipFile

import pandas as pd
lazy from clevercsv import Detector
lazy from python_calamine import CalamineWorkbook

from rollcast.data.encodings import open_text
from rollcast.data.grid import Grid, grid_of
from rollcast.data.options import Reading
from rollcast.errors import InputError

MAX_MEGABYTES = 50
OPENING = 300_000  # characters at the start of a file, in which its delimiter is looked for
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
WORKBOOK_STARTS = (b"PK", b"\xd0\xcf")
FRAMES = {".parquet": pd.read_parquet, ".dta": pd.read_stata}
TABLES = {".csv", ".tsv", ".txt", ".gz", *WORKBOOKS, *FRAMES}


def read_grids(path: Path, reading: Reading | None = None) -> list[Grid]:
    return parse_grids(read_content(path), path.suffix, reading or Reading())


def read_content(path: Path) -> bytes:
    if not path.is_file():
        raise InputError("there is no such file.")
    with path.open("rb") as file:
        return within_limit(file)


def within_limit(file: IO[bytes] | gzip.GzipFile, spent: int = 0) -> bytes:
    content = file.read(MAX_MEGABYTES * 2**20 + 1 - spent)
    if spent + len(content) > MAX_MEGABYTES * 2**20:
        raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB. Keep the series you need.")
    return content


def is_table(name: str) -> bool:
    """By its name, and not a hidden file or an editor's lock."""
    path = PurePosixPath(name)
    return path.suffix.lower() in TABLES and not any(part[0] in ".~" for part in path.parts)


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(f"it cannot be read as a table ({error}). Save it as CSV.") from error


def parse_grids(content: bytes, suffix: str, reading: Reading) -> list[Grid]:
    """One for each sheet of a workbook, or each table in a zip archive."""
    with refusing_damage():
        if suffix.lower() != ".zip":
            return _parse_file(content, suffix.lower(), reading, sheet="")
        grids, spent = [], 0
        with ZipFile(io.BytesIO(content)) as archive:
            for name in filter(is_table, archive.namelist()):
                unpacked = within_limit(archive.open(name), spent)
                spent += len(unpacked)
                grids += _parse_file(unpacked, PurePosixPath(name).suffix.lower(), reading, name)
        return grids


def _parse_file(content: bytes, suffix: str, reading: Reading, sheet: str) -> list[Grid]:
    if suffix in WORKBOOKS and content.startswith(WORKBOOK_STARTS):  # the IMF names text .xls
        return _parse_workbook(content, reading)
    if suffix in FRAMES:
        frame = FRAMES[suffix](io.BytesIO(content))
        frame = frame.reset_index(drop=isinstance(frame.index, pd.RangeIndex))
        return [
            grid_of(chain([list(frame)], frame.itertuples(index=False)), reading.missing, sheet)
        ]
    if suffix == ".gz":
        content = within_limit(gzip.GzipFile(fileobj=io.BytesIO(content)))
    grid = _parse_text(content, reading, sheet)
    if grid.kinds.shape[1] == 1:  # a spreadsheet took each line for one cell, and quoted it
        lines = "\n".join(grid.take(range(len(grid.kinds)), [0]).to_pylist())
        grid = _parse_text(lines.encode(), reading.model_copy(update={"encoding": "utf_8"}), sheet)
    return [grid]


def _parse_workbook(content: bytes, reading: Reading) -> list[Grid]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return [grid_of(s.to_python(skip_empty_area=False), reading.missing, s.name) for s in sheets]


def _parse_text(content: bytes, reading: Reading, sheet: str) -> Grid:
    with open_text(content, reading.encoding) as text:
        opening = [text.readline().removeprefix("\ufeff"), *text.readlines(OPENING)]
        delimiter = reading.delimiter or _delimiter(opening)
        rows = csv.reader(chain(opening, text), delimiter=delimiter, skipinitialspace=True)
        return grid_of(rows, reading.missing, sheet, delimiter)


def _delimiter(lines: list[str]) -> str:
    """From a few lines in the middle, since titles and notes at the ends would mislead."""
    lines = [line.rstrip("\r\n") for line in lines if re.search(r"\d", line)]
    middle, count = len(lines) // 2, max(3, min(len(lines) // 4, 12))
    sample = "\n".join(lines[middle : middle + count])
    if all("\t" in line for line in sample.splitlines()):
        sample = re.sub(r"(?<=\d),(?=\d)", "", sample)  # a decimal comma
    if ";" in sample or "\t" in sample:
        sample = sample.replace(", ", " ")  # as in May 1, 1984
    sample = re.sub(r"[^\S\t\n]", "", sample)  # 1 234,5 is then seen as one number
    if "\n" in sample[4000:]:  # the detector is slow on a wide table
        sample = sample[: sample.find("\n", 4000)]
    dialect = Detector().detect(sample, delimiters=list(",;\t|"))
    return (dialect and dialect.delimiter) or ("," if "," in sample else " ")
