"""The deep GP's chains. Each starts, learns its tilt, samples under it, and undoes it."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.deep_gp import DeepGp
from rollcast.models.deep_gp.bias import defend
from rollcast.models.deep_gp.lattice import make_filter
from rollcast.models.deep_gp.layers import CAPACITY, new_layers
from rollcast.models.deep_gp.moves import Posterior, new_chain
from rollcast.models.deep_gp.walk import Records, new_records, walk
from rollcast.models.precision import monte_carlo_errors
from rollcast.models.streams import each_chain

RECORDS_PER_DRAW = 2
# The prior is cut off where a layer's inputs span more length scales than this a period. There
# the layer is white noise, and the default priors have next to no mass.
MAX_LENGTH_SCALES = 4


def new_posterior(y: Floats, kernel: str, shape: float, rates: Floats) -> Posterior:
    filter = make_filter(kernel)
    max_knots = int(MAX_LENGTH_SCALES * max(y.size, 100) / filter.spacing)
    return Posterior(filter, y, shape, rates, min(max_knots, CAPACITY))


def run_chains(posterior: Posterior, model: DeepGp, horizons: int, rng: Generator) -> Records:
    """Records by (chain, draw). Windows differ in how many chains they need."""
    chains: list[Records] = []

    def run(number: int, stream: Generator) -> Records:
        dispersed = (len(chains) + number) % 2 == 0
        short = dispersed if model.start == "dispersed" else model.start == "short"
        return _run_chain(posterior, model, horizons, short, stream)

    chains += each_chain(run, model.chains, rng)
    while 1 < len(chains) < model.max_chains:
        location, scale = np.stack([(chain.location, chain.scale) for chain in chains], axis=1)
        if max(monte_carlo_errors(location, scale)) <= model.tolerance:
            break
        chains += each_chain(run, min(2, model.max_chains - len(chains)), rng)
    return Records(*map(np.stack, zip(*chains, strict=True)))


def _run_chain(
    posterior: Posterior, effort: DeepGp, horizons: int, start_short: bool, rng: Generator
) -> Records:
    """Equally weighted draws, in the order in which the chain met them."""
    depth, points = posterior.rates.size - 1, posterior.y.size
    time = np.arange(points + horizons) / (points - 1) - 0.5
    chain, extended = new_chain(posterior, time[:points]), new_layers(depth, time)
    nothing = new_records(0, depth, points, horizons)
    for _ in range(1000):
        chain.current.hyper[:] = _draw_start(posterior, start_short, rng)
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
