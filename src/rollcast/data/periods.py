"""Periods: how they are written in study files, and in the files that people save."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.frequencies import FREQUENCY_NAMES
from rollcast.errors import InputError

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}
_YEAR, _SHORT_YEAR = r"(?P<year>[12]\d{3})", r"(?P<year>[12]\d{3}|\d\d)"
_GAP, _NAME = r"[-/.:_, ']+", r"(?P<name>[a-z]{3,9})"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_TIME = r"(?:[t ]\d\d?:\d\d.*)?"
# Each spelling, and the frequency that it states. A date states none: its neighbours do.
_SPELLINGS = [
    (re.compile(pattern), frequency)
    for pattern, frequency in [
        (rf"{_YEAR}(?:\.0)?", "Y"),
        (rf"{_SHORT_YEAR}(?:{_GAP})?q0?(?P<quarter>[1-4])", "Q"),
        (rf"q(?P<quarter>[1-4])(?:{_GAP})?{_SHORT_YEAR}", "Q"),
        (rf"(?P<quarter>[1-4])q(?:{_GAP})?{_SHORT_YEAR}", "Q"),
        (rf"{_YEAR}{_GAP}(?P<roman>i|ii|iii|iv)", "Q"),
        (rf"{_YEAR}(?:{_GAP})?m(?P<month>\d\d?)", "M"),
        (rf"{_YEAR}[-/:_ ](?P<month>\d\d?)", "M"),
        (rf"{_YEAR}\.?(?P<month>\d\d)", "M"),
        (rf"(?P<month>\d\d?)[-/.]{_YEAR}", "M"),
        (rf"{_YEAR}(?:{_GAP})?{_NAME}", "M"),
        (rf"{_NAME}(?:{_GAP})?{_SHORT_YEAR}", "M"),
        (rf"{_YEAR}[-/.](?P<month>\d\d?)[-/.]\d\d?{_TIME}", None),
        (rf"{_YEAR}(?P<month>\d\d)[0-3]\d", None),
        (rf"{_DAY}(?:{_GAP})?{_NAME}(?:{_GAP})?{_SHORT_YEAR}{_TIME}", None),
        (rf"(?:[a-z]+day, )?{_NAME}{_GAP}{_DAY}{_GAP}{_SHORT_YEAR}{_TIME}", None),
        (rf"(?P<month>\d\d?)[-/.](?P<other>\d\d?)[-/.]{_SHORT_YEAR}{_TIME}", None),
    ]
]


class Spelled(NamedTuple):
    """What one label says on its own."""

    year: int  # may have two digits
    month: int  # the period's first
    month_if_day_first: int
    frequency: str | None


def spell(label: str) -> Spelled | None:
    """Read a label, or give None if it is no period."""
    for pattern, frequency in _SPELLINGS:
        if match := pattern.fullmatch(label.strip().casefold()):
            parts = match.groupdict()
            if "name" in parts:
                month = _MONTH_NUMBERS.get(parts["name"], 0)
            elif "roman" in parts:
                month = 3 * ["i", "ii", "iii", "iv"].index(parts["roman"]) + 1
            elif "quarter" in parts:
                month = 3 * int(parts["quarter"]) - 2
            else:
                month = int(parts.get("month", 1))
            other = int(parts.get("other", month))
            if 1 <= min(month, other) <= 12 and max(month, other) <= 31:
                return Spelled(int(parts["year"]), month, other, frequency)
    return None


def parse_period(label: str, frequency: str) -> pd.Period:
    """A period typed in a study file, which must suit the data's frequency."""
    spelled = spell(label)
    certain = spelled and spelled.year > 99 and spelled.month == spelled.month_if_day_first
    if not spelled or not certain or spelled.frequency not in (frequency, None):
        example = pd.Period("1984-12", frequency)
        raise InputError(
            f"{label} is not a period of {FREQUENCY_NAMES[frequency]} data. "
            f"Write it like {example}."
        )
    return pd.Period(year=spelled.year, month=spelled.month, freq="M").asfreq(frequency)


def settle_periods(labels: Sequence[Spelled], day_first: bool | None = None) -> pd.PeriodIndex:
    """Periods from a whole column, which settles frequency, century, and day and month order."""
    years = _full_years([label.year for label in labels])
    readings = {
        False: [label.month for label in labels],
        True: [label.month_if_day_first for label in labels],
    }
    candidates = {
        order: np.array(
            [12 * (year - 1970) + month - 1 for year, month in zip(years, months, strict=True)]
        )
        for order, months in readings.items()
        if max(months) <= 12 and day_first in (order, None)
    }
    if not candidates:
        raise InputError("some dates have no valid month. Write them like 1984-12-01.")
    # Read the wrong way round, a year's months all land in one.
    months, *others = sorted(candidates.values(), key=lambda months: -np.unique(months).size)
    frequency = _frequency(labels, months)
    periods = pd.PeriodIndex.from_ordinals(months, freq="M").asfreq(frequency)
    for other in others:
        is_rival = np.unique(other).size == np.unique(months).size
        if is_rival and not periods.equals(
            pd.PeriodIndex.from_ordinals(other, freq="M").asfreq(frequency)
        ):
            raise InputError("the dates read both day first and month first. Set data.day_first.")
    return periods


def _frequency(labels: Sequence[Spelled], months: np.ndarray) -> str:
    stated = {label.frequency for label in labels} - {None}
    if len(stated) > 1:
        kinds = " and ".join(sorted(FREQUENCY_NAMES[str(frequency)] for frequency in stated))
        raise InputError(f"it mixes {kinds} periods. Keep the rows of one frequency.")
    if stated & {"Y", "Q"}:
        return str(stated.pop())
    steps = np.diff(np.unique(months))
    usual = np.bincount(steps).argmax() if steps.size else 1
    if usual not in (1, 3, 12):
        raise InputError(
            f"periods are {usual} months apart. Use monthly, quarterly or annual data."
        )
    return {1: "M", 3: "Q", 12: "Y"}[int(usual)]


def _full_years(years: list[int]) -> list[int]:
    """Two-digit years run on through the column, and end in the latest century not far ahead."""
    if min(years) > 99:
        return years
    running = np.unwrap(np.array(years) % 100, period=100)
    known = [year - run for year, run in zip(years, running, strict=True) if year > 99]
    century = known[0] if known else (date.today().year + 10 - running.max()) // 100 * 100
    return [
        year if year > 99 else int(run + century) for year, run in zip(years, running, strict=True)
    ]
