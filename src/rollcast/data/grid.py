"""A sheet's cells, before any meaning is given to them."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.arrays import Floats, Integers
from rollcast.data import numbers
from rollcast.errors import InputError

MAX_CELLS = 10_000_000
BATCH = 30_000  # cells that are worked on at a time, to keep memory low
# 990 beside 1.010: with a decimal point, the first would have three decimals or the second two.
_SIGNS = {"comma": ",", "point": r"\.", "hundreds": r"^-?\d{3}$", "final zero": r"\.\d\d0$"}
Positions = Sequence[int] | Integers


class Labels(NamedTuple):
    """A line of text, with each distinct text kept once so that it is worked on once."""

    codes: Integers
    texts: list[str]

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        return cls(np.array([codes[text] for text in texts], dtype=np.int32), list(codes))

    def at(self, position: int) -> str:
        return self.texts[self.codes[position]]

    def where(self, test: Callable[[str], object]) -> np.ndarray:
        return np.array([bool(test(text)) for text in self.texts], dtype=bool)[self.codes]

    def map(self, change: Callable[[str], str]) -> Labels:
        changed = Labels.of([change(text) for text in self.texts])
        return Labels(changed.codes[self.codes], changed.texts)

    def paired(self, other: Labels, join: Callable[[str, str], str]) -> Labels:
        codes, pairs = renumbered(self.codes.astype(np.int64) * len(other.texts) + other.codes)
        ours, theirs = np.divmod(pairs, len(other.texts))
        joined = Labels.of(
            [join(self.texts[i], other.texts[j]) for i, j in zip(ours, theirs, strict=True)]
        )
        return Labels(joined.codes[codes], joined.texts)

    def filled(self) -> Labels:
        """An empty cell repeats the one before, as where cells were merged."""
        last = np.maximum.accumulate(np.where(self.where(bool), np.arange(len(self.codes)), 0))
        return Labels(self.codes[last], self.texts)


@dataclass(frozen=True)
class Grid:
    """It can be turned, so that a table with periods across reads as one with periods down."""

    cells: pa.Array  # the file's rows end to end, then an empty cell that pads the short ones
    starts: Integers  # of each of the file's rows in `cells`, and of that last cell
    kinds: np.ndarray  # rows by columns: numbers.EMPTY and so on
    sheet: str = ""
    delimiter: str = ""  # none in a format that stores numbers as numbers
    is_turned: bool = False

    def turned(self) -> Grid:
        return replace(self, kinds=self.kinds.T, is_turned=not self.is_turned)

    def take(self, rows: Positions, columns: Positions) -> pa.Array:
        """The cells where these rows and columns cross, row by row."""
        down, across = np.ix_(np.asarray(rows, int), np.asarray(columns, int))
        down, across = (across, down) if self.is_turned else (down, across)
        at = self.starts[down] + across
        return self.cells.take(np.where(at < self.starts[down + 1], at, self.starts[-1]).ravel())

    def row(self, row: int, columns: Positions | None = None) -> list[str]:
        columns = range(self.kinds.shape[1]) if columns is None else columns
        return self.take([row], columns).to_pylist()

    def column(self, column: int, rows: Positions | None = None) -> Labels:
        rows = np.arange(len(self.kinds), dtype=np.int32) if rows is None else rows
        codes, known = np.empty(len(rows), np.int32), dict[str, int]()
        for batch in batches(len(rows), 1):
            encoded = self.take(rows[batch], [column]).dictionary_encode()
            ours = [known.setdefault(text, len(known)) for text in encoded.dictionary.to_pylist()]
            codes[batch] = np.take(ours, encoded.indices.to_numpy())
        return Labels(codes, list(known))

    def row_name(self, row: int) -> str:
        """As a spreadsheet shows it, whichever way the grid is turned."""
        return f"column {_letters(row)}" if self.is_turned else f"row {row + 1}"

    def column_name(self, column: int) -> str:
        return self.turned().row_name(column)

    def decimal_mark(self, rows: Integers, columns: Positions) -> str:
        """The one under which most of these cells are numbers."""
        kinds = self.kinds[rows][:, columns]
        points, commas = (kinds == numbers.POINT).sum(), (kinds == numbers.COMMA).sum()
        if points or commas:
            return "." if points >= commas else ","
        # Every number reads both ways, like 1.234. A point is then a decimal point, unless the
        # file looks European: it has semicolons, or one column has both 990 and 1.010.
        has_hundreds, has_final_zero = np.zeros((2, len(columns)), bool)
        for part in batches(len(rows), len(columns)):
            cells, is_either = self.take(rows[part], columns), kinds[part] == numbers.EITHER
            has = {
                name: is_either & numbers.matches(cells, pattern).reshape(is_either.shape)
                for name, pattern in _SIGNS.items()
            }
            has_hundreds |= has["hundreds"].any(axis=0)
            has_final_zero |= has["final zero"].any(axis=0)
            looks_european = (self.delimiter == ";") | (has_hundreds & has_final_zero)
            doubtful = has["comma"] | (has["point"] & looks_european)
            if doubtful.any():
                raise InputError(
                    f"{cells[doubtful.argmax()]} could hold a decimal or a thousands mark. "
                    'Set data.decimal to "." or ",".'
                )
        return "."

    def numbers(self, rows: Integers, columns: Positions, decimal: str) -> Floats:
        """NaN for a missing value, and infinity for a cell that is no finite number."""
        kinds = self.kinds[rows][:, columns]
        values = numbers.parse_numbers(self.take(rows, columns), kinds.ravel(), decimal)
        return values.reshape(kinds.shape)


def renumbered(codes: Integers) -> tuple[Integers, Integers]:
    """From 0 in order of appearance, with the old code of each new one."""
    return pd.factorize(codes, size_hint=1)  # or its hash table is sized for every row


def count_distinct(first: Integers, second: Integers | None = None) -> int:
    """How many codes, or pairs of codes, there are. Sorting takes less memory than hashing."""
    codes = first.astype(np.int64)
    if second is not None:
        codes *= second.max() + 1
        codes += second
    codes.sort()
    return 1 + int(np.count_nonzero(codes[1:] != codes[:-1]))


def batches(rows: int, columns: int) -> Iterator[slice]:
    size = max(BATCH // max(columns, 1), 1)
    return (slice(start, start + size) for start in range(0, rows, size))


def grid_of(
    rows: Iterable[Sequence[Any]], missing: list[str], sheet: str = "", delimiter: str = ""
) -> Grid:
    """From rows of text, or with no delimiter, from rows of numbers, dates and text."""
    # Arrow's own two buffers, grown in place: joining its batches would double a large file.
    letters, offsets = bytearray(), array("i", [0])
    lengths, kinds, width = array("i"), [], 0
    for given, row_lengths in _end_to_end(rows):
        lengths.extend(row_lengths)
        width = max([width, *row_lengths])
        if max(width, 1) * len(lengths) > MAX_CELLS:
            raise InputError(f"it has more than {MAX_CELLS:,} cells. Keep the series you need.")
        cells = pa.array(given if delimiter else map(_as_text, given), pa.string())
        cells = numbers.with_plain_digits(pc.utf8_trim_whitespace(cells))
        kinds.append(_kinds(cells, None if delimiter else given, missing))
        ends = np.cumsum(pc.binary_length(cells).to_numpy(), dtype=np.int32) + len(letters)
        offsets.frombytes(ends.tobytes())
        letters += cells.buffers()[2][: offsets[-1] - len(letters)]
    offsets.append(len(letters))
    cells = pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets, letters)))
    table = np.full((len(lengths), width), numbers.EMPTY, np.int8)
    table[np.arange(width) < np.array(lengths)[:, None]] = np.concatenate(kinds)
    return Grid(cells, np.cumsum(np.append(0, lengths), dtype=np.int32), table, sheet, delimiter)


def _kinds(cells: pa.Array, stored: list[Any] | None, missing: list[str]) -> np.ndarray:
    distinct = cells.dictionary_encode()  # most of a long table's cells are repeats
    kinds = numbers.kinds_of(distinct.dictionary)[distinct.indices.to_numpy()]
    if stored:
        is_number = np.array([isinstance(cell, int | float) for cell in stored])
        kinds[is_number & (kinds >= numbers.POINT)] = numbers.STORED
    if missing:
        is_listed = pc.is_in(cells, pa.array([*missing, *map(_as_text, missing)]))
        kinds[is_listed.to_numpy(zero_copy_only=False)] = numbers.MISSING
    return kinds


def _end_to_end(rows: Iterable[Sequence[Any]]) -> Iterator[tuple[list[Any], list[int]]]:
    """Batches of cells, with their rows' lengths. Rows that are kept busy the garbage collector."""
    cells, lengths = list[Any](), list[int]()
    for row in rows:
        cells += row
        lengths.append(len(row))
        if len(cells) + len(lengths) >= BATCH:
            yield cells, lengths
            cells, lengths = [], []
    yield cells, lengths


def _as_text(cell: object) -> str:
    return str(cell).removesuffix(".0")  # a workbook keeps the year 1984 as 1984.0


def _letters(column: int) -> str:
    before, last = divmod(column, 26)
    return (_letters(before - 1) if before else "") + chr(ord("A") + last)
