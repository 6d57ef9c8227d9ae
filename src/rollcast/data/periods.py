"""From labels to periods. The whole column settles their spelling, century and frequency."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Integers
from rollcast.data.frequencies import FREQUENCY_NAMES
from rollcast.data.spellings import DAY_FIRST, MONTH_FIRST, QUARTERS, USUAL, Meaning, Spelled, spell
from rollcast.errors import InputError

# The frequencies that a file can have, coarsest first. Weekly data is daily data with gaps.
FILE_FREQUENCIES = {"Y": "annual", "H": "half-yearly", "Q": "quarterly", "M": "monthly"}
FILE_FREQUENCIES |= {"D": "daily or weekly"}
MONTHS_IN = {"Y": 12, "H": 6, "Q": 3, "M": 1}
_UNDATED = Meaning(0, 1, 1, "-")


class Dating(NamedTuple):
    """The period of each row."""

    frequencies: np.ndarray  # empty for a row with no period
    ordinals: Integers  # counted from 1970, as pandas does
    distinct: int  # how many periods there are
    regularity: float  # 1 if the commonest frequency skips no period
    frequency: str  # the commonest
    doubt: str = ""  # why another dating is as good

    def agrees_with(self, other: Dating) -> bool:
        """In the rows that both date at their commonest frequency, compared at the coarser."""
        rows = (self.frequencies == self.frequency) & (other.frequencies == other.frequency)
        months = max(MONTHS_IN.get(dating.frequency, 1) for dating in (self, other))
        return np.array_equal(self.months()[rows] // months, other.months()[rows] // months)

    def months(self) -> Integers:
        """The month in which each row's period starts, for those of the commonest frequency."""
        if self.frequency == "D":
            return self.ordinals.astype("M8[D]").astype("M8[M]").astype(int)
        return self.ordinals * MONTHS_IN[self.frequency]


def period_name(frequency: str, ordinal: int) -> str:
    if frequency == "H":
        return f"{1970 + ordinal // 2}H{ordinal % 2 + 1}"
    return str(pd.Period(ordinal=ordinal, freq=frequency))


def is_daily(days: Integers) -> bool:
    """Whether these days, in order, mostly lie much less than a month apart."""
    return len(days) > 1 and bool(np.median(np.diff(days)) < 20)


def refuse_fiscal_order(ordinals: Integers, frequency: str) -> None:
    """Where January follows the December of its own year, the years are not calendar years."""
    per_year = 12 // MONTHS_IN[frequency]
    steps = np.diff(ordinals)
    if np.sum(steps == -1) > np.sum(steps == 1):
        ordinals, steps = ordinals[::-1], -steps[::-1]
    parts = ordinals % per_year
    is_new_year = (parts[:-1] == per_year - 1) & (parts[1:] == 0)
    is_in_order = 2 * np.sum(steps == 1) >= np.count_nonzero(steps)
    has_years = np.ptp(ordinals) >= per_year
    if is_in_order and has_years and set(steps[is_new_year]) == {1 - per_year}:
        first, last = ("January", "December") if frequency == "M" else ("Q1", "Q4")
        raise InputError(
            f"{first} comes after {last} of the same year, as in fiscal years. "
            "Write each period with its calendar year."
        )


def parse_period(label: str, frequency: str) -> pd.Period:
    """A period typed in a study file, which must suit the data's frequency."""
    months = {
        (meaning.year, meaning.month)
        for convention, meaning in (spell(label.strip()) or {}).items()
        if meaning.year > 99 and meaning.frequency in (frequency, "")
        if convention != QUARTERS or ":" in label or "." in label  # 2001-04 looks like April
        if convention in (USUAL, QUARTERS, MONTH_FIRST, DAY_FIRST) or "months" in convention
    }
    if len(months) != 1:
        example = pd.Period("1984-12", frequency)
        raise InputError(
            f"{label} is not a period of {FREQUENCY_NAMES[frequency]} data. "
            f"Write it like {example}."
        )
    year, month = months.pop()
    return pd.Period(year=year, month=month, freq="M").asfreq(frequency)


def settle_periods(labels: Sequence[Spelled]) -> pd.PeriodIndex:
    """The periods of labels that should all have one frequency, which a study can have."""
    dating = date_rows(labels, np.arange(len(labels)))
    if dating.doubt:
        raise InputError(dating.doubt)
    if dating.frequency not in FREQUENCY_NAMES or (dating.frequencies != dating.frequency).any():
        raise InputError("the periods should be all monthly, all quarterly or all annual.")
    return pd.PeriodIndex.from_ordinals(dating.ordinals, freq=dating.frequency)


