"""Where a grid keeps its periods: in the line, or the pair of lines, that makes a calendar.

All is written for periods that run down. A grid is also tried turned.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rollcast.data import words
from rollcast.data.grid import Grid, Labels
from rollcast.data.numbers import EMPTY, POINT, TEXT
from rollcast.data.options import Reading
from rollcast.data.periods import MONTHS_IN, Dating, date_rows
from rollcast.data.spellings import Spelled, is_part, spell, spell_day_number, speller

SEARCHED = 60  # rows and columns in which periods and headings are looked for, with the last
SAMPLED = 14  # neighbouring cells, so that one of them has a year if the months have none
Speller = Callable[[str], Spelled | None]


@dataclass(frozen=True)
class Calendar:
    grid: Grid  # turned so that the periods run down
    columns: tuple[int, ...]  # the period's, or those of its year, its part and its day
    labels: Labels
    dating: Dating

    @cached_property
    def rows(self) -> np.ndarray:
        """Those of the table. A date that stands apart, with no number beside it, is a note."""
        dated = self.dating.frequencies != ""
        blocks = np.cumsum(~dated, dtype=np.int32)
        has_number = np.delete(self.grid.kinds, self.columns, axis=1).max(1, initial=0) >= POINT
        inner = blocks[dated & has_number]
        if not inner.size:
            return inner
        return np.flatnonzero(dated & (blocks >= inner[0]) & (blocks <= inner[-1])).astype(np.int32)

    @cached_property
    def header(self) -> dict[int, list[str]]:
        """The rows above the table. A table with periods across may have its names at the end."""
        first, last = self.rows[[0, -1]]
        rows = range(max(first - SEARCHED, 0), first)
        if self.grid.is_turned and not self.grid.kinds[:first].any():
            rows = range(last + 1, min(last + SEARCHED, len(self.grid.kinds)))
        return {row: self.grid.row(row) for row in rows}

    def is_headed(self, column: int, test: Callable[[str], object]) -> bool:
        """Whether any cell above that column of the table passes the test."""
        return any(test(words.plain(cells[column])) for cells in self.header.values())

    @property
    def place(self) -> str:
        return " and ".join(map(self.grid.column_name, self.columns))

    @cached_property
    def is_announced(self) -> bool:
        """Whether a heading such as Date or Year says that these are the periods."""
        return self.is_headed(self.columns[0], words.PERIOD.fullmatch)

    @cached_property
    def is_evident(self) -> bool:
        """Whether more than a run of numbers suggests that these are the periods."""
        if self.is_announced:
            return True
        if len(self.columns) > 1:  # any numbers near 2000 can be paired with a heading of months
            return self.dating.regularity > 0.95
        is_text = np.mean(self.grid.kinds[self.rows, self.columns[0]] == TEXT) > 0.5
        return bool(is_text) and not self.is_headed(self.columns[0], words.STAMP.search)

    @property
    def is_regular(self) -> bool:
        return self.dating.regularity >= 0.5 and (self.dating.distinct > 2 or self.is_announced)

    @property
    def is_beyond_doubt(self) -> bool:
        """Headed as periods, with one in each row: no line of mere numbers could do better."""
        return self.is_regular and self.is_announced and self.dating.distinct == len(self.rows)

    @property
    def merit(self) -> tuple[bool, bool, int, bool]:
        """Calendars are ranked by each of these in turn."""
        return self.is_regular, self.is_evident, self.dating.distinct, self.is_announced


def find_calendars(grid: Grid, reading: Reading) -> list[Calendar]:
    """Every line or pair of lines that could hold the periods, best first."""
    grids, read = (grid, grid.turned()), speller(reading.period_format)
    if reading.periods_in:
        return _best_first([calendar for way in grids for calendar in _as_told(way, reading, read)])
    found = list(_search(grid, reading, read))
    if not any(calendar.is_beyond_doubt for calendar in found):
        found += _search(grid.turned(), reading, read)
    if not any(calendar.is_regular and calendar.is_evident for calendar in found):
        # Values can look like day numbers, so these need a heading, or steps of whole months.
        numbered = (c for grid in grids for c in _search(grid, reading, spell_day_number))
        found += [
            calendar
            for calendar in numbered
            if calendar.is_evident
            or (calendar.dating.regularity == 1 and _has_calendar_steps(calendar))
        ]
    announced = [calendar for calendar in found if calendar.is_regular and calendar.is_announced]
    return _best_first([one for one in found if not any(_is_row_of(one, c) for c in announced)])


def _is_row_of(calendar: Calendar, table: Calendar) -> bool:
    """A row of values near 2000 can look like years, and pair with the months above it."""
    return calendar.grid.is_turned != table.grid.is_turned and calendar.columns[0] in table.rows


def _best_first(calendars: list[Calendar]) -> list[Calendar]:
    return sorted(calendars, key=lambda calendar: calendar.merit, reverse=True)


def find_columns(grid: Grid, place: str) -> list[int]:
    """The column that a study means by `column B`, or by a heading; none for a row."""
    wanted = words.plain(place)
    if re.fullmatch(r"column [a-z]{1,3}|row \d+", wanted):
        names = map(grid.column_name, range(grid.kinds.shape[1]))
        return [column for column, name in enumerate(names) if name.casefold() == wanted]
    for row in range(min(len(grid.kinds), SEARCHED)):
        if wanted in (cells := [words.plain(cell) for cell in grid.row(row)]):
            return [cells.index(wanted)]
    return []


def _has_calendar_steps(calendar: Calendar) -> bool:
    """Whether a spreadsheet's day numbers are all a month, a quarter or a year apart."""
    days = np.unique([int(text[:5]) for text in calendar.labels.texts if spell_day_number(text)])
    steps = [*range(28, 32), *range(89, 93), 365, 366]
    return len(days) > 5 and bool(np.isin(np.diff(days), steps).all())


