"""A table's layout: which series and period each of a grid's numbers belongs to."""

import re
from dataclasses import dataclass

import numpy as np

from rollcast.arrays import Integers
from rollcast.data import words
from rollcast.data.calendars import Calendar, find_calendars, find_columns
from rollcast.data.grid import Grid, Labels, renumbered
from rollcast.data.names import SEPARATOR, Naming, name_columns, name_rows
from rollcast.data.numbers import EMPTY, POINT, TEXT
from rollcast.data.options import Reading
from rollcast.data.periods import MONTHS_IN, date_rows
from rollcast.data.spellings import is_part, spell
from rollcast.errors import InputError, some


class Misreading(InputError):
    """The cells make no sense read in this way. Another calendar or sheet may do."""


@dataclass(frozen=True)
class Parts:
    """In a grid of years by months or quarters, the part of the year that each column holds."""

    row: int
    frequency: str
    numbers: dict[int, int]  # by column, from 0


@dataclass(frozen=True)
class Layout:
    """A series is a name of rows together with a name of columns."""

    calendar: Calendar
    columns: list[int]  # that hold values
    row_names: Naming
    column_names: Naming
    parts: Parts | None

    @property
    def names(self) -> list[str]:
        """Those of the first row name, then of the next."""
        rows, columns = self.row_names.names.texts, self.column_names.names.texts
        if len(columns) == 1:
            return [row or columns[0] or "value" for row in rows]
        return [SEPARATOR.join(filter(None, [row, column])) for row in rows for column in columns]

    @property
    def other_names(self) -> dict[str, str]:
        names, rows, columns = self.names, self.row_names, self.column_names
        others = rows.others | columns.others
        if len(names) == 1:
            others = dict.fromkeys([*others, *filter(None, columns.names.texts)], names[0])
        known = set(names)
        return {other: name for other, name in others.items() if name in known and other != name}

    @property
    def codes(self) -> dict[str, str]:
        """FRED-QD's and FRED-MD's transform codes."""
        for cells in self.calendar.header.values():
            is_codes = words.TRANSFORM.fullmatch(words.plain(cells[self.calendar.columns[0]]))
            if is_codes and len(self.names) == len(self.columns):
                return {name: cells[j] for name, j in zip(self.names, self.columns, strict=True)}
        return {}

    def describe(self) -> str:
        grid = self.calendar.grid
        periods = [self.calendar.place, *([grid.row_name(self.parts.row)] if self.parts else [])]
        names = [*map(grid.column_name, self.row_names.lines)]
        if len(self.column_names.names.texts) > 1 or not names:
            names += map(grid.row_name, self.column_names.lines)
        places = [f"sheet {grid.sheet}"] if grid.sheet else []
        places += [f"periods in {' and '.join(periods)}"]
        return ", ".join(places + ([f"names in {' and '.join(names)}"] if names else []))


def find_layout(grid: Grid, reading: Reading) -> Layout:
    """Under the best calendar that makes sense. If none does, say why the best did not."""
    calendars, misreadings = find_calendars(grid, reading), []
    for calendar in calendars:
        try:
            layout = _lay_out(calendar, reading)
        except Misreading as misreading:
            misreadings.append(misreading)
        else:
            return layout if reading.periods_in else _without_rival(layout, calendars)
    if misreadings:
        raise misreadings[0]
    where = f" in {' and '.join(reading.periods_in)}" if reading.periods_in else ""
    raise Misreading(
        f"it has no periods{where} with numbers beside them. Write periods like 1984Q4, 1984-12 "
        "or 1984-12-01, or set data.period_format to how they are written."
    )


def _lay_out(calendar: Calendar, reading: Reading) -> Layout:
    named_columns, named_rows = _told(calendar, reading.names_in, "names_in")
    values, labels = _sort_columns(calendar, reading, named_columns)
    parts = _parts_across(calendar, labels, values, reading)
    values = list(parts.numbers) if parts else values
    row_names = name_rows(calendar, _period_codes(calendar), labels, named_columns)
    values = [column for column in values if column not in row_names.lines]
    if not reading.values_in and not parts:
        values = _without_attributes(calendar, values, row_names)
    if not values:
        raise Misreading(f"the periods in {calendar.place} have no numbers beside them.")
    if (parts or len(values) == 1) and not row_names.lines:
        row_names = _named_beside(calendar, labels, row_names)
    if parts:
        column_names = _name_grid(calendar, parts, named_rows)
    else:
        column_names = name_columns(calendar, np.zeros(len(values), int), values, named_rows)
    layout = Layout(calendar, values, row_names, column_names, parts)
    if not reading.periods_in and not reading.names_in:
        _refuse_nonsense(layout)
    return layout


