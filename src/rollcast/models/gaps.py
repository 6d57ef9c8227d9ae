"""A series' missing cells, and what is known of them all the same."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats, Integers
from rollcast.data.frequencies import periods_per_year
from rollcast.data.transforms import TRANSFORMS

# Neither in the published values nor in their logs.
NOT_LINEAR = {"percent_diff", "percent", "annualised_compound", "yoy_percent"}


class Gap(NamedTuple):
    """The cells are guess + directions @ u, where u has an unknown for each missing value.

    One missing level spoils two growth rates, but their sum is known: its direction is (1, -1).
    """

    rows: Integers  # (cells,)
    guess: Floats  # (cells,): agrees with all that is known, but is only a place to start from
    directions: Floats  # (cells, unknowns), of full column rank

    def filled(self, values: Floats) -> Floats:
        filled = values.copy()
        filled[self.rows] = self.guess
        return filled


def find_gap(modelled: pd.Series, published: pd.Series, transform: str) -> Gap:
    """Both series end in the same period."""
    if transform in NOT_LINEAR:
        published, transform = modelled, "level"
    how, year = TRANSFORMS[transform], periods_per_year(modelled.index)
    rows = np.flatnonzero(modelled.isna())

    def cells(linear: Floats) -> Floats:
        return how.apply(np.exp(linear) if how.takes_logs else linear, year)[-len(modelled) :][rows]

    impulses = np.equal.outer(np.arange(len(published)), np.flatnonzero(published.isna()))
    directions = cells(impulses.astype(float))
    directions = directions[:, directions.any(axis=0)]
    directions /= np.abs(directions).max(axis=0)
    is_free = directions.shape[1] >= rows.size
    with np.errstate(all="ignore"):
        linear = np.log(published) if how.takes_logs else published
    guess = cells(linear.interpolate(limit_direction="both").to_numpy())
    return Gap(rows, guess, np.eye(rows.size) if is_free else directions)


def tents(rows: Integers, directions: Floats) -> Iterator[Floats]:
    """Directions, (cells,), in which a sampler can move these cells.

    One unknown at a time, a long spell of a persistent series would barely move. So a spell has
    tent-shaped moves of every width (Goodman and Sokal 1989), laid out from its end.
    """
    starts = rows[np.argmax(directions != 0, axis=0)]
    for spell in np.split(directions, np.flatnonzero(np.diff(starts) > 1) + 1, axis=1):
        unknowns = spell.shape[1]
        for width in 2 ** np.arange(math.ceil(math.log2(unknowns)) + 1):
            for peak in range(unknowns - 1, -1, -width):
                yield spell @ (1 - np.abs(np.arange(unknowns) - peak) / width).clip(0)
