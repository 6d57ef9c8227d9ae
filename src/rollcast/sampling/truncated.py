"""Normal draws between limits, by the rejection samplers of Robert (1995)."""

import math

from numpy.random import Generator

from rollcast.sampling.jit import kernel, step
from rollcast.sampling.metropolis import accept


@kernel
def truncated_normal(mean: float, sd: float, lower: float, upper: float, rng: Generator) -> float:
    """Either limit may be infinite. It is exact, and quick however far out the limits lie."""
    low, high = (lower - mean) / sd, (upper - mean) / sd
    if not low < high:  # no room, or NaN: rejection would never end
        return min(max(mean, lower), upper)
    if low >= 0:
        z = _tail(low, high, rng)
    elif high <= 0:
        z = -_tail(-high, -low, rng)
    else:
        z = _centre(low, high, rng)
    return min(max(mean + sd * z, lower), upper)  # against rounding


@step
def _centre(low: float, high: float, rng: Generator) -> float:
    """For low < 0 < high."""
    while high - low > math.sqrt(2 * math.pi):
        z = rng.standard_normal()
        if low <= z <= high:
            return z
    return _narrow(low, high, 0.0, rng)


@step
def _tail(low: float, high: float, rng: Generator) -> float:
    """For 0 <= low < high, from exponential proposals."""
    rate = low / 2 + math.hypot(low / 2, 1.0)
    while (high - low) * rate > 1:
        z = low + rng.standard_exponential() / rate
        if z <= high and accept(-((z - rate) ** 2) / 2, rng):
            return z
    return _narrow(low, high, low, rng)


@step
def _narrow(low: float, high: float, mode: float, rng: Generator) -> float:
    """From uniform proposals."""
    while True:
        z = low + (high - low) * rng.random()
        if accept((mode - z) * (mode + z) / 2, rng):
            return z


@step
def log_mass_below(limit: float) -> float:
    """Of the standard normal law. In the far tail erfc underflows, and its series takes over."""
    if limit > -30:
        return math.log(math.erfc(-limit / math.sqrt(2)) / 2)
    return -(limit**2) / 2 - math.log(-limit * math.sqrt(2 * math.pi)) - limit**-2
