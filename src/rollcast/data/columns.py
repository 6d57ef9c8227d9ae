"""What each column beside the periods holds: values, names, or neither."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rollcast.data import words
from rollcast.data.calendars import Calendar
from rollcast.data.grid import Labels
from rollcast.data.numbers import EITHER, POINT, TEXT
from rollcast.data.periods import MONTHS_IN, date_rows, refuse_fiscal_order
from rollcast.data.spellings import is_part, spell

MOST_CODES = 3  # columns of numbers that could name series, if none is headed Value


class Columns(NamedTuple):
    """Whole numbers can be both, until it is known which columns name the series."""

    values: list[int]
    labels: list[int]


@dataclass(frozen=True)
class Parts:
    """In a grid of years by months or quarters, the part of the year that each column holds."""

    row: int
    frequency: str
    numbers: dict[int, int]  # by column, from 0


def sort_columns(calendar: Calendar, told_values: list[int], told_names: list[int]) -> Columns:
    """Mostly numbers make a column of values. What a study's settings have told comes first."""
    kinds = calendar.grid.kinds[calendar.rows]
    numbers, texts = (kinds >= POINT).sum(axis=0), (kinds == TEXT).sum(axis=0)
    used = [j for j in np.flatnonzero(numbers + texts).tolist() if j not in calendar.columns]
    values = [j for j in used if 2 * numbers[j] >= texts[j] and j not in told_names]
    if calendar.header:  # row numbers, as pandas and R write them, have no heading
        values = [j for j in values if j > calendar.columns[0] or calendar.is_headed(j, bool)]
    values = told_values or values
    labels = sorted(set(used) - set(values))
    if calendar.dating.distinct < len(calendar.rows) and not told_values:
        # Periods repeat, and a number may say whose they are, like a country's code.
        whole = [j for j in values if (kinds[:, j] >= EITHER).all()]
        stated = _headed_value(calendar, values)
        codes = [j for j in whole if j not in (stated or values[-1:])]
        labels = sorted(labels + (codes if stated else codes[:MOST_CODES]))
    return Columns(values, [j for j in labels if not calendar.is_headed(j, words.FLAG.search)])


def without_attributes(calendar: Calendar, values: list[int], series: Labels) -> list[int]:
    """Numbers that only describe a row, such as its year, its series' code or its decimals."""
    stated = _headed_value(calendar, values)
    has_text = (calendar.grid.kinds[calendar.rows[0]] == TEXT).sum() > 1
    is_long = len(series.texts) > 1 or (stated and has_text)

    def is_attribute(column: int) -> bool:
        if calendar.is_headed(column, words.PERIOD.fullmatch):
            texts = calendar.grid.column(column, calendar.rows).texts
            return all(text.isdecimal() and (int(text) <= 31 or spell(text)) for text in texts)
        if not is_long or column in stated:
            return False
        if stated and calendar.is_headed(column, words.FLAG.search):
            return True
        cells = series.paired(calendar.grid.column(column, calendar.rows), "{} {}".format)
        return len(cells.texts) == len(series.texts)  # it is constant in every series

    return [column for column in values if not is_attribute(column)] or values


def parts_across(calendar: Calendar, columns: Columns, is_told: bool) -> Parts | None:
    """The heading row, if there is one, whose months or quarters fill each of the years."""
    if calendar.dating.frequency != "Y":
        return None
    others = {*calendar.columns, *columns.labels} - set(columns.values)  # a month may be empty
    for row, cells in reversed(calendar.header.items()):
        headings = {column: text for column, text in enumerate(cells) if column not in others}
        # Numbers up to 4 are as likely horizons, and a Q5 makes Q1 a quintile.
        unpadded = {text.lstrip("0") for text in headings.values()}
        is_numbered = is_told or set(map(str, range(1, 13))) <= unpadded
        parts = {
            column: text
            for column, text in headings.items()
            if is_part(text) or (is_numbered and text.isdecimal() and spell(f"2000 {text}"))
        }
        if len(parts) < 4 or "Q5" in cells:
            continue
        two_years = [spell(f"{year} {text}") for year in (2000, 2001) for text in parts.values()]
        dating = date_rows(two_years, np.arange(len(two_years)))
        if dating.regularity == 1 and dating.frequency in ("M", "Q"):
            per_year = 12 // MONTHS_IN[dating.frequency]
            is_kept = dating.frequencies == dating.frequency
            refuse_fiscal_order(dating.ordinals[is_kept], dating.frequency)
            numbers = {
                column: int(dating.ordinals[i]) % per_year
                for i, column in enumerate(parts)
                if is_kept[i]
            }
            if numbers := _in_whole_years(numbers, per_year):
                return Parts(row, dating.frequency, numbers)
    return None


def _in_whole_years(numbers: dict[int, int], per_year: int) -> dict[int, int]:
    """Each series has each part once. Others only look like one, as Avg is August in Slovene."""
    columns, parts = list(numbers), list(numbers.values())
    counts = np.bincount(parts, minlength=per_year)
    if counts.min() == counts.max():
        return numbers
    year = list(range(per_year))
    starts = [i for i in range(len(parts)) if parts[i : i + per_year] in (year, year[::-1])]
    return {columns[i]: parts[i] for start in starts for i in range(start, start + per_year)}


def _headed_value(calendar: Calendar, columns: list[int]) -> list[int]:
    return [column for column in columns if calendar.is_headed(column, words.VALUE.fullmatch)]
