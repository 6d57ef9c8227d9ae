"""Charts as plain data: what is drawn, but not how.

`forecasts`, `accuracy` and `models` make them. `svg` writes them for the page and as files, and
`raster` in other formats.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from rollcast.arrays import Floats

INK, BLUE, ORANGE, GREY = "#1b2430", "#14558f", "#c2570c", "#667080"
# Okabe and Ito's colours, then some of Paul Tol's: all are safe for colour-blind readers.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"]
PALETTE += ["#332288", "#999933", "#882255"]


class Shape(NamedTuple):
    """Some runs of (x, y) points. A run of one point is a dot."""

    runs: Sequence[Floats]
    colour: str
    width: float = 0  # of the line, in pixels; 0 fills the runs instead
    opacity: float = 1
    is_dashed: bool = False


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    title: str = ""

    def share(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies."""
        return (np.asarray(values, float) - self.low) / (self.high - self.low)


class Panel(NamedTuple):
    title: str
    x: Axis
    y: Axis
    shapes: Sequence[Shape]
    has_grid: bool = True


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    kind: Literal["line", "dashed", "area", "dot", "ring"] = "line"
    opacity: float = 1


@dataclass(frozen=True)
class Chart:
    name: str  # ends its file's name
    title: str
    subtitle: str  # says the unit
    panels: Sequence[Panel]
    keys: Sequence[Key] = field(default_factory=list)
    note: str = ""
    columns: int = 1  # of panels, where there is room
    height: int = 190  # of a panel, in pixels


def line(
    x: ArrayLike, y: ArrayLike, colour: str, width: float = 1.6, is_dashed: bool = False
) -> Shape:
    """Broken where a value is missing."""
    return Shape(_unbroken(x, y), colour, width, is_dashed=is_dashed)


def dots(x: ArrayLike, y: ArrayLike, colour: str, size: float = 5, opacity: float = 1) -> Shape:
    points = [point[None] for run in _unbroken(x, y) for point in run]
    return Shape(points, colour, size, opacity)


def rings(x: ArrayLike, y: ArrayLike, colour: str) -> list[Shape]:
    return [dots(x, y, colour, 9), dots(x, y, "#ffffff", 5)]


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, opacity: float) -> Shape:
    runs = [np.vstack([run[:, [0, 1]], run[::-1, [0, 2]]]) for run in _unbroken(x, low, high)]
    return Shape(runs, colour, opacity=opacity)


def boxes(
    across: tuple[ArrayLike, ArrayLike],
    up: tuple[ArrayLike, ArrayLike],
    colour: str,
    opacity: float = 1,
) -> Shape:
    """From their left and right edges, and their bottoms and tops."""
    sides = np.column_stack(np.broadcast_arrays(*across, *up)).astype(float)
    corners = sides[np.isfinite(sides).all(axis=1)][:, [0, 2, 1, 2, 1, 3, 0, 3]]
    return Shape(list(corners.reshape(-1, 4, 2)), colour, opacity=opacity)


def _unbroken(*columns: ArrayLike) -> list[Floats]:
    rows = np.column_stack([np.asarray(column, float) for column in columns])
    kept = np.flatnonzero(np.isfinite(rows).all(axis=1))
    return [run for run in np.split(rows[kept], np.flatnonzero(np.diff(kept) > 1) + 1) if len(run)]
