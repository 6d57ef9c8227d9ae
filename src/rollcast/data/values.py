"""Read the numbers that a layout points to, and refuse a table that would lose some."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.arrays import Integers
from rollcast.data.grid import MAX_CELLS, batches, count_distinct
from rollcast.data.layout import Layout
from rollcast.data.numbers import POINT, TEXT
from rollcast.data.options import Reading
from rollcast.data.periods import FILE_FREQUENCIES, MONTHS_IN, period_name, refuse_fiscal_order
from rollcast.data.spellings import spell
from rollcast.errors import InputError


def read_values(layout: Layout, reading: Reading) -> Iterator[tuple[pd.DataFrame, dict[str, str]]]:
    """For each frequency in the table: periods by series, and the series with a bad cell."""
    calendar, grid = layout.calendar, layout.calendar.grid
    if calendar.dating.doubt:
        raise InputError(calendar.dating.doubt)
    if not reading.period_format:
        _refuse_undated(layout)
    _refuse_overlong(layout)
    decimal = reading.decimal or grid.decimal_mark(calendar.rows, layout.columns)
    has_value = grid.kinds[calendar.rows][:, layout.columns].max(axis=1) >= TEXT
    frequencies = calendar.dating.frequencies[calendar.rows]
    found = [name for name in FILE_FREQUENCIES if has_value[frequencies == name].any()]
    if not found:
        raise InputError("values_in: there are no values there.")
    if found == ["H"]:
        raise InputError("periods are 6 months apart. Use monthly, quarterly or annual data.")
    for frequency in found:
        if frequency in ("M", "Q"):
            dated = calendar.rows[frequencies == frequency]
            refuse_fiscal_order(calendar.dating.ordinals[dated], frequency)
        if frequency != "H":
            _refuse_skips(layout, frequency)
            lines = np.flatnonzero(has_value & (frequencies == frequency)).astype(np.int32)
            _refuse_repeats(layout, lines, frequency)
            yield _gather(layout, lines, frequency, decimal)


def _gather(
    layout: Layout, lines: Integers, frequency: str, decimal: str
) -> tuple[pd.DataFrame, dict[str, str]]:
    """A cell's period is that of its row plus its column's part, and so is its series."""
    calendar, names = layout.calendar, layout.names
    grid, rows = calendar.grid, calendar.rows[lines]
    # A period with no value yet stays: in real time it can be an origin.
    dated = calendar.rows[calendar.dating.frequencies[calendar.rows] == frequency]
    listed = np.unique(calendar.dating.ordinals[dated])
    per_row, parts = 1, [0] * len(layout.columns)
    if layout.parts:
        frequency, parts = layout.parts.frequency, list(layout.parts.numbers.values())
        per_row = 12 // MONTHS_IN[frequency]
    starts = calendar.dating.ordinals[rows] * per_row
    whole_span = np.arange(listed[0] * per_row, (listed[-1] + 1) * per_row)
    ordinals = listed if frequency == "D" else whole_span
    if len(ordinals) * len(names) > 2 * MAX_CELLS:
        raise InputError(
            f"{len(names):,} series of {len(ordinals):,} periods are over the limit of "
            f"{2 * MAX_CELLS:,} values. Keep the series you need."
        )
    across = layout.column_names.names
    down = layout.row_names.names.codes[lines] * len(across.texts)
    values, unreadable = np.full((len(ordinals), len(names)), np.nan), dict[str, str]()
    for batch in batches(len(rows), len(layout.columns)):
        numbers = grid.numbers(rows[batch], layout.columns, decimal)
        periods = np.searchsorted(ordinals, starts[batch])[:, None] + parts
        series = down[batch, None] + across.codes
        bad = np.isinf(numbers)
        firsts = np.unique(series[bad], return_index=True)[1]
        for i, j in np.argwhere(bad)[firsts]:
            row, name = rows[batch][i], names[series[i, j]]
            period = period_name(frequency, ordinals[periods[i, j]])
            (cell,) = grid.row(row, [layout.columns[j]])
            unreadable.setdefault(
                name,
                f"{grid.row_name(row)}: {name} in {period} is {cell!r}, not a number. "
                "Correct it, or list it in data.missing.",
            )
        values[periods, series] = np.where(bad, np.nan, numbers)
    index = pd.PeriodIndex.from_ordinals(ordinals, freq=frequency)
    frame = pd.DataFrame(values, index, names, copy=False)
    if layout.parts and frame.notna().any(axis=None):  # its first and last year may be short
        frame = frame.loc[frame.first_valid_index() : frame.last_valid_index()]
    return frame, unreadable


def _refuse_undated(layout: Layout) -> None:
    """A row of numbers whose period is mistyped must not be passed over as a note."""
    calendar, kinds = layout.calendar, layout.calendar.grid.kinds
    undated = np.flatnonzero(calendar.dating.frequencies == "")
    first, last = calendar.rows[[0, -1]]
    examples = {_form(calendar.labels.at(row)) for row in (first, last)}
    for row in undated[kinds[undated][:, layout.columns].max(axis=1) >= POINT]:
        label = calendar.labels.at(row)
        if row in layout.column_names.lines or (layout.parts and row == layout.parts.row):
            continue
        has_word = re.search(r"[^\W\d]{4}", label)
        if (
            first < row < last
            or (not label and row > first)
            or (re.search(r"\d", label) and (not has_word or _form(label) in examples))
            or (row in (first - 1, last + 1) and _is_period_with_remark(label, examples))
        ):
            raise InputError(
                f"{calendar.grid.row_name(row)}: {label or 'an empty cell'} is not a period. "
                f"Write it like {calendar.labels.at(first)}."
            )


def _is_period_with_remark(label: str, forms: set[str]) -> bool:
    """Such as 2024 Q4 (first half only), but not 1990 to 2024, average."""
    splits = (
        (label[: gap.start()], label[gap.start() :]) for gap in re.finditer(r"\W", label[:50])
    )
    return any(
        _form(start) in forms and spell(start) and not re.search(r"\d\d", remark)
        for start, remark in splits
    )


def _form(label: str) -> str:
    """The same for labels that are spelled alike: Jan 1994 and Feb 1995 are both `a 9`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d]+", "a", label))


