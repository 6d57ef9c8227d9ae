"""What the series are called: by the fewest lines of text that tell them apart."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Integers
from rollcast.data import words
from rollcast.data.calendars import Calendar
from rollcast.data.grid import Labels, renumbered
from rollcast.data.numbers import MISSING, POINT, TEXT
from rollcast.data.spellings import spell
from rollcast.errors import InputError

SEPARATOR = " / "
_CODE = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d][\w.:-]{3,}")


class Naming(NamedTuple):
    """The names of a table's rows, or of its columns. Those of one name belong together."""

    names: Labels
    lines: list[int]  # that they are taken from
    others: dict[str, str]  # names that would have done as well, such as a code beside a title


def name_rows(calendar: Calendar, periods: Integers, columns: list[int], told: list[int]) -> Naming:
    """Where periods repeat, some of these `columns` say which series each row is of."""
    rows, grid = calendar.rows, calendar.grid
    lines = {column: grid.column(column, rows) for column in told or columns}
    for column, line in lines.items():
        if line.at(0) and line.where(bool).mean() <= 0.5:  # written once for many rows
            lines[column] = line.filled()
    if told:
        return Naming(_joined(list(lines.values()), len(rows)), told, {})
    lines = {
        column: line
        for column, line in lines.items()
        if line.where(bool).mean() > 0.5 and 2 * len(line.texts) <= len(rows) + 1
    }

    def is_text(column: int) -> bool:
        return bool((grid.kinds[rows, column] < POINT).any())

    def is_name(column: int) -> bool:
        describes = any(
            calendar.is_headed(column, p.search) for p in (words.DESCRIPTION, words.STAMP)
        )
        return is_text(column) and not describes and not all(map(spell, lines[column].texts))

    titled = [j for j in lines if calendar.is_headed(j, words.SERIES.fullmatch)]
    proper = list(dict.fromkeys([*titled, *filter(is_name, lines)]))
    repeats = len(rows) - _distinct(periods)
    if repeats < 2:  # one repeat is a slip. Series that never overlap need a heading that says so.
        places = [j for j in proper if calendar.is_headed(j, words.PLACE.fullmatch)]
        chosen = [j for j in [*titled, *places] if len(lines[j].texts) > 1][:1]
    else:
        # Units or numbers name series only if nothing else can.
        rest = [j for j in lines if j not in proper and (is_text(j) or 3 * repeats >= len(rows))]
        chosen = _fewest(lines, periods, proper, sorted(rest, key=is_text, reverse=True))
    names = _joined([lines[column] for column in chosen], len(rows))
    return Naming(names, chosen, _other_names(names, [lines[column] for column in proper]))


def name_columns(
    calendar: Calendar,
    parts: Integers,
    columns: list[int],
    told: list[int],
    skipped: int | None = None,
) -> Naming:
    """From the rows above the table. Columns for different `parts` of a year can share a name."""
    lines = {
        row: Labels.of([" ".join(cells[column].split()) for column in columns])
        for row, cells in calendar.header.items()
        if row != skipped
    }
    if told:
        names = _joined([lines[row].filled() for row in told], len(columns))
        return Naming(_told_apart(names, calendar, parts, columns, []), told, {})
    merits = {row: _merit(calendar, row, columns) for row in lines if any(lines[row].texts)}
    ranked = sorted(merits, key=merits.__getitem__, reverse=True)
    proper = [row for row in ranked if merits[row].is_name]
    # A heading over several columns is written above the first, unless each has a row of its own.
    is_stepped = len(proper) > 1 and np.all(sum(lines[row].where(bool) for row in proper) == 1)
    if not is_stepped:
        lines |= {row: lines[row].filled() for row in sorted(proper)[:-1]}
    whole = [row for row in proper if merits[row].is_whole]
    chosen = [row for row in whole if _distinct(parts, lines[row].codes) == len(columns)][:1]
    units = [row for row in ranked if merits[row].is_unit]
    chosen = sorted(proper) if is_stepped else chosen
    chosen = chosen or _fewest(lines, parts, proper, units) or [*proper, *units][:1]
    names = _joined([lines[row] for row in chosen], len(columns))
    numbered = [lines[row] for row in ranked if merits[row].is_numeric]
    others = _other_names(names, [lines[row] for row in ranked if row in whole])
    if not chosen and len(columns) > 1 and numbered:
        names = numbered[0]
    if len(chosen) == 1 == len(merits) and not calendar.grid.is_turned:
        _refuse_twins(names, parts)
    return Naming(_told_apart(names, calendar, parts, columns, numbered), chosen, others)


class _Merit(NamedTuple):
    """Of a row as the series' names. Rows are ranked by these in turn."""

    is_name: bool
    is_whole: bool
    is_announced: bool  # by its own heading, such as Date or Series ID
    is_attached: bool  # with no empty row between it and the table
    is_code: bool
    order: int
    is_unit: bool
    is_numeric: bool


