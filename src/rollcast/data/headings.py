"""What each row above a table holds: names, units, numbers, or something else."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from rollcast.data import words
from rollcast.data.calendars import Calendar
from rollcast.data.grid import Labels
from rollcast.data.numbers import EMPTY
from rollcast.data.spellings import spell

_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d][\w.:-]{3,}")
_NUMBER = re.compile(r"[-+]?[\d.,]+")


@dataclass(frozen=True)
class Heading:
    calendar: Calendar
    row: int
    labels: Labels  # above the columns of values

    @cached_property
    def role(self) -> Literal["names", "units", "numbers", "other"]:
        if self._is_titled(words.DESCRIPTION.search):
            return "other" if self._mostly(_NUMBER.fullmatch) else "units"
        if self._is_titled(words.TRANSFORM.fullmatch) or self._is_titled(words.STAMP.search):
            return "other"
        if self._mostly(lambda text: words.UNIT.search(words.plain(text))):
            return "units"
        if self._is_announced:
            return "names"
        if self._mostly(_NUMBER.fullmatch):
            return "numbers"
        is_stamp = self.row < self.calendar.rows[0] - 1 and self._mostly(spell)
        return "other" if is_stamp else "names"

    @property
    def title(self) -> str:
        return self.calendar.header[self.row][self.calendar.columns[0]]

    @property
    def is_whole(self) -> bool:
        return "" not in self.labels.texts

    @property
    def merit(self) -> tuple[bool, bool, bool, bool, int]:
        """As the row of names. Rows are ranked by each of these in turn."""
        grid = self.calendar.grid
        between = grid.kinds[self.row : self.calendar.rows[0]]
        is_attached = bool((between != EMPTY).any(axis=1).all())
        # Names come before their units and descriptions, but after pairs like `Author, Smith`.
        is_pair = self._is_titled(bool) and not self._is_announced and not grid.is_turned
        is_code = self._mostly(_CODE.fullmatch)
        order = self.row if is_pair else -self.row
        return self.is_whole, self._is_announced, is_attached, is_code, order

    @property
    def _is_announced(self) -> bool:
        """By a title such as Date or Series ID."""
        return self._is_titled(words.PERIOD.fullmatch) or self._is_titled(words.SERIES.fullmatch)

    def _is_titled(self, test: Callable[[str], object]) -> bool:
        """A row's title is its cell above the periods."""
        cells = self.calendar.header[self.row]
        return any(test(words.plain(cells[column])) for column in self.calendar.columns)

    def _mostly(self, test: Callable[[str], object]) -> bool:
        texts = [text for text in self.labels.texts[:50] if text]
        return 2 * sum(bool(test(text)) for text in texts) > len(texts)


def headings_above(calendar: Calendar, columns: list[int]) -> list[Heading]:
    """The rows that have any text above these columns, the likeliest names first."""
    lines = {
        row: Labels.of([" ".join(cells[column].split()) for column in columns])
        for row, cells in calendar.header.items()
    }
    headings = [Heading(calendar, row, line) for row, line in lines.items() if any(line.texts)]
    return sorted(headings, key=lambda heading: heading.merit, reverse=True)
