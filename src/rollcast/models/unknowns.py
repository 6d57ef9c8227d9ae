"""Missing cells as regressors, which integrates them out of a linear Gaussian model exactly.

The series is its guess plus directions @ u. A filter that turns it into independent errors does the
same to each direction, and least squares then gives the law of u (Gomez, Maravall and Pena 1999).
"""

from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats
from rollcast.models.window import Window


class Unknowns(NamedTuple):
    """Their law is mean + sd * root @ N(0, I), where sd is the errors'."""

    mean: Floats
    root: Floats
    squares: float  # of the errors, at that mean
    dof: int  # the errors, less the unknowns


def guess_and_directions(window: Window) -> tuple[Floats, Floats]:
    """Of a univariate model's series: (periods,), and (periods, unknowns)."""
    y, gap = window.y, window.gaps.get(window.targets[0])
    if gap is None:
        return y, np.zeros((y.size, 0))
    directions = np.zeros((y.size, gap.directions.shape[1]))
    directions[gap.rows] = gap.directions
    return gap.filled(y), directions


def solve_unknowns(errors: Floats, directions: Floats) -> Unknowns:
    """Where errors + directions @ u are independent normals, and u has a flat prior."""
    basis, triangle = np.linalg.qr(directions)
    root = np.linalg.inv(triangle)
    mean = -root @ (basis.T @ errors)
    squares = float(np.sum((errors + directions @ mean) ** 2))
    return Unknowns(mean, root, squares, errors.size - mean.size)