def date_rows(
    labels: Sequence[Spelled | None], codes: Integers, day_first: bool | None = None
) -> Dating:
    """Row i has labels[codes[i]]. Take the convention that makes the best calendar."""
    spelled = [label for label in labels if label]
    # A convention is tried if some label cannot do without one, or if all labels allow it.
    needed = {convention for label in spelled if USUAL not in label for convention in label}
    possible = needed | {name for name in spelled[0] if all(name in label for label in spelled)}
    if day_first is not None:
        possible.discard(MONTH_FIRST if day_first else DAY_FIRST)
    datings = {}
    for convention in sorted({USUAL} | possible):
        meanings = [
            (label.get(convention) or label.get(USUAL, _UNDATED)) if label else _UNDATED
            for label in labels
        ]
        datings[convention] = _date(meanings, codes)

    def merit(convention: str) -> tuple[int, bool, float]:
        # Read the wrong way round, the first days of twelve months are twelve days of January.
        dating = datings[convention]
        return int((dating.frequencies != "").sum()), dating.frequency != "D", dating.regularity

    chosen = max(datings, key=merit)
    best = datings[chosen]
    for rival, dating in datings.items():
        is_tied = chosen != USUAL and merit(rival) == merit(chosen)
        if is_tied and not np.array_equal(dating.ordinals, best.ordinals):
            key = "day_first" if rival in (DAY_FIRST, MONTH_FIRST) else "period_format"
            return best._replace(doubt=f"the dates read both {chosen} and {rival}. Set data.{key}.")
    return best


def _date(meanings: list[Meaning], codes: Integers) -> Dating:
    """Arrays hold the distinct labels, and only in the end are they spread over the rows."""
    years, months, days, stated = (np.array(field) for field in zip(*meanings, strict=True))
    dated = stated != _UNDATED.frequency
    if not dated.any():
        return Dating(np.full(len(codes), ""), np.zeros(len(codes), int), 0, 0.0, "")
    if years[dated].min() < 100:  # one label can then be in two centuries
        years, months, days, stated, dated = (
            a[codes] for a in (years, months, days, stated, dated)
        )
        years[dated], codes = _full_years(years[dated]), np.arange(len(codes))
    # From here on, months and days are counted from 1970.
    months = 12 * (years - 1970) + months - 1
    days = months.astype("M8[M]").astype("M8[D]").astype(int) + days - 1
    frequencies = np.where(dated, stated, "").astype("U1")
    if (spaced := np.isin(stated, ["M", ""])).any():
        others = frequencies[dated & ~spaced]
        frequencies[spaced] = _frequency_by_spacing(days[spaced], months[spaced], others)
    ordinals, periods = np.zeros(len(days), np.int32), {}
    for frequency in [code for code in FILE_FREQUENCIES if code in frequencies]:
        rows = frequencies == frequency
        ordinals[rows] = days[rows] if frequency == "D" else months[rows] // MONTHS_IN[frequency]
        periods[frequency] = np.unique(ordinals[rows])
    commonest = max(periods, key=lambda frequency: len(periods[frequency]))
    steps = np.diff(periods[commonest])
    regularity = np.mean(steps <= (7 if commonest == "D" else 1)) if steps.size else 0.0
    distinct = sum(map(len, periods.values()))
    return Dating(frequencies[codes], ordinals[codes], distinct, float(regularity), commonest)


def _frequency_by_spacing(days: Integers, months: Integers, others: np.ndarray) -> str:
    """A month or a date can stand for any period. `others` are those of the rest of its column."""
    if is_daily(np.unique(days)):
        return "D"
    steps = np.diff(np.unique(months))
    if not steps.size:
        return str(others[0]) if others.size else "M"
    usual = np.bincount(steps.astype(int)).argmax()
    return next(frequency for frequency, length in MONTHS_IN.items() if usual % length == 0)


def _full_years(years: Integers) -> Integers:
    """Two-digit years form one run, which ends in the latest century not far ahead."""
    short, known = years % 100, years > 99
    present = np.unique(short)
    if known.any() or len(present) == 100:
        running = np.unwrap(short, period=100)
    else:  # rows may be in any order, and the run starts after the longest stretch of no data
        first = present[np.diff(present, prepend=present[-1] - 100).argmax()]
        running = first + (short - first) % 100
    latest = (date.today().year + 10 - running.max()) // 100 * 100
    century = (years - running)[known][0] if known.any() else latest
    return np.where(known, years, running + century)
