"""Where a grid keeps its periods, its series' names and its values."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from rollcast.data.numbers import is_missing, is_number
from rollcast.data.periods import Spelled, spell
from rollcast.errors import InputError

_PERIOD_HEADS = {"date", "sasdate", "observation_date", "period", "time", "time_period", "data"}
_PERIOD_HEADS |= {"quarter", "month", "year", "cdid"}  # the last heads the ONS's row of codes
_NAME_HEADS = {"series", "series_id", "variable", "name", "indicator", "id", "unique_id", "code"}
_VALUE_HEADS = {"value", "obs_value"}
_SEARCHED = 40  # rows and columns in which the periods must start
_EUROSTAT_FLAGS = re.compile(r" [@a-zA-Z]+$")

_spell = lru_cache(maxsize=2**16)(spell)


class Cell(NamedTuple):
    text: str
    label: int  # its period's number in `Layout.labels`


@dataclass
class Layout:
    """A table's contents, whatever its shape."""

    labels: list[Spelled] = field(default_factory=list)
    places: list[str] = field(default_factory=list)  # of each label, such as "row 7"
    series: dict[str, list[Cell]] = field(default_factory=dict)
    codes: dict[str, str] = field(default_factory=dict)  # FRED's transform codes


def find_layout(rows: list[list[str]]) -> Layout | None:
    """None if the grid holds no run of periods."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    (down, column), (across, row) = _period_line(columns), _period_line(rows)
    if max(down, across) < 2:
        return None
    if across > down:
        if rows[row][0].endswith("TIME_PERIOD"):
            columns[1:] = [[_EUROSTAT_FLAGS.sub("", cell) for cell in line] for line in columns[1:]]
        return _read_lines([line[row:] for line in columns], 0, "column")
    return _read_lines(rows, column, "row")


def _period_line(lines: list[list[str]]) -> tuple[int, int]:
    """How many periods the first line of mostly periods holds, and which line it is."""
    for number, line in enumerate(lines[:_SEARCHED]):
        periods = sum(_spell(cell) is not None for cell in line)
        if periods >= 2 and periods >= 0.5 * sum(any(map(str.isdigit, cell)) for cell in line):
            return periods, number
    return 0, 0


def _read_lines(lines: list[list[str]], at: int, noun: str) -> Layout:
    """Lines hold a period each, at position `at`."""
    dated = [number for number, line in enumerate(lines) if _spell(line[at])]
    used = [j for j in range(len(lines[0])) if j != at and any(lines[i][j] for i in dated)]
    header, codes = _read_heading(lines[: dated[0]], at, used)
    _refuse_undated(lines, at, used, dated, header, noun)
    texts = [lines[i][at] for i in dated]
    heads = [header[j].casefold() for j in [at, *used[:1]]]
    if heads in (["year", "quarter"], ["year", "month"]):
        part = used.pop(0)
        texts = [_join_year(lines[i][at], header[part], lines[i][part]) for i in dated]
    layout = Layout(places=[f"{noun} {i + 1}" for i in dated])
    for text, place in zip(texts, layout.places, strict=True):
        if not (label := _spell(text)):
            raise InputError(f"{place}: {text} is not a period. Write it like 1984Q4 or 1984-12.")
        layout.labels.append(label)

    body = [lines[i] for i in dated]
    numeric = [j for j in used if any(is_number(line[j]) for line in body)]
    if long := _long_columns(header, body, used, numeric, len(set(texts)) < len(texts)):
        for number, line in enumerate(body):
            layout.series.setdefault(line[long[0]], []).append(Cell(line[long[1]], number))
        return layout
    for j in numeric:
        if not header[j] and j < at:  # row numbers, as pandas and R write them
            continue
        name = header[j] or ("value" if len(numeric) == 1 else f"series_{j + 1}")
        if name in layout.series:
            raise InputError(f"two series are named {name}. Rename one.")
        layout.series[name] = [Cell(line[j], number) for number, line in enumerate(body)]
        layout.codes[name] = codes[j]
    return layout


def _read_heading(above: list[list[str]], at: int, used: list[int]) -> tuple[list[str], list[str]]:
    """The series' names and transform codes, from among titles, units and notes."""
    blank = [""] * (max([at, *used]) + 1)
    by_head = {line[at].casefold().rstrip(":"): line for line in above}
    codes = by_head.get("transform", by_head.get("tcode", blank))
    candidates = [line for line in above if line not in (codes, by_head.get("factors"))]

    def merit(line: list[str]) -> tuple[bool, int]:
        names = sum(bool(line[j]) and not is_number(line[j]) for j in used)
        return line[at].casefold() in _PERIOD_HEADS and any(line[j] for j in used), names

    return max(reversed(candidates), key=merit, default=blank), codes


def _refuse_undated(
    lines: list[list[str]], at: int, used: list[int], dated: list[int], header: list[str], noun: str
) -> None:
    """A line of numbers whose period is mistyped must not be passed over as a note."""
    for number in sorted(set(range(len(lines))) - set(dated)):
        line, inside = lines[number], dated[0] < number < dated[-1]
        looks_dated = (
            inside or any(map(str.isdigit, line[at])) or (not line[at] and number > dated[0])
        )
        if looks_dated and line is not header and any(is_number(line[j]) for j in used):
            raise InputError(
                f"{noun} {number + 1}: {line[at] or 'an empty cell'} is not a period. "
                "Write it like 1984Q4, 1984-12 or 1984-12-01."
            )


def _join_year(year: str, unit: str, part: str) -> str:
    marker = unit[0] if part[:1].isdigit() else " "
    return f"{year.removesuffix('.0')}{marker}{part.removesuffix('.0')}"


def _long_columns(
    header: list[str], body: list[list[str]], used: list[int], numeric: list[int], repeats: bool
) -> tuple[int, int] | None:
    """In a table of one value a line: the positions of the series' name and of the value."""
    values = [j for j in numeric if header[j].casefold() in _VALUE_HEADS] or numeric
    texts = [j for j in used if j not in numeric and not any(is_missing(line[j]) for line in body)]
    named = [j for j in used if header[j].casefold() in _NAME_HEADS and j not in values]
    varying = [j for j in texts if repeats and len({line[j] for line in body}) > 1]
    names = named or varying
    return (names[0], values[0]) if names and len(values) == 1 else None
