"""The deep GP's posterior, and the easier laws that lead up to it from the prior."""

import math
from typing import NamedTuple

from rollcast.arrays import Floats
from rollcast.models.deep_gp.lattice import Filter, make_filter
from rollcast.models.deep_gp.layers import CAPACITY, Layers, travelled
from rollcast.sampling.jit import step

# The prior is cut off where a layer's inputs span more length scales than this a period. There
# the layer is white noise, and the default priors have next to no mass.
MAX_LENGTH_SCALES = 4
MIN_NOISE = 1e-6  # below this g, rounding would show in the likelihood
TILTED_SPEED = 0.5  # in length scales a period: the tilt favours no warp over one this fast


class Posterior(NamedTuple):
    """prior * likelihood^power * exp(tilt * roughness)."""

    filter: Filter
    y: Floats  # (points,)
    shape: float  # of every Gamma prior
    rates: Floats  # (depth + 1,): of each theta's prior, then g's
    max_knots: int
    power: float = 1.0
    tilt: float = 0.0


def new_posterior(y: Floats, kernel: str, shape: float, rates: Floats) -> Posterior:
    filter = make_filter(kernel)
    max_knots = int(MAX_LENGTH_SCALES * max(y.size, 100) / filter.spacing)
    return Posterior(filter, y, shape, rates, min(max_knots, CAPACITY))


@step
def log_prior(posterior: Posterior, hyper: Floats) -> float:
    """Of the log hyperparameters."""
    density = 0.0 if hyper[-1] > math.log(MIN_NOISE) else -math.inf
    for j in range(hyper.size):
        density += posterior.shape * hyper[j] - posterior.rates[j] * math.exp(hyper[j])
    return density


@step
def roughness(posterior: Posterior, state: Layers) -> float:
    """The log of the outer length scales that the window travels, within the tilt's range."""
    distance = travelled(state, posterior.rates.size - 2, posterior.y.size)
    return math.log(min(max(distance, 1.0), TILTED_SPEED * posterior.y.size))
