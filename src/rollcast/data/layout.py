"""A table's layout: which series and period each of a grid's numbers belongs to."""

import re
from dataclasses import dataclass

import numpy as np

from rollcast.data import words
from rollcast.data.calendars import Calendar, find_calendars, find_columns
from rollcast.data.columns import Parts, parts_across, sort_columns, without_attributes
from rollcast.data.grid import Grid, Labels
from rollcast.data.headings import headings_above
from rollcast.data.names import SEPARATOR, Naming, name_columns, name_rows
from rollcast.data.numbers import POINT, TEXT
from rollcast.data.options import Reading
from rollcast.data.spellings import is_part, spell
from rollcast.errors import InputError, some


class Misreading(InputError):
    """The cells make no sense read in this way. Another calendar or sheet may do."""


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
        if len(columns.names.texts) > 1:  # Aland / output may also be ALA / output
            others |= {
                f"{other}{SEPARATOR}{column}": f"{row}{SEPARATOR}{column}"
                for other, row in rows.others.items()
                if other != row
                for column in columns.names.texts
            }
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
    calendars, misreadings = find_calendars(grid, reading), list[Misreading]()
    for calendar in calendars:
        if misreadings and not calendar.is_regular:
            break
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
    """Sort the other columns into values and labels, name the rows, and then name the columns."""
    named_columns, named_rows = _told(calendar, reading.names_in, "names_in")
    told_values, _ = _told(calendar, reading.values_in, "values_in")
    columns = sort_columns(calendar, told_values, named_columns)
    parts = None
    if len(reading.periods_in) != len(calendar.columns):  # a study may have said where they all are
        parts = parts_across(calendar, columns, is_told=bool(reading.periods_in))
    row_names = name_rows(calendar, columns.labels, named_columns)
    values = [j for j in (parts.numbers if parts else columns.values) if j not in row_names.lines]
    if not told_values and not parts:
        values = without_attributes(calendar, values, row_names.names)
    if not values:
        raise Misreading(f"the periods in {calendar.place} have no numbers beside them.")
    if (parts or len(values) == 1) and not row_names.lines:
        row_names = _named_beside(calendar, columns.labels, row_names)
    if parts:
        column_names = _name_grid(calendar, parts, named_rows)
    else:
        headings, no_parts = headings_above(calendar, values), np.zeros(len(values), int)
        column_names = name_columns(calendar, headings, values, no_parts, named_rows)
    layout = Layout(calendar, values, row_names, column_names, parts)
    if not reading.periods_in and not reading.names_in:
        _refuse_nonsense(layout)
    return layout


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


def _named_beside(calendar: Calendar, labels: list[int], unnamed: Naming) -> Naming:
    """A lone series can have its name in every row."""
    for column in labels:
        if calendar.is_headed(column, words.SERIES.fullmatch):
            names = calendar.grid.column(column, calendar.rows)
            if len(names.texts) == 1:
                return Naming(names, [column], unnamed.others)
    return unnamed


def _name_grid(calendar: Calendar, parts: Parts, told: list[int]) -> Naming:
    """From the headings other than the months. A lone series is named only if a row says so."""
    columns, numbers = list(parts.numbers), np.array(list(parts.numbers.values()))
    if told or len(set(numbers)) < len(numbers):
        headings = [h for h in headings_above(calendar, columns) if h.row != parts.row]
        return name_columns(calendar, headings, columns, numbers, told)
    for row, cells in calendar.header.items():
        texts = [cell for cell in cells if cell]  # such as "Series Id:" and then the name
        if row != parts.row and len(texts) > 1 and words.SERIES.fullmatch(words.plain(texts[0])):
            return Naming(Labels.of([texts[1]] * len(columns)), [row], {})
    return Naming(Labels.of([""] * len(columns)), [], {})


def _refuse_nonsense(layout: Layout) -> None:
    """A table that is read the wrong way round has series of one value, or named like periods."""
    calendar, grid = layout.calendar, layout.calendar.grid
    rows_each = len(calendar.rows) / len(layout.row_names.names.texts)
    if (rows_each < 1.5 and not layout.parts) or _is_list_of_series(layout):
        raise Misreading(f"with periods in {calendar.place}, each series has one value.")
    is_annual = calendar.dating.frequency == "Y" and not layout.parts
    for naming, place in [
        (layout.column_names, grid.row_name),
        (layout.row_names, grid.column_name),
    ]:
        if len(names := naming.names.texts[:100]) < 2:
            continue
        dates = [name for name in names if spell(name) or (is_annual and _is_month_name(name))]
        if len(dates) > 1 and 2 * len(dates) > len(names) and not _holds_vintages(layout):
            other = " and ".join(map(place, naming.lines))
            raise Misreading(
                f"both {calendar.place} and {other} ({some(dates, 2)}) look like periods. "
                f"Set data.periods_in to the one that holds them, or data.names_in to the other."
            )


def _is_month_name(name: str) -> bool:
    """M1 is as likely money, and X exports."""
    return len(name) > 1 and not re.search(r"\d", name) and is_part(name)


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
        if repeats or calendar.is_headed(column, words.SERIES_ID.fullmatch)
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
