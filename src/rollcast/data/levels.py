"""From paths of a transformed series back to levels, and on to other quantities.

Time runs along the first axis.
"""

import numpy as np

from rollcast.arrays import Floats
from rollcast.data.transforms import TRANSFORMS

CUMULATIVE = "cumulative"  # the change since the origin, which is no transform of a series alone


def extend_levels(past: Floats, path: Floats, transform: str, year: int) -> Floats:
    """`past` levels, which all paths share, followed by those that each path implies."""
    levels = np.empty((past.size + len(path), *path.shape[1:]))
    levels[: past.size] = past.reshape(-1, *[1] * (path.ndim - 1))
    with np.errstate(all="ignore"):
        for t, value in enumerate(path, start=past.size):
            levels[t] = TRANSFORMS[transform].undo(value, levels[:t], year)
    return levels


def quantity_of(levels: Floats, steps: int, quantity: str, modelled: str, year: int) -> Floats:
    """A quantity in the last `steps` periods of `levels`."""
    with np.errstate(all="ignore"):
        if quantity == CUMULATIVE:
            return change_between(levels[-steps - 1], levels[-steps:], modelled)
        return TRANSFORMS[quantity].apply(levels, year)[-steps:]


def change_between(start: Floats, end: Floats, modelled: str) -> Floats:
    """100 x the log difference for a series that is modelled in logs, or else the difference."""
    return 100 * np.log(end / start) if TRANSFORMS[modelled].takes_logs else end - start
