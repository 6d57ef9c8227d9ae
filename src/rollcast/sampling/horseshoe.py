"""The horseshoe prior, sampled with the auxiliary variables of Makalic and Schmidt (2016)."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import step


class Horseshoe(NamedTuple):
    """A coefficient's variance is its own times its row's; both sds are half-Cauchy(0, 1)."""

    local: Floats  # (rows, coefficients)
    shared: Floats  # (rows,)


def new_horseshoe(rows: int, coefficients: int) -> Horseshoe:
    return Horseshoe(np.ones((rows, coefficients)), np.full(rows, 0.1))


@step
def update_horseshoe(prior: Horseshoe, row: int, coefficients: Floats, rng: Generator) -> None:
    local, shared = prior.local[row], prior.shared[row]
    squares = 0.0
    for j in range(coefficients.size):
        rate = rng.standard_exponential() / (1 + 1 / local[j])
        local[j] = (rate + coefficients[j] ** 2 / (2 * shared)) / rng.standard_exponential()
        squares += coefficients[j] ** 2 / local[j]
    rate = rng.standard_exponential() / (1 + 1 / shared)
    prior.shared[row] = (rate + squares / 2) / rng.standard_gamma((coefficients.size + 1) / 2)
