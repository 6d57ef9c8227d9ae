"""`series: complete`: which series a study can use throughout, and why not the others."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import periods_per_year
from rollcast.data.transforms import periods_lost
from rollcast.data.vintages import REVISED
from rollcast.errors import InputError
from rollcast.inputs.checks import Vintage

# Reasons, each of which follows "leaves out those".
ABSENT = "that some vintage lacks, or with a cell that is no number"
NEW = "that the first vintage lacks"
CONSTANT = "that are constant in the first window"
SHORT = "that the first window lacks in part"
BROKEN = "with a gap, a late start or an early end in some vintage"


class Scope(NamedTuple):
    """What the fits need. Rows count from the first of `periods`."""

    periods: pd.PeriodIndex
    start: int | None
    first_origin: int
    targets: set[str]  # in lower case. None are listed if all series are targets.
    opening: list[str]  # the vintages of the first origin that has any
    training: list[str]  # vintages that may be trained on. Later ones only give outcomes.
    takes_gaps: bool  # whether every model does


def incomplete(vintages: dict[str, Vintage], scope: Scope) -> dict[str, str]:
    """Series that the first window lacks in part, or that a later vintage breaks, with the reason.

    A later vintage may have a ragged edge, and gaps after the first origin if the models take
    them, or each new one would change the study's series.
    """
    earliest, year = next(iter(vintages.values())), periods_per_year(scope.periods)
    names = np.array(list(earliest.transforms), dtype=object)
    if not names.size:
        return {}
    lost = max(periods_lost(how, scope.periods) for how in set(earliest.transforms.values()))
    start = scope.start or int(earliest.ends[0].min()) + lost
    rows, is_broken = np.arange(len(scope.periods))[:, None], np.zeros(len(names), bool)
    for vintage in [vintages[label] for label in scope.training if label != REVISED]:
        firsts, lasts = vintage.ends
        inside = (rows >= max(start, np.median(firsts) + lost)) & (rows <= lasts)
        is_faulty = np.isnan(vintage.table) & inside
        if scope.takes_gaps:
            is_faulty &= ~(vintage.is_gap & (rows > scope.first_origin))
        is_broken |= is_faulty.any(axis=0)
        is_broken |= lasts < np.median(lasts) - year
    window = _first_window(vintages, scope)[start:]
    return (
        dict.fromkeys(names[is_broken], BROKEN)
        | dict.fromkeys(names[(window == window[:1]).all(axis=0)], CONSTANT)
        | dict.fromkeys(names[np.isnan(window).any(axis=0)], SHORT)
    )


def _first_window(vintages: dict[str, Vintage], scope: Scope) -> Floats:
    """Up to the first origin. In real time, only as far as the targets had been published."""
    for label in scope.opening:
        vintage, reach = vintages[label], scope.first_origin
        if label != REVISED:
            lasts = vintage.ends[1]
            ours = lasts[[name.casefold() in scope.targets for name in vintage.transforms]]
            reach = min(reach, int(ours.min() if ours.size else np.median(lasts)))
        if reach == scope.first_origin:
            break
    return vintage.table[: reach + 1]


def describe_dropped(dropped: dict[str, str]) -> list[str]:
    """A sentence for each reason, with every series that it holds for."""
    names = defaultdict(list)
    for name, reason in dropped.items():
        names[reason].append(name)
    return [
        f"series: complete leaves out those {reason}: {', '.join(listed)}."
        for reason, listed in names.items()
    ]


def refuse_dropped(dropped: dict[str, str], kept: int, scope: Scope) -> None:
    if lost := {name: why for name, why in dropped.items() if name.casefold() in scope.targets}:
        raise InputError(
            f"targets: {' '.join(describe_dropped(lost))} "
            "Change data.start or the origins, or list the series."
        )
    if not kept:
        raise InputError("data.series: no series is complete in the first window. Set data.start.")