def _as_told(grid: Grid, reading: Reading, read: Speller) -> Iterator[Calendar]:
    """A place that is no column here may be a row of months above a column of years."""
    columns = [column for place in reading.periods_in for column in find_columns(grid, place)]
    for way in (read, spell_day_number) if columns else ():
        if calendar := _calendar(grid, tuple(columns), reading, way):
            yield calendar
            return


def _search(grid: Grid, reading: Reading, read: Speller) -> Iterator[Calendar]:
    """Each column that is mostly periods, alone and with any column of parts of its years."""
    samples, has_best = _samples(grid), False
    for column, sample in samples.items():
        is_numbers = TEXT not in grid.kinds[len(grid.kinds) // 2 :, column]
        if has_best and is_numbers:
            continue
        dated_cells = sum(bool(read(cell)) or is_part(cell) for cell in sample)
        if 2 * dated_cells < len(sample) or not any(map(read, sample)):
            continue
        if not (alone := _calendar(grid, (column,), reading, read, least=1)):
            continue
        if alone.dating.distinct > 1:
            yield alone
        has_best = has_best or alone.is_beyond_doubt
        # Years can have parts if they repeat, or have rows between them.
        dated = np.flatnonzero(alone.dating.frequencies != "")
        rows = dated if alone.is_announced else alone.rows  # the latter have numbers beside them
        has_room = alone.dating.distinct <= rows[-1] - rows[0]
        if alone.dating.frequency == "Y" and has_room:
            yield from _with_parts(alone, samples, reading)


def _samples(grid: Grid) -> dict[int, list[str]]:
    """For each column, a few of its cells from the middle of the rows that have numbers."""
    width, rows = grid.kinds.shape[1], np.flatnonzero(grid.kinds.max(axis=1, initial=0) >= POINT)
    samples = {}
    for column in dict.fromkeys([*range(min(width, SEARCHED)), width - 1] if rows.size else []):
        filled = rows[grid.kinds[rows, column] != EMPTY]
        middle = filled[max((len(filled) - SAMPLED) // 2, 0) :][:SAMPLED]
        samples[column] = grid.take(middle, [column]).to_pylist()
    return samples


def _with_parts(
    years: Calendar, samples: dict[int, list[str]], reading: Reading
) -> Iterator[Calendar]:
    """Pair a column of years with one of months or quarters, and that with one of days."""
    days = [j for j in samples if years.is_headed(j, re.compile(words.DAY).fullmatch)]
    for column, sample in samples.items():
        numbers = sum(cell.isdecimal() and 1 <= int(cell[:3]) <= 12 for cell in sample)
        is_mostly_parts = 2 * (numbers + sum(map(is_part, sample))) > len(sample)
        if column in years.columns or not is_mostly_parts:
            continue
        columns = (*years.columns, column, *[day for day in days[:1] if day != column])
        pair = _calendar(years.grid, columns, reading, spell)
        if not pair or pair.dating.frequency == "Y":
            continue
        heading = next(filter(None, (row[column] for row in reversed(pair.header.values()))), "")
        is_named = pair.is_headed(column, re.compile(rf"\b(?:{words.PART})\b").search)
        if not is_named and _skips_every_year(pair):  # as series M1, M2 and M3 would
            continue
        if numbers and heading and not is_named:  # 1 to 4 could as well be regions
            if pair.dating.regularity < 1 or reading.names_in:
                continue
            doubt = (
                f"{heading} could number the parts of a year or the series. Set data.periods_in "
                f"to [{pair.place.replace(' and', ',')}], or data.names_in to {heading}."
            )
            pair = replace(pair, dating=pair.dating._replace(doubt=doubt))
        yield pair


def _skips_every_year(pair: Calendar) -> bool:
    """Whether some month or quarter is absent from all of its years."""
    dating = pair.dating
    if dating.frequency == "D" or dating.regularity == 1:
        return False
    per_year = 12 // MONTHS_IN[dating.frequency]
    ordinals = np.unique(dating.ordinals[dating.frequencies == dating.frequency])
    return len(np.unique(ordinals % per_year)) < per_year < np.ptp(ordinals)


def _calendar(
    grid: Grid, columns: tuple[int, ...], reading: Reading, read: Speller, least: int = 2
) -> Calendar | None:
    """None if the columns hold fewer periods than `least`, or no number stands beside them."""
    labels = grid.column(columns[0])
    if len(columns) == 1:
        labels = _with_years_from_above(labels) if read is spell else labels
    else:  # a year that is written once goes with each part below it
        parts = grid.column(columns[1])
        years = labels.filled().codes
        labels = Labels(np.where(parts.where(bool), years, labels.codes), labels.texts)
    for column in columns[1:]:
        labels = labels.paired(grid.column(column), lambda year, part: f"{year} {part}".strip())
    spelled = [read(text) for text in labels.texts]
    if not any(spelled):
        return None
    calendar = Calendar(grid, columns, labels, date_rows(spelled, labels.codes, reading.day_first))
    return calendar if calendar.dating.distinct >= least and calendar.rows.size else None


def _with_years_from_above(labels: Labels) -> Labels:
    """Printed tables name each year once: 2001 Jan, Feb, Mar."""
    unspelled = [text for text in labels.texts if not spell(text)]
    if len(unspelled) < 3 or len(parts := set(filter(is_part, unspelled))) < 3:
        return labels

    def year_of(text: str) -> str:
        year = re.search(r"\d{4}", text) if spell(text) else None
        return year[0] if year else ""

    years = labels.map(year_of).filled()
    return years.paired(labels, lambda year, text: f"{year} {text}" if text in parts else text)
