"""Floors under variances: an error is a shock with stochastic volatility, plus a steady noise.

The noise's variance v lies between a lowest and a usual value, with a prior density of log v in
proportion to v^(evidence / 2). A period that is predicted far better than v pulls log v down with
a force of 1/2. So v stays near its usual value unless more than `evidence` periods are.
"""

import math
from typing import NamedTuple

from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import step
from rollcast.sampling.metropolis import accept
from rollcast.sampling.volatility import Volatility, update_volatility

STEP = 0.2  # of a proposal for log v


class Floors(NamedTuple):
    lowest: Floats  # (series,)
    usual: Floats  # (series,)
    evidence: float
    variance: Floats  # (series,): v


def new_floors(lowest: Floats, usual: Floats, evidence: float = 0.0) -> Floors:
    """Where the usual value is no higher than the lowest, the floor is fixed at the lowest."""
    usual = usual.clip(lowest)
    return Floors(lowest, usual, evidence, usual.copy())


@step
def update_floored_variance(
    floors: Floors, volatility: Volatility, row: int, errors: Floats, out: Floats, rng: Generator
) -> None:
    """One sweep for one series. It uses up `errors`, and puts their new precisions in `out`."""
    precision = volatility.precision[row]
    if floors.usual[row] > floors.lowest[row]:
        _draw_floor(floors, row, errors, precision, rng)
    floor = floors.variance[row]
    if floor > 0:  # part the shock from the noise
        for t in range(errors.size):
            share = 1 / (1 + floor * precision[t])
            errors[t] = share * errors[t] + math.sqrt(share * floor) * rng.standard_normal()
    update_volatility(volatility, row, errors, rng)
    for t in range(errors.size):
        out[t] = precision[t] / (1 + floor * precision[t])


@step
def _draw_floor(
    floors: Floors, row: int, errors: Floats, shock_precision: Floats, rng: Generator
) -> None:
    move = STEP * rng.standard_normal()
    current, proposed = floors.variance[row], floors.variance[row] * math.exp(move)
    if not floors.lowest[row] <= proposed <= floors.usual[row]:
        return
    gain = floors.evidence * move
    for t in range(errors.size):
        before = 1 / shock_precision[t] + current
        ratio = before / (before + proposed - current)
        gain += math.log(ratio) + errors[t] ** 2 / before * (1 - ratio)
    if accept(gain / 2, rng):
        floors.variance[row] = proposed