def _period_codes(calendar: Calendar) -> Integers:
    frequencies = calendar.dating.frequencies[calendar.rows].view(np.int32)
    return renumbered(calendar.dating.ordinals[calendar.rows] * 128 + frequencies)[0].astype(
        np.int32
    )


def _told(calendar: Calendar, places: list[str], key: str) -> tuple[list[int], list[int]]:
    """The columns, and the rows above the table, that a study lists."""
    columns, rows = [], []
    for place in places:
        across = [j for j in find_columns(calendar.grid, place) if j not in calendar.columns]
        down = [i for i in find_columns(calendar.grid.turned(), place) if i in calendar.header]
        if not across and not (down and key == "names_in"):
            raise Misreading(f"{key}: {place} is not beside the periods in {calendar.place}.")
        columns += across
        rows += [] if across else down
    return columns, rows


def _sort_columns(
    calendar: Calendar, reading: Reading, named: list[int]
) -> tuple[list[int], list[int]]:
    """Those that could hold values, and those that could hold names. Whole numbers can be both."""
    kinds = calendar.grid.kinds[calendar.rows]
    numbers, texts = (kinds >= POINT).sum(axis=0), (kinds == TEXT).sum(axis=0)
    used = [
        column
        for column in np.flatnonzero(numbers + texts).tolist()
        if column not in calendar.columns and not calendar.is_headed(column, words.FLAG.search)
    ]
    values = [j for j in used if 2 * numbers[j] >= texts[j] and numbers[j] and j not in named]
    if calendar.header:  # row numbers, as pandas and R write them, have no heading
        values = [j for j in values if j > calendar.columns[0] or calendar.is_headed(j, bool)]
    values = _told(calendar, reading.values_in, "values_in")[0] or values
    labels = sorted(set(used) - set(values))
    if calendar.dating.distinct < len(calendar.rows) and not reading.values_in:
        stated = [j for j in values if calendar.is_headed(j, words.VALUE.fullmatch)]
        whole = (kinds[:, values] != POINT).all(axis=0) & (kinds[:, values] != EMPTY).all(axis=0)
        # With no column headed Value, codes are those to the left of the first value.
        codes = [j for j, is_whole in zip(values, whole, strict=True) if is_whole]
        labels += [j for j in codes if j not in stated] if stated else codes[: len(values) - 1][:3]
    return values, sorted(labels)


def _without_attributes(calendar: Calendar, values: list[int], row_names: Naming) -> list[int]:
    """Numbers that only describe a row, such as its year, its country's code or its decimals."""
    if len(values) < 2:
        return values
    stated = [j for j in values if calendar.is_headed(j, words.VALUE.fullmatch)]
    is_long = row_names.lines or (stated and (calendar.grid.kinds[calendar.rows[0]] == TEXT).any())

    def is_attribute(column: int) -> bool:
        if column in stated:
            return False
        if calendar.is_headed(column, words.PERIOD.fullmatch):
            return all(map(str.isdecimal, calendar.grid.column(column, calendar.rows).texts))
        if not is_long:
            return False
        cells = row_names.names.paired(calendar.grid.column(column, calendar.rows), "{} {}".format)
        return len(cells.texts) == len(row_names.names.texts)

    return [column for column in values if not is_attribute(column)] or values


def _named_beside(calendar: Calendar, labels: list[int], unnamed: Naming) -> Naming:
    """A lone series can have its name in every row."""
    for column in labels:
        if calendar.is_headed(column, words.SERIES.fullmatch):
            names = calendar.grid.column(column, calendar.rows)
            if len(names.texts) == 1:
                return Naming(names, [column], unnamed.others)
    return unnamed


