"""One chain of the deep GP: start, learn the tilt, sample under it, and undo it."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp.bias import defend, new_bias
from rollcast.models.deep_gp.lattice import make_filter, new_regression
from rollcast.models.deep_gp.layers import CAPACITY, new_layers
from rollcast.models.deep_gp.moves import Chain, Posterior
from rollcast.models.deep_gp.walk import Records, new_records, walk

RECORDS_PER_DRAW = 2
# The prior is cut off where a layer's inputs span more length scales than this a period. There
# the layer is white noise, and the default priors have next to no mass.
MAX_LENGTH_SCALES = 4


class Effort(NamedTuple):
    warmup: int
    sweeps: int
    draws: int


def new_posterior(y: Floats, kernel: str, shape: float, rates: Floats) -> Posterior:
    filter = make_filter(kernel)
    max_knots = int(MAX_LENGTH_SCALES * max(y.size, 100) / filter.spacing)
    return Posterior(filter, y, shape, rates, min(max_knots, CAPACITY))


def run_chain(
    posterior: Posterior, effort: Effort, horizons: int, start_short: bool, rng: Generator
) -> Records:
    """Equally weighted draws, in the order in which the chain met them."""
    depth, points = posterior.rates.size - 1, posterior.y.size
    time = np.arange(points + horizons) / (points - 1) - 0.5
    current, trial, saved = (new_layers(depth, time[:points]) for _ in range(3))
    fit, extended = new_regression(posterior.filter, points, CAPACITY), new_layers(depth, time)
    chain = Chain(current, trial, saved, fit, np.zeros(points), new_bias(points))
    nothing = new_records(0, depth, points, horizons)
    for _ in range(1000):
        current.hyper[:] = _draw_start(posterior, start_short, rng)
        if walk(posterior, chain, effort.warmup, 1, extended, nothing, rng):
            break
    else:
        raise ValueError("the priors put the length scales far below one period")
    defend(chain.bias)
    records = new_records(RECORDS_PER_DRAW * effort.draws, depth, points, horizons)
    thin = max(round(effort.sweeps / records.log_weight.size), 1)
    walk(posterior, chain, 0, thin, extended, records, rng)
    cumulative = np.cumsum(np.exp(records.log_weight - records.log_weight.max()))
    marks = (np.arange(effort.draws) + rng.random()) / effort.draws * cumulative[-1]
    return Records(*(array[np.searchsorted(cumulative, marks)] for array in records))


def _draw_start(posterior: Posterior, short: bool, rng: Generator) -> Floats:
    """From the prior, with one layer's length scale a few periods if `short`."""
    hyper = np.log(rng.gamma(posterior.shape, 1 / posterior.rates))
    if short:
        periods = np.exp(rng.uniform(0.5, 2.5))
        hyper[rng.integers(hyper.size - 1)] = 2 * np.log(periods / posterior.y.size)
    return hyper
