"""Numbers as they are written in different countries."""

import math
import re
from collections.abc import Iterable

from rollcast.errors import InputError

MISSING = {"", ".", "..", "...", ":", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "#n/a"}
MISSING |= {"nan", "nd", "n.d.", "null", "none", "<na>", "\\n", "missing"}

_PLAIN = str.maketrans({"\u2212": "-", "\u2013": "-"} | dict.fromkeys(" \u00a0\u202f'\u2019%"))
_NUMBER = {
    decimal: re.compile(
        rf"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
        r"(?:[eE][-+]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.translate(_PLAIN)) for pattern in _NUMBER.values())


def settle_decimal(cells: Iterable[str], delimiter: str) -> str:
    """The decimal mark under which most cells are numbers. Only cells like 1,234 suit both."""
    votes, doubtful = {".": 0, ",": 0}, []
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [
                mark
                for mark, pattern in _NUMBER.items()
                if pattern.fullmatch(cell.translate(_PLAIN))
            ]
            if len(marks) == 2:
                doubtful.append(cell)
            elif marks:
                votes[marks[0]] += 1
                if votes[marks[0]] > 100:
                    break
    if not any(votes.values()):
        for cell in doubtful:
            if "," in cell or delimiter == ";":
                raise InputError(
                    f"{cell} could hold a decimal or a thousands mark. "
                    'Set data.decimal to "." or ",".'
                )
    return max(votes, key=votes.__getitem__)


def parse_number(cell: str, decimal: str) -> float | None:
    """A finite number, NaN for a missing one, or None for anything else."""
    if is_missing(cell):
        return math.nan
    plain = cell.translate(_PLAIN)
    if not _NUMBER[decimal].fullmatch(plain):
        return None
    number = float(plain.replace("," if decimal == "." else ".", "").replace(",", "."))
    return number if math.isfinite(number) else None