def _refuse_overlong(layout: Layout) -> None:
    """A delimiter inside a number, as in 1,234.5, moves the cells after it."""
    grid, header = layout.calendar.grid, list(layout.calendar.header)
    if not grid.delimiter or grid.is_turned or not layout.column_names.lines:
        return
    beyond = grid.kinds[layout.calendar.rows, np.diff(grid.starts)[header].max() :] >= POINT
    if beyond.any():
        row = layout.calendar.rows[beyond.any(axis=1).argmax()]
        raise InputError(
            f"{grid.row_name(row)} has more cells than there are headings. Name each column, "
            f"and put quotes around any cell that holds {grid.delimiter!r}."
        )


def _refuse_skips(layout: Layout, frequency: str) -> None:
    """Weekends are no fault, nor is it one if a table of many series leaves out what is missing."""
    calendar = layout.calendar
    rows = calendar.rows[calendar.dating.frequencies[calendar.rows] == frequency]
    ordinals, firsts = np.unique(calendar.dating.ordinals[rows], return_index=True)
    skips = np.flatnonzero(np.diff(ordinals) > 1)
    is_long = len(layout.row_names.names.texts) > 1 and calendar.is_regular
    if skips.size and frequency != "D" and not is_long:
        before, place = ordinals[skips[0]], calendar.grid.row_name(rows[firsts[skips[0]]])
        raise InputError(
            f"{period_name(frequency, before + 1)} is missing, "
            f"next to {period_name(frequency, before)} in {place}. Add it."
        )


def _refuse_repeats(layout: Layout, lines: Integers, frequency: str) -> None:
    grid, rows = layout.calendar.grid, layout.calendar.rows[lines]
    ordinals, names = layout.calendar.dating.ordinals[rows], layout.row_names.names
    if count_distinct(ordinals, names.codes[lines]) < len(rows):
        cells = pd.Index(ordinals.astype(np.int64) * len(names.texts) + names.codes[lines])
        second = cells.duplicated().argmax()
        first, name = (cells == cells[second]).argmax(), names.at(lines[second])
        raise InputError(
            f"{grid.row_name(rows[first])} and {grid.row_name(rows[second])} are both "
            f"{period_name(frequency, ordinals[second])}{f' of {name}' if name else ''}. "
            "Keep one, or set data.names_in to what tells them apart."
        )
