"""What the series are called: by the fewest lines of text that tell them apart."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Integers
from rollcast.data import words
from rollcast.data.calendars import Calendar
from rollcast.data.grid import Labels, count_distinct, renumbered
from rollcast.data.headings import Heading
from rollcast.data.numbers import POINT
from rollcast.data.spellings import spell
from rollcast.errors import InputError

SEPARATOR = " / "


class Naming(NamedTuple):
    """The names of a table's rows, or of its columns. Those of one name belong together."""

    names: Labels
    lines: list[int]  # that they are taken from
    others: dict[str, str]  # names that would have done as well, such as a code beside a title


def name_rows(calendar: Calendar, columns: list[int], told: list[int]) -> Naming:
    """Where periods repeat, some of these `columns` say which series each row is of."""
    rows, grid = calendar.rows, calendar.grid
    lines = {column: grid.column(column, rows) for column in told or columns}
    for column, line in lines.items():
        if line.at(0) and line.where(bool).mean() <= 0.5:  # written once for many rows
            lines[column] = line.filled()
    if told:
        return Naming(_joined(list(lines.values()), len(rows)), told, {})
    lines = {  # a name is in most rows, and in two or more of them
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
    frequencies = calendar.dating.frequencies[rows].view(np.int32)  # each letter as its number
    periods = _combined(calendar.dating.ordinals[rows], frequencies)
    repeats = len(rows) - count_distinct(periods)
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
    headings: list[Heading],
    columns: list[int],
    parts: Integers,
    told: list[int],
) -> Naming:
    """Some of the `headings` say which series each column is of.

    Columns that hold different `parts` of the year can share a name.
    """
    names, units, numbers = (
        [heading for heading in headings if heading.role == role]
        for role in ("names", "units", "numbers")
    )
    lines = {heading.row: heading.labels for heading in headings}
    whole = [heading.row for heading in names if heading.is_whole]
    unique = [row for row in whole if count_distinct(parts, lines[row].codes) == len(columns)]
    if told:
        lines, chosen = {row: line.filled() for row, line in lines.items()}, told
    elif unique:
        chosen = unique[:1]
    elif len(names) > 1 and np.all(sum(heading.labels.where(bool) for heading in names) == 1):
        chosen = sorted(heading.row for heading in names)  # each name at its depth in a hierarchy
    else:
        # A heading over several columns is written above the first.
        spanning = sorted(heading.row for heading in names)
        if not parts.any():  # the lowest row then heads single columns
            spanning = spanning[:-1]
        lines |= {row: lines[row].filled() for row in spanning}
        tiers = [[heading.row for heading in tier] for tier in (names, units)]
        fallbacks = [*names, *units, *(numbers if len(columns) > 1 else [])]
        chosen = _fewest(lines, parts, *tiers) or [heading.row for heading in fallbacks[:1]]
    joined = _joined([lines[row] for row in chosen if row in lines], len(columns))
    if len(headings) == 1 and not calendar.grid.is_turned:
        _refuse_twins(joined, parts)
    # A second header under the same title is a stray, and gives no names at all.
    titles = {heading.title for heading in headings if heading.row in chosen} - {""}
    alike = [h.labels for h in names if h.row in chosen or h.title not in titles]
    others = _other_names(joined, alike)
    numbering = [heading.labels for heading in numbers]
    return Naming(_told_apart(joined, calendar, parts, columns, numbering), chosen, others)


def _fewest(lines: dict[int, Labels], periods: Integers, *tiers: Sequence[int]) -> list[int]:
    """Add the line that settles most repeats, until none helps; then drop any that is idle.

    A later tier is tried once the earlier has done what it can. Ties go to the earlier line.
    """

    def settled(chosen: list[int]) -> tuple[int, int]:
        """How many rows these lines tell apart. Of equals, fewer series are better."""
        series = _combined(np.zeros_like(periods), *(lines[line].codes for line in chosen))
        return count_distinct(series, periods), -count_distinct(series)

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
    """One code for each combination of codes."""
    for codes in others:
        first = renumbered(first.astype(np.int64) * (codes.max() + 1) + codes)[0].astype(np.int32)
    return first


def _joined(lines: list[Labels], size: int) -> Labels:
    names = Labels(np.zeros(size, np.int32), [""])
    for line in lines:
        names = names.paired(line, lambda *texts: SEPARATOR.join(filter(None, texts)))
    return names


def _other_names(names: Labels, lines: list[Labels]) -> dict[str, str]:
    """Each label that goes with one name only, and is that name's only label in its line."""
    pairs = []
    for line in lines:
        width = len(line.texts)
        ours, theirs = np.divmod(
            np.unique(names.codes.astype(np.int64) * width + line.codes), width
        )
        is_sole = (np.bincount(ours)[ours] == 1) & (np.bincount(theirs)[theirs] == 1)
        sole = zip(theirs[is_sole], ours[is_sole], strict=True)
        pairs += [(line.texts[label], names.texts[name]) for label, name in sole]
    meanings = Counter(label for label, _ in set(pairs))
    return {label: name for label, name in pairs if label and meanings[label] == 1}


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
