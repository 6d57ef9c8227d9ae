"""Pieces of Metropolis steps."""

import math

from numpy.random import Generator

from rollcast.sampling.jit import inline


@inline
def accept(log_ratio: float, rng: Generator) -> bool:
    """True with probability min(1, ratio), and never when the ratio is NaN."""
    return log_ratio > -rng.standard_exponential()


@inline
def log_uniform(low: float, high: float, rng: Generator) -> float:
    """A step size drawn over orders of magnitude, for targets whose scale is not known."""
    return low * math.exp(rng.random() * math.log(high / low))
