"""Numbers for people to read, in a series' own units, however large or small those are."""

import math

SIGNIFICANT = 3  # digits of the differences that matter


def readable(value: float, decimals: int = 3, spread: float = math.nan) -> str:
    """`spread` is the size of the differences that a reader must see: by default, the value's."""
    size = spread if spread > 0 else abs(value)
    order = math.floor(math.log10(size)) if 0 < size < math.inf else 0
    if not -4 <= order < 9:
        return f"{value:.{SIGNIFICANT - 1 + extra_digits(value, size)}e}"
    if not -1 <= order < SIGNIFICANT:
        decimals = max(0, SIGNIFICANT - 1 - order)
    return f"{value:{',' if abs(value) >= 1e5 else ''}.{decimals}f}"


def extra_digits(value: float, spread: float) -> int:
    """The leading digits that values within `spread` of this one have in common."""
    return max(0, math.floor(math.log10(abs(value) / spread))) if value else 0
