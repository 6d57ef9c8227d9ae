"""The variances of future shocks, for many posterior draws at once."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import kernel
from rollcast.sampling.tails import LARGEST_OUTLIER
from rollcast.sampling.volatility import Volatility

# What a forecast needs of one series' volatility, in the order of a record's last axis.
RECORDED = ("last_log_variance", "level", "persistence", "shock_sd", "dof", "outlier_chance")


@kernel
def record_volatility(state: Volatility, records: Floats) -> None:
    """Fill (series, RECORDED)."""
    for row, record in enumerate(records):
        record[0], record[1] = state.log_variance[row, -1], state.level[row]
        record[2], record[3] = state.persistence[row], state.shock_sd[row]
        record[4], record[5] = state.tails.dof[row], state.tails.outlier_chance[row]


def named(records: Floats) -> dict[str, Floats]:
    return dict(zip(RECORDED, np.moveaxis(records, -1, 0), strict=True))


def next_log_variance(volatility: dict[str, Floats], h: Floats, rng: Generator) -> Floats:
    mean = volatility["level"] + volatility["persistence"] * (h - volatility["level"])
    return mean + volatility["shock_sd"] * rng.standard_normal(h.shape)


def next_inflation(volatility: dict[str, Floats], tails: str, rng: Generator) -> Floats:
    """The factor by which heavy tails multiply a shock's variance."""
    dof, chance = volatility["dof"], volatility["outlier_chance"]
    if tails == "student":
        return (dof - 2) / rng.chisquare(dof)
    if tails == "outliers":
        sizes = rng.integers(2, LARGEST_OUTLIER, chance.shape, endpoint=True)
        return np.where(rng.random(chance.shape) < chance, sizes**2, 1.0)
    return np.ones(dof.shape)
