"""exp and log of vectors, to 1e-8, since the C library's do one number at a time."""

import math
from typing import Any

import numpy as np

from rollcast.sampling.jit import inline
from rollcast.sampling.lanes import convert, full, where

WIDTH = 8  # numbers in one vector
_EXP_SERIES = tuple(math.log(2) ** k / math.factorial(k) for k in range(7, -1, -1))
_ATANH_SERIES = tuple(2 / k for k in range(9, 0, -2))
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the low bits
_ROUNDER_BITS, _ROOT_HALF_BITS = np.array([_ROUNDER, math.sqrt(0.5)]).view(np.int64).tolist()


@inline
def exp(x: Any) -> Any:
    power = where(x <= -700.0, full(-700.0, WIDTH), x) * (1 / math.log(2))
    shifted = power + _ROUNDER
    fraction = power - (shifted - _ROUNDER)
    series = full(0.0, WIDTH)
    for coefficient in _EXP_SERIES:
        series = series * fraction + coefficient
    return convert(convert(series, np.int64) + (convert(shifted, np.int64) << 52), np.float64)


@inline
def log(x: Any) -> Any:
    """Of positive numbers, as 2^power times a rest near 1, whose log is 2 atanh(ratio)."""
    bits = convert(x, np.int64)
    power = ((bits + ((1023 << 52) - _ROOT_HALF_BITS)) >> 52) - 1023
    rest = convert(bits - (power << 52), np.float64)
    ratio = (rest - 1.0) / (rest + 1.0)
    series = full(0.0, WIDTH)
    for coefficient in _ATANH_SERIES:
        series = series * (ratio * ratio) + coefficient
    return (convert(power + _ROUNDER_BITS, np.float64) - _ROUNDER) * math.log(2) + ratio * series
