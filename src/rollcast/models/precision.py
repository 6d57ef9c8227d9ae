"""How much a forecast would change with another seed."""

import numpy as np

from rollcast.arrays import Floats


def monte_carlo_errors(location: Floats, scale: Floats) -> tuple[float, float]:
    """The largest standard errors of a predictive mean and of an sd, as shares of that sd.

    Arrays are (chain, draw, ...). The spread between chains sees what slow mixing hides within one.
    """
    # Under stochastic volatility the sd need not exist, so a robust one stands in for it.
    deviations = np.abs(location - np.median(location, axis=(0, 1)))
    sds = np.hypot(scale.mean(axis=1), np.sqrt(np.pi / 2) * deviations.mean(axis=1))
    unit = sds.mean(axis=0) * np.sqrt(len(sds))
    mean_error, sd_error = (x.std(axis=0, ddof=1) / unit for x in (location.mean(axis=1), sds))
    return float(mean_error.max()), float(sd_error.max())