def _parts_across(
    calendar: Calendar, labels: list[int], values: list[int], reading: Reading
) -> Parts | None:
    """The heading row, if there is one, whose months or quarters fill each year."""
    if calendar.dating.frequency != "Y" or len(reading.periods_in) == len(calendar.columns):
        return None
    others = {*calendar.columns, *labels} - set(values)  # a month may have no values at all
    for row, cells in reversed(calendar.header.items()):
        headings = {column: text for column, text in enumerate(cells) if column not in others}
        # Numbers up to 4 are as likely horizons, and a Q5 makes Q1 a quintile.
        is_numbered = set(map(str, range(1, 13))) <= set(headings.values()) or reading.periods_in
        parts = {
            column: text
            for column, text in headings.items()
            if is_part(text) or (is_numbered and spell(f"2000 {text}") and text.isdecimal())
        }
        if len(parts) < 4 or "Q5" in cells:
            continue
        two_years = [spell(f"{year} {text}") for year in (2000, 2001) for text in parts.values()]
        dating = date_rows(two_years, np.arange(len(two_years)))
        if dating.regularity == 1 and dating.frequency in ("M", "Q"):
            numbers = dating.ordinals % (12 // MONTHS_IN[dating.frequency])
            found = zip(parts, numbers.tolist(), dating.frequencies, strict=False)
            kept = {column: number for column, number, of in found if of == dating.frequency}
            return Parts(row, dating.frequency, kept)
    return None


def _name_grid(calendar: Calendar, parts: Parts, told: list[int]) -> Naming:
    """From the headings other than the months. A lone series is named only if a row says so."""
    columns, numbers = list(parts.numbers), np.array(list(parts.numbers.values()))
    if told or len(set(numbers)) < len(numbers):
        return name_columns(calendar, numbers, columns, told, skipped=parts.row)
    for row, cells in calendar.header.items():
        head, name = [*filter(None, cells), "", ""][:2]
        if row != parts.row and words.SERIES.fullmatch(words.plain(head)):
            return Naming(Labels.of([name] * len(columns)), [row], {})
    return Naming(Labels.of([""] * len(columns)), [], {})


def _refuse_nonsense(layout: Layout) -> None:
    calendar, grid = layout.calendar, layout.calendar.grid
    rows_each = len(calendar.rows) / len(layout.row_names.names.texts)
    if (rows_each < 1.5 and not layout.parts) or _is_list_of_series(layout):
        raise Misreading(f"with periods in {calendar.place}, each series has one value.")
    for naming, place in [
        (layout.column_names, grid.row_name),
        (layout.row_names, grid.column_name),
    ]:
        names = naming.names.texts[:100]
        dates = [name for name in names if spell(name) or (name.isalpha() and is_part(name))]
        if len(dates) > 1 and 2 * len(dates) > len(names) and not _holds_vintages(layout):
            other = " and ".join(map(place, naming.lines)) or "the headings"
            raise Misreading(
                f"both {calendar.place} and {other} ({some(dates, 2)}) look like periods. "
                f"Set data.periods_in to the one that holds them, or data.names_in to the other."
            )


def _holds_vintages(layout: Layout) -> bool:
    """Days can name series if they are days of publication, which no value is dated after."""
    calendar, names = layout.calendar, layout.names
    days = (re.fullmatch(r"\d{4}-\d\d-\d\d", name) and spell(name) for name in names)
    if layout.parts or not all(days):
        return False
    has_value = calendar.grid.kinds[calendar.rows][:, layout.columns] >= POINT
    months = calendar.dating.months()[calendar.rows]
    published = np.array(names, "M8[D]").astype("M8[M]").astype(int)
    if layout.row_names.lines:
        published = published[layout.row_names.names.codes, None]
    return not (has_value & (months[:, None] > published)).any()


def _is_list_of_series(layout: Layout) -> bool:
    """A table of contents gives each series a row, with the date on which it starts."""
    calendar = layout.calendar
    if layout.row_names.lines:
        return False
    repeats = 4 * calendar.dating.distinct <= 3 * len(calendar.rows)
    return any(
        len(calendar.grid.column(column, calendar.rows).texts) == len(calendar.rows)
        for column in np.flatnonzero(calendar.grid.kinds[calendar.rows[0]] == TEXT).tolist()
        if column not in calendar.columns
        if repeats or calendar.is_headed(column, re.compile("series[ _]?id").fullmatch)
    )


def _without_rival(layout: Layout, calendars: list[Calendar]) -> Layout:
    """Other dates are a rival if they are as good, or have values of their own beside them."""
    ours = layout.calendar
    for other in calendars:
        if other.grid.is_turned != ours.grid.is_turned or set(other.columns) & set(ours.columns):
            continue
        if not (other.is_regular and other.is_evident) or other.dating.agrees_with(ours.dating):
            continue
        left, right = sorted([ours.columns[0], other.columns[0]])
        is_second_table = layout.columns[-1] > right and any(
            left < j < right for j in layout.columns
        )
        if other.merit == ours.merit or (is_second_table and not layout.row_names.lines):
            raise InputError(
                f"{ours.place} and {other.place} hold different periods. "
                "Set data.periods_in to one, and data.values_in to the values that it dates."
            )
    return layout
