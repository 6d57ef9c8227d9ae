"""Heavy tails, as a factor that inflates each shock's variance.

Student: the shock is t with unit variance and dof - 2 ~ Exponential(0.1).
Outliers: with a small chance its sd is multiplied by one of 2, 3, ..., 20 (Carriero, Clark,
Marcellino and Mertens 2024).
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.elementary import WIDTH
from rollcast.sampling.jit import index, step
from rollcast.sampling.metropolis import accept
from rollcast.sampling.mixture import Mixture, draw_components, new_mixture

NORMAL, STUDENT, OUTLIERS = range(3)
KINDS = {"normal": NORMAL, "student": STUDENT, "outliers": OUTLIERS}
DOF_RATE = 0.1
LARGEST_OUTLIER = 20
# The prior of an outlier's chance is worth ten years that held 2.5 of them.
PRIOR_YEARS, PRIOR_OUTLIERS = 10, 2.5


class Tails(NamedTuple):
    kind: int
    prior_periods: float
    dof: Floats  # (series,)
    outlier_chance: Floats  # (series,)
    inflation: Floats  # (series, periods)
    outlier_sizes: Mixture
    scratch: Floats  # (periods + WIDTH,)


def new_tails(kind: str, series: int, periods: int, periods_per_year: int) -> Tails:
    sizes = np.arange(1.0, LARGEST_OUTLIER + 1)
    prior_periods = float(PRIOR_YEARS * periods_per_year)
    return Tails(
        kind=KINDS[kind],
        prior_periods=prior_periods,
        dof=np.full(series, 10.0 if kind == "student" else np.inf),
        outlier_chance=np.full(series, PRIOR_OUTLIERS / prior_periods * (kind == "outliers")),
        inflation=np.ones((series, periods)),
        outlier_sizes=new_mixture(np.ones_like(sizes), np.zeros_like(sizes), sizes**2),
        scratch=np.zeros(periods + WIDTH),
    )


@step
def update_tails(tails: Tails, row: int, shocks: Floats, precision: Floats, rng: Generator) -> None:
    """`precision` is that of each shock before inflation."""
    if tails.kind == NORMAL:
        return
    standardised = tails.scratch[: shocks.size]
    for t in range(shocks.size):
        standardised[t] = shocks[t] * math.sqrt(precision[t])
    if tails.kind == STUDENT:
        _update_student(tails, row, standardised, rng)
    else:
        _update_outliers(tails, row, shocks.size, rng)


@step
def _update_student(tails: Tails, row: int, shocks: Floats, rng: Generator) -> None:
    dof = tails.dof[row]
    proposed = 2 + (dof - 2) * math.exp(rng.standard_normal())
    if accept(_dof_density(proposed, shocks) - _dof_density(dof, shocks), rng):
        dof = tails.dof[row] = proposed
    for t in range(shocks.size):
        chi_square = 2 * rng.standard_gamma((dof + 1) / 2)
        tails.inflation[row, t] = (dof - 2 + shocks[t] ** 2) / chi_square


@step
def _dof_density(dof: float, shocks: Floats) -> float:
    """Log posterior of log(dof - 2), with the inflation integrated out."""
    logs, product = 0.0, 1.0
    for shock in shocks:
        product *= 1 + shock**2 / (dof - 2)
        if product > 1e200:
            logs, product = logs + math.log(product), 1.0
    constant = math.lgamma((dof + 1) / 2) - math.lgamma(dof / 2) - 0.5 * math.log(dof - 2)
    likelihood = shocks.size * constant - (dof + 1) / 2 * (logs + math.log(product))
    return likelihood + math.log(dof - 2) - DOF_RATE * (dof - 2)


@step
def _update_outliers(tails: Tails, row: int, periods: int, rng: Generator) -> None:
    chance, sizes = tails.outlier_chance[row], tails.outlier_sizes
    sizes.log_peak[0] = math.log((1 - chance) / chance * (LARGEST_OUTLIER - 1))
    draw_components(sizes, tails.scratch, periods, rng)
    outliers = PRIOR_OUTLIERS
    for t in range(periods):
        tails.inflation[row, t] = 1 / sizes.precision[index(tails.scratch[t])]
        outliers += tails.scratch[t] > 0
    tails.outlier_chance[row] = rng.beta(outliers, tails.prior_periods + periods - outliers)
