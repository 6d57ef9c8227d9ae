"""The deep GP's posterior, and the easier laws that lead up to it from the prior."""

import math
from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.lattice import Filter, make_filter
from rollcast.models.deep_gp.layers import CAPACITY, Layers, new_layers, travelled
from rollcast.sampling.jit import step

# The prior is cut off where a layer's inputs span more length scales than this a period. There
# the layer is white noise, and the default priors have next to no mass.
MAX_LENGTH_SCALES = 4
MIN_NOISE = 1e-6  # below this g, rounding would show in the likelihood
TILTED_SPEED = 1.0  # in length scales a period: the tilt favours no warp over one this fast
NO_CHANGE = 1e-9  # in the window's sds: a smaller change is a transform's rounding error


class Posterior(NamedTuple):
    """prior * likelihood^power * base^(1 - power) * exp(tilt * roughness), within a stratum.

    The base is a guess at what the likelihood says of each point's inflation:
    inflation^(-base_dof / 2) * exp(-base_squares / (2 * inflation)).
    """

    filter: Filter
    periods: int  # of the window. The layers run through them all, but a gap is no point.
    rows: Integers  # (points,): the periods whose value is known
    y: Floats  # (points,), standardised
    hidden_variance: Floats  # (points,): see the function of that name
    outer_layer: int  # layers count from 0, so this is also how many are latent
    is_monotone: bool
    dof: float  # of the noise; infinite if it is normal
    shape: float  # of every Gamma prior
    rates: Floats  # (layers + 1,): of each theta's prior, then g's
    max_knots: int
    base_dof: Floats  # (points,), like the next
    base_squares: Floats
    power: float = 1.0
    tilt: float = 0.0
    stratum: tuple[float, float] = (0.0, math.inf)  # of the outer length scales travelled


def new_posterior(
    y: Floats, kernel: str, is_monotone: bool, dof: float, shape: float, rates: Floats
) -> Posterior:
    filter, periods, rows = make_filter(kernel), y.size, np.flatnonzero(~np.isnan(y))
    y = y[rows]
    return Posterior(
        filter=filter,
        periods=periods,
        rows=rows,
        y=y,
        hidden_variance=hidden_variance(y),
        outer_layer=rates.size - 2,
        is_monotone=is_monotone,
        dof=dof,
        shape=shape,
        rates=rates,
        max_knots=min(int(MAX_LENGTH_SCALES * max(periods, 100) / filter.spacing), CAPACITY),
        base_dof=np.zeros(y.size),
        base_squares=np.zeros(y.size),
    )


def hidden_variance(y: Floats) -> Floats:
    """The variance of the shock that a value hides if it repeats the last two; otherwise 0.

    A rate that moves in steps is held while the pressure on it is under a step either way. Taken as
    exact, a run of repeats would drive the noise, and with it the bands, to nothing.
    """
    changes = np.abs(np.diff(y))
    is_repeat = changes <= NO_CHANGE
    usual_step = min(np.median(changes[~is_repeat]), 1.0)  # a lone spike is no usual step
    is_held = np.r_[False, False, is_repeat[:-1] & is_repeat[1:]]
    return np.where(is_held, usual_step**2 / 3, 0.0)


def new_state(posterior: Posterior) -> Layers:
    periods = posterior.periods
    return new_layers(posterior.outer_layer + 1, posterior.is_monotone, periods, periods)


@step
def log_prior(posterior: Posterior, hyper: Floats) -> float:
    """Of the log hyperparameters."""
    density = 0.0 if hyper[-1] > math.log(MIN_NOISE) else -math.inf
    for j in range(hyper.size):
        density += posterior.shape * hyper[j] - posterior.rates[j] * math.exp(hyper[j])
    return density


@step
def roughness(posterior: Posterior, length_scales: float) -> float:
    """The log of the outer length scales that the window travels, within the tilt's range."""
    return math.log(min(max(length_scales, 1.0), TILTED_SPEED * posterior.periods))


@step
def log_tilt(posterior: Posterior, state: Layers) -> float:
    length_scales = travelled(state, posterior.outer_layer)
    if not posterior.stratum[0] < length_scales <= posterior.stratum[1]:
        return -math.inf
    return posterior.tilt * roughness(posterior, length_scales)