def _merit(calendar: Calendar, row: int, columns: list[int]) -> _Merit:
    kinds, cells = calendar.grid.kinds, calendar.header[row]
    heads = [words.plain(cells[column]) for column in calendar.columns]
    texts = [cells[column] for column in columns if cells[column]]

    def mostly(test: Callable[[str], object]) -> bool:
        return 2 * sum(bool(test(text)) for text in texts[:50]) > len(texts[:50])

    is_announced = any(words.PERIOD.fullmatch(h) or words.SERIES.fullmatch(h) for h in heads)
    is_numeric = 2 * (kinds[row, columns] >= POINT).sum() > len(texts)
    is_unit = mostly(lambda text: words.UNIT.search(words.plain(text)))
    describes = any(
        words.DESCRIPTION.search(head)
        or words.STAMP.search(head)
        or words.TRANSFORM.fullmatch(head)
        for head in heads
    )
    is_last = row == calendar.rows[0] - 1
    is_stamp = not is_last and not is_announced and mostly(spell)
    is_name = not (describes or is_unit or is_stamp) and (is_announced or not is_numeric)
    # Under an empty corner names stand above units; under headings, a title stands above names.
    order = row if any(heads) and not calendar.grid.is_turned else -row
    return _Merit(
        is_name,
        len(texts) == len(columns),
        is_announced,
        bool((kinds[row : calendar.rows[0]].max(axis=1) >= MISSING).all()),
        mostly(_CODE.fullmatch),
        -row if is_announced else order,
        not is_name and not is_stamp and bool((kinds[row, columns] == TEXT).any()),
        bool(is_numeric) and not describes,
    )


def _fewest(lines: dict[int, Labels], periods: Integers, *tiers: Sequence[int]) -> list[int]:
    """Add the line that settles most repeats, until none helps; then drop any that is idle.

    A later tier is tried once the earlier has done what it can. Ties go to the earlier line.
    """

    def settled(chosen: list[int]) -> tuple[int, int]:
        series = _combined(np.zeros_like(periods), *(lines[line].codes for line in chosen))
        return _distinct(series, periods), -_distinct(series)

    chosen, best = list[int](), settled([])[0]
    for tier in tiers:
        useful = [line for line in tier if len(lines[line].texts) > 1]
        while useful and best < len(periods):
            scores = {line: settled([*chosen, line]) for line in useful}
            useful = [line for line in useful if scores[line][0] > best]
            if useful:
                chosen.append(max(useful, key=scores.__getitem__))
                best = scores[chosen[-1]][0]
    for line in chosen[:-1]:
        rest = [other for other in chosen if other != line]
        chosen = rest if settled(rest)[0] == best else chosen
    return sorted(chosen)


def _combined(first: Integers, *others: Integers) -> Integers:
    for codes in others:
        first = renumbered(first.astype(np.int64) * (codes.max() + 1) + codes)[0]
    return first


def _distinct(first: Integers, second: Integers | None = None) -> int:
    """How many codes, or pairs of codes, there are. Sorting takes less memory than hashing."""
    codes = first.astype(np.int64)
    if second is not None:
        codes *= second.max() + 1
        codes += second
    codes.sort()
    return 1 + int(np.count_nonzero(codes[1:] != codes[:-1]))


def _joined(lines: list[Labels], size: int) -> Labels:
    names = Labels(np.zeros(size, np.int32), [""])
    for line in lines:
        names = names.paired(line, lambda *texts: SEPARATOR.join(filter(None, texts)))
    return names


def _other_names(names: Labels, lines: list[Labels]) -> dict[str, str]:
    others: dict[str, str] = {}
    for line in lines:
        if len(line.texts) == len(names.texts) == _distinct(names.codes, line.codes):
            firsts = np.unique(names.codes, return_index=True)[1]
            others |= {
                line.at(i): names.at(i) for i in firsts if line.at(i) not in ("", names.at(i))
            }
    return others


def _refuse_twins(names: Labels, parts: Integers) -> None:
    for (code, _), count in Counter(zip(names.codes, parts, strict=True)).items():
        if count > 1 and names.texts[code]:
            raise InputError(f"two series are named {names.texts[code]}. Rename one.")


def _told_apart(
    names: Labels, calendar: Calendar, parts: Integers, columns: list[int], numbered: list[Labels]
) -> Labels:
    """Printed tables repeat a label under several headings. Add its number, or else its place."""
    counts = Counter(zip(names.codes, parts, strict=True))
    numbers = next((line for line in numbered if len(line.texts) == len(columns)), None)
    texts = []
    for i, column in enumerate(columns):
        name = names.at(i)
        if not name and (len(names.texts) > 1 or counts[names.codes[i], parts[i]] > 1):
            name = f"series_{column + 1}"
        elif counts[names.codes[i], parts[i]] > 1:
            name += f" ({numbers.at(i) if numbers else calendar.grid.column_name(column)})"
        texts.append(name)
    return Labels.of(texts)
