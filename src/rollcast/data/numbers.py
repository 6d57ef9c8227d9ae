"""Numbers as they are written in different countries, read many at a time."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollcast.arrays import Floats

# What a cell holds. EITHER is a number under both decimal marks, like 12 or 1,234, and STORED is
# one that the file kept as a number.
EMPTY, MISSING, TEXT, POINT, COMMA, EITHER, STORED = range(7)

# Marks of provisional or revised values, and breaks: 1.5*, 1.5 (P), and Eurostat's 1.5 bp.
_FLAG = r"(?: ?\*+| ?[(\[][a-zA-Z]{1,2}[)\]]| [bcdefinprsuvzEPR]{1,4}| [a-z]*@[A-Z])"
_MISSING = (
    "(?i)^(?:[.\u2026]+|[-\u2013\u2014]+|[x/]|:(?: [a-z@]+)?|[(\\[](?:na|nd|[cdxz])[)\\]]"
    r"|n[./]?[ad]\.?|#n/a(?: n/a)?|na[nt]|null|none|<na>|\\n|missing)$"
)


def _number_pattern(decimal: str, thousands: str) -> str:
    marks = [f"[{thousands}]", "['\u2019]", "[ \u00a0\u2009\u202f]"]  # a number uses one kind
    groups = "|".join(rf"(?:{mark}\d{{2,3}})*{mark}\d{{3}}" for mark in marks)
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    digits = rf"(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    unit = "[ \u00a0\u202f]?[%$\u20ac\u00a3\u00a5]"
    return f"^'?(?:[-+\u2212\u2013] ?)?(?:{unit} ?)?{digits}(?:{unit})?{_FLAG}?$"


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def with_plain_digits(cells: pa.Array) -> pa.Array:
    """East Asian keyboards type full-width digits and marks."""
    is_wide = pc.match_substring_regex(cells, "^[-.,\uff0b-\uff0e]*[\uff10-\uff19]")
    if not is_wide.true_count:
        return cells
    return pc.if_else(is_wide, pc.utf8_normalize(cells, "NFKC"), cells)


def kinds_of(cells: pa.Array) -> np.ndarray:
    point = matches(cells, _number_pattern(".", ","))
    comma = matches(cells, _number_pattern(",", "."))
    kinds = np.select([point & comma, point, comma], [EITHER, POINT, COMMA], TEXT).astype(np.int8)
    others = np.flatnonzero(kinds == TEXT)
    kinds[others[matches(cells.take(others), _MISSING)]] = MISSING
    kinds[pc.binary_length(cells).to_numpy() == 0] = EMPTY
    return kinds


def parse_numbers(cells: pa.Array, kinds: np.ndarray, decimal: str) -> Floats:
    """NaN for a missing value, and infinity for a cell that is no finite number."""
    values = np.where(kinds <= MISSING, np.nan, np.inf)
    typed = (kinds == EITHER) | (kinds == (POINT if decimal == "." else COMMA))
    for chosen, mark in [(typed, decimal), (kinds == STORED, ".")]:
        if chosen.any():
            values[chosen] = _plain(cells.filter(chosen), mark).cast(pa.float64()).to_numpy()
    return values


def _plain(numbers: pa.Array, decimal: str) -> pa.Array:
    """With a decimal point, and no flag, unit or thousands mark."""
    if decimal == ",":
        numbers = pc.replace_substring(pc.replace_substring(numbers, ".", ""), ",", ".")
    adorned = ~matches(numbers, r"^-?[\d.]+$")
    if not adorned.any():
        return numbers
    plain = pc.replace_substring_regex(numbers.filter(adorned), "[\u2212\u2013]", "-")
    plain = pc.replace_substring_regex(plain, rf"{_FLAG}$|[^-\d.eE]", "")
    return pc.replace_with_mask(numbers, pa.array(adorned), plain)
