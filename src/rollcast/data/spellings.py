"""What one label could mean as a period. Its column decides among the meanings."""

import re
from calendar import monthrange
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from typing import NamedTuple

from rollcast.data.words import YEAR, months_named, plain
from rollcast.errors import InputError


class Meaning(NamedTuple):
    year: int  # may have two digits
    month: int  # the period's first
    day: int
    frequency: str  # Y, H (half-years), Q or M. A date has none: its neighbours decide.


# A label's meaning under each convention that allows it. USUAL needs none.
Spelled = dict[str, Meaning]
USUAL, MONTH_FIRST, DAY_FIRST, QUARTERS = "", "month first", "day first", "as quarters"

_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)"
_ANY_YEAR = r"(?P<year>1\d{3}|2[01]\d\d|\d\d)"
_GAP, _NAME = r"[-/.:_, ']", r"(?P<name>[^\W\d_]{3,12})"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<month>\d\d?)"
_TIME = r"(?:(?:t|,? )\d\d?:\d\d.*)?"
_QUARTER_WORD = (
    r"(?:q|qtr|qu|quarter|quartal|t|tr|trim\w*|k|k[vw]|kvt|k[vw]arta\w*|vj|vierteljahr"
    r"|кв|квартал|季度|四半期)"
)
_ROMAN = ["i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii"]
_NTH = r"(?P<quarter>[1-4]|iv|i{1,3})\.?(?:st|nd|rd|th|er|re|e|eme|[oa\u00b0])?"
_HALF_WORD = r"(?:h|s|b|half|sem\w*|halbjahr|hj)"
# The parts of a year. A label has one before or after its year, or leaves the year to those above.
_PARTS = [
    rf"{_QUARTER_WORD}{_GAP}*0?(?P<quarter>[1-4])",
    rf"第?{_NTH}{_GAP}*{_QUARTER_WORD}",
    rf"(?:q|{_QUARTER_WORD}{_GAP}+)(?P<quarter>iv|i{{1,3}})",
    rf"(?P<roman>{'|'.join(_ROMAN)})",
    rf"{_HALF_WORD}{_GAP}*0?(?P<half>[12])",
    rf"(?P<half>[12])\.?(?:st|nd|er|e|o)? ?{_HALF_WORD}",
    rf"mm?{_MONTH}",
    rf"{_MONTH} ?[m月]",
    _NAME,
    rf"{_MONTH} ?- ?(?P<last_month>\d\d?)(?:\.|月)",
    rf"{_NAME}\.? ?(?:[-/]|to|-\w{{3}}-) ?(?P<last_name>[^\W\d_]{{3,12}})",
    rf"(?:m13|q05|a01|annual|annual average|average|total|{YEAR})",
]
# What a label can hold beside its period.
_NOISES = [
    r" ?\*+",
    r" ?[(\[](?:\w{1,2}|(?:prov|prel|est|rev|flash|note|footnote)[\w .]*)[)\]]",  # (p), [note 3]
    r"(?:(?<=\d) ?|(?<=\w) )[pre]$",  # provisional, revised or estimated
    r"(?<= )\d[)/]$",  # a footnote's number
    r"(?<= )(?:de|del|of) ",
    r"^'",  # which makes a spreadsheet keep a cell as text
    r"^[cf]y ?(?=\d)",  # calendar or fiscal year
    r"^[a-z]+day,? ",
    r" \[yr\d{4}\]$",  # the World Bank's code for the year
    r"(?<=\d) ?(?:\u0433\.?|年度?$)",  # "year" in Russian, Chinese and Japanese
]
_NOISE = re.compile("|".join(_NOISES))
_BRACKETED_QUARTER = re.compile(r" ?\((q[1-4])\)")  # which would pass for a flag
_SUPERSCRIPT = re.compile("[\u00b2\u00b3\u00b9\u2070-\u207f]")  # `plain` would make it a digit


def _stated(parts: dict[str, str]) -> Spelled:
    """From fields that say what they are."""
    year = int(parts["year"])
    if quarter := parts.get("quarter"):
        number = _ROMAN.index(quarter) + 1 if quarter in _ROMAN else int(quarter)
        return {USUAL: Meaning(year, 3 * number - 2, 1, "Q")}
    if roman := parts.get("roman"):  # a quarter, unless the column goes beyond IV
        number = _ROMAN.index(roman) + 1
        return {
            USUAL: Meaning(year, 3 * number - 2, 1, "Q"),
            "as Roman months": Meaning(year, number, 1, "M"),
        }
    if half := parts.get("half"):
        return {USUAL: Meaning(year, 6 * int(half) - 5, 1, "H")}
    months = _months(parts.get("month") or parts.get("name") or "")
    if last := parts.get("last_month") or parts.get("last_name"):
        ends = _months(last).values()
        return {
            language: Meaning(year, month, 1, "Q")
            for language, month in months.items()
            if month % 3 == 1 and month + 2 in ends
        }
    if "month" not in parts and "name" not in parts:
        return {USUAL: Meaning(year, 1, 1, "Y")}
    day, frequency = (int(parts["day"]), "") if "day" in parts else (1, "M")
    return {language: Meaning(year, month, day, frequency) for language, month in months.items()}


def _months(text: str) -> dict[str, int]:
    return {USUAL: int(text)} if text.isdecimal() else months_named(text) if text else {}


def _year_and_number(parts: dict[str, str]) -> Spelled:
    """2001:04 is a month or a quarter, 2001/02 may be a fiscal year, and 2001.1 even October."""
    year, digits = int(parts["year"]), parts["number"]
    number, is_iso = int(digits), parts["gap"] == "-" and len(digits) == 2
    meanings = {
        USUAL if is_iso else "as months": Meaning(year, number, 1, "M"),
        QUARTERS: Meaning(year, 3 * number - 2, 1, "Q"),
    }
    if parts["gap"] == ".":
        meanings["as two-digit months"] = Meaning(year, int(digits.ljust(2, "0")), 1, "M")
        meanings |= _fraction(parts)
    elif parts["gap"] and len(digits) > 1 and number in (year + 1, (year + 1) % 100):
        meanings["as fiscal years"] = Meaning(year, 1, 1, "Y")
    return meanings


def _fraction(parts: dict[str, str]) -> Spelled:
    """As R writes time: 2001.25 is April. A bare year is January there, and a year elsewhere."""
    year, months = int(parts["year"]), 12 * float(f"0.{parts['number'] or 0}")
    meanings = {} if months else {USUAL: Meaning(year, 1, 1, "Y")}
    if abs(months - round(months)) < 0.05:
        meanings["as fractions of a year"] = Meaning(year, round(months) + 1, 1, "M")
    return meanings


def _either_order(parts: dict[str, str]) -> Spelled:
    year, first, second = int(parts["year"]), int(parts["first"]), int(parts["second"])
    return {
        MONTH_FIRST: Meaning(year, first, second, ""),
        DAY_FIRST: Meaning(year, second, first, ""),
    }


def _week(parts: dict[str, str]) -> Spelled:
    thursday = date.fromisocalendar(int(parts["year"]), int(parts["week"]), 4)
    return {USUAL: Meaning(thursday.year, thursday.month, thursday.day, "")}


Interpreter = Callable[[dict[str, str]], Spelled]


def _compiled(*spellings: tuple[str, Interpreter]) -> list[tuple[re.Pattern[str], Interpreter]]:
    return [(re.compile(pattern), interpret) for pattern, interpret in spellings]


# Labels that are numbers have their own short list, since most of a table's cells are.
_NUMERIC = _compiled(
    (rf"{_YEAR}(?:\.(?P<number>0|\d{{3,}}))?", _fraction),
    (rf"{_YEAR}(?P<gap>\.?)(?P<number>\d\d?)", _year_and_number),
    (rf"(?P<number>\d\d?)(?P<gap>\.){_YEAR}", _year_and_number),
    (rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)", _stated),
)
_OTHER = _compiled(
    (rf"{_YEAR}([-/. ]|年) ?{_MONTH}(?:\2|月) ?{_DAY}[.日]?{_TIME}", _stated),
    (rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_ANY_YEAR}{_TIME}", _either_order),
    (rf"{_YEAR} ?(?P<gap>[-/:_ \u2013]) ?(?P<number>\d\d?|\d{{4}})", _year_and_number),
    (rf"(?P<number>\d\d?)(?P<gap>[-/ ]){_YEAR}", _year_and_number),
    *[(rf"{_YEAR}(?:{_GAP}|年)*{part}\.?", _stated) for part in _PARTS],
    *[(rf"{part}{_GAP}*{_YEAR}", _stated) for part in _PARTS],
    (rf"(?P<year>\d\d){_GAP}*q(?P<quarter>[1-4])", _stated),
    (rf"q(?P<quarter>[1-4]){_GAP}*(?P<year>\d\d)", _stated),
    (rf"(?P<quarter>[1-4])[qt]{_GAP}*(?P<year>\d\d)", _stated),
    (rf"{_NAME}{_GAP}*(?P<year>\d\d)", _stated),
    (rf"{_DAY}{_GAP}*{_NAME}{_GAP}*{_ANY_YEAR}{_TIME}", _stated),
    (rf"{_NAME}{_GAP}+{_DAY}{_GAP}+{_ANY_YEAR}{_TIME}", _stated),
    (rf"{_YEAR}{_GAP}+{_NAME}{_GAP}+{_DAY}", _stated),
    (rf"{_YEAR}-?w(?P<week>\d\d)", _week),
)
_IS_NUMERIC = re.compile(r"-?\d*[.,]?\d*")
_FIELDS = {"Y": _YEAR, "y": r"(?P<year>\d\d)", "q": r"0?(?P<quarter>[1-4])", "m": _MONTH}
_FIELDS |= {"b": _NAME, "d": _DAY}


@lru_cache(maxsize=2**15)
def spell(label: str) -> Spelled | None:
    """A label's meanings, or None if it is no period."""
    if len(label) > 50 or not re.search(r"\d\d", label):
        return None
    text = label
    if not _IS_NUMERIC.fullmatch(text):
        text = _BRACKETED_QUARTER.sub(r" \1", plain(_SUPERSCRIPT.sub("", text)))
        text = _NOISE.sub("", text).strip()
    if _IS_NUMERIC.fullmatch(text):
        text, spellings = text.replace(",", "."), _NUMERIC
    else:
        spellings = _OTHER
    for pattern, interpret in spellings:
        if (match := pattern.fullmatch(text)) and (meanings := _valid(interpret, match)):
            return meanings
    return None


def speller(period_format: str | None) -> Callable[[str], Spelled | None]:
    """One that knows only this format, if there is one."""
    if period_format is None:
        return spell
    pieces = re.split("%(.)", period_format.replace("%B", "%b"))
    codes = pieces[1::2]
    if not _FIELDS.keys() >= set(codes) or sum(map(codes.count, "Yy")) != 1:
        raise InputError("period_format: it needs %Y or %y, and may have %q, %m, %b and %d.")
    if len(set(codes)) < len(codes):
        raise InputError("period_format: it has a field twice.")
    pieces[::2] = [re.escape(piece.casefold()) for piece in pieces[::2]]
    pieces[1::2] = [_FIELDS[code] for code in codes]
    pattern = re.compile("".join(pieces))

    def spell_in_format(label: str) -> Spelled | None:
        match = pattern.fullmatch(label.casefold())
        return match and (_valid(_stated, match, plain) or None)

    return spell_in_format


def spell_day_number(label: str) -> Spelled | None:
    """Spreadsheets count days from 30 December 1899."""
    if not re.fullmatch(r"[1-7]\d{4}(?:[.,]0+)?", label):
        return None
    day = date(1899, 12, 30) + timedelta(int(label[:5]))
    return {USUAL: Meaning(day.year, day.month, day.day, "")}


def is_part(label: str) -> bool:
    """Whether it is a month, a quarter or a half with no year: Jan, M01, Q1 or 4-6."""
    if _IS_NUMERIC.fullmatch(label):
        return False
    meanings = (spell(f"2000 {label}") or {}).values()
    return any(meaning.frequency in ("M", "Q", "H") for meaning in meanings)


def _days_in(meaning: Meaning) -> int:
    return monthrange(meaning.year or 2000, meaning.month)[1]


def _valid(
    interpret: Interpreter, match: re.Match[str], tidy: Callable[[str], str] = str
) -> Spelled:
    with suppress(ValueError):  # such as a week that its year does not have
        meanings = interpret({name: tidy(text) for name, text in match.groupdict("").items()})
        return {
            convention: meaning
            for convention, meaning in meanings.items()
            if 1 <= meaning.month <= 12 and 1 <= meaning.day <= _days_in(meaning)
        }
    return {}
