"""The deep GP's sampler: sequential Monte Carlo (Del Moral, Doucet and Jasra 2006).

No single chain crosses between this posterior's modes often enough to weigh them. So a *chain*
here is a population, which starts from the prior and takes in the likelihood by degrees. At each
stage the particles are reweighted, resampled and moved, and a mode grows as its evidence comes in.
The prior all but rules out the short modes, so it starts tilted towards them.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.errors import InputError
from rollcast.models.deep_gp import SHORT_MODE, DeepGp
from rollcast.models.deep_gp.layers import new_layers
from rollcast.models.deep_gp.moves import Levels, new_levels
from rollcast.models.deep_gp.particles import Particles, new_particles, offspring
from rollcast.models.deep_gp.posterior import MIN_NOISE, Posterior
from rollcast.models.deep_gp.records import Records, mixed, new_records, record
from rollcast.models.precision import monte_carlo_errors
from rollcast.models.streams import each_chain

# The default prior falls off as exp(-3 roughness). Good warps are hard to find, so deep models
# start with a greater tilt than that. It fades in time to revive the flat mode where that matters.
FIRST_TILTS, FADING = {1: 3.0, 2: 4.2, 3: 4.2}, 1.2
KEPT_SHARE = 0.9  # a stage goes as far as leaves this effective share of the particles
STRIDES = np.geomspace(1, 1e-6, 64)  # that a stage can take, as shares of the way that is left
PARAMETER_SDS = 3.5  # the unit of a parameter's error: at the default tolerance, R-hat is then 1.06
CANDIDATES = 10  # drawn for each first particle
FIRST_STAGE = 10  # times as many steps as the others: they are cheap, and forget the start


class Chain(NamedTuple):
    records: Records  # equally weighted draws, in random order
    log_mass: float  # of its particles together: their number times the evidence, up to a factor


def run_chains(posterior: Posterior, model: DeepGp, horizons: int, rng: Generator) -> Records:
    """Records by chain. Windows differ in how many particles they need, so chains double."""
    chains: list[Chain] = []
    size, more = 0, model.particles

    def grow(number: int, stream: Generator) -> Chain:
        new = _anneal(posterior, model, more, horizons, stream)
        return _pooled(chains[number], new, stream) if chains else new

    while True:
        chains, size = each_chain(grow, model.chains, rng), size + more
        drawn = Records(*map(np.stack, zip(*(chain.records for chain in chains), strict=True)))
        more = min(size, model.max_particles - size)
        if model.chains == 1 or more <= 0 or _error(drawn) <= model.tolerance:
            return drawn


def _error(drawn: Records) -> float:
    """The largest standard error: of a forecast, of the short mode's mass, or of a parameter."""
    short = np.mean(drawn.travelled > SHORT_MODE, axis=1)
    hyper = drawn.hyper.mean(axis=1) / (PARAMETER_SDS * drawn.hyper.std(axis=(0, 1)))
    spread = np.column_stack([short, hyper]).std(axis=0, ddof=1).max() / np.sqrt(short.size)
    return float(max(spread, *monte_carlo_errors(drawn.location, drawn.scale)))


def _pooled(old: Chain, new: Chain, rng: Generator) -> Chain:
    """By their evidence, so a population that missed the best mode counts for little."""
    log_mass = np.logaddexp(old.log_mass, new.log_mass)
    return Chain(mixed(old.records, new.records, np.exp(new.log_mass - log_mass), rng), log_mass)


def _anneal(posterior: Posterior, model: DeepGp, size: int, horizons: int, rng: Generator) -> Chain:
    depth, points = posterior.rates.size - 1, posterior.y.size
    time = np.arange(points + horizons) / (points - 1) - 0.5
    levels, power, log_mass = new_levels(posterior, time[:points]), 0.0, np.log(size)
    particles = _first_particles(posterior, levels, model, size, rng)
    while power < 1:
        power, log_weights = _next_stage(particles, depth, power)
        log_mass += np.logaddexp.reduce(log_weights) - np.log(size)
        parents = _resample(log_weights, size if power < 1 else max(size, model.draws), rng)
        stage = posterior._replace(power=power, tilt=_tilt(depth, power))
        particles = offspring(stage, levels, particles, parents, model.steps, rng)
    chosen = rng.permutation(len(particles.hyper))[: model.draws]
    records = new_records(particles.hyper[chosen], points, horizons)
    record(posterior, levels[0], particles, chosen, new_layers(depth, time), records, rng)
    return Chain(records, log_mass)


def _tilt(depth: int, power: Any) -> Any:
    return FIRST_TILTS[depth] * (1 - power**FADING)


def _first_particles(
    posterior: Posterior, levels: Levels, model: DeepGp, size: int, rng: Generator
) -> Particles:
    """From the tilted prior: resampled from thetas whose tails reach further down, then moved."""
    depth = posterior.rates.size - 1
    prior = posterior._replace(power=0.0, tilt=_tilt(depth, 0))
    # Off the Gamma shapes, so that the length scales multiply to a few periods at any depth.
    lowered = np.append(np.full(depth, min(1.5, prior.shape) * (1 - depth / 10.5)), 0)
    drawn = rng.gamma(prior.shape - lowered, 1 / prior.rates, (CANDIDATES * size, depth + 1))
    blank = new_particles(np.log(drawn.clip(1e-300)))
    found = offspring(prior, levels, blank, np.arange(len(drawn)), 0, rng)
    allowed = np.isfinite(found.likelihood) & (drawn[:, -1] > MIN_NOISE)
    if model.start != "dispersed":
        allowed &= (found.roughness > np.log(SHORT_MODE)) == (model.start == "short")
    if not allowed.any():
        raise InputError("these priors leave no room to start. Lower theta_rates or noise_rate.")
    log_weights = np.where(allowed, found.hyper @ lowered + prior.tilt * found.roughness, -np.inf)
    parents = _resample(log_weights, size, rng)
    moved = offspring(prior, levels, found, parents, FIRST_STAGE * model.steps, rng)
    return offspring(posterior, levels, moved, np.arange(size), 0, rng)  # for their likelihoods


def _next_stage(particles: Particles, depth: int, power: float) -> tuple[float, Floats]:
    """Its power, and the log weights that take the particles there."""
    powers = 1 - (1 - power) * (1 - STRIDES[:, None])
    fading = _tilt(depth, powers) - _tilt(depth, power)
    log_weights = (powers - power) * particles.likelihood + fading * particles.roughness
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    shares = weights.mean(axis=1) ** 2 / np.mean(weights**2, axis=1)
    longest = np.append(shares[:-1] >= KEPT_SHARE, True).argmax()
    return float(powers[longest, 0]), log_weights[longest]


def _resample(log_weights: Floats, count: int, rng: Generator) -> Integers:
    """Systematic, so that weights which are nearly equal lose next to nobody."""
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    marks = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return np.searchsorted(cumulative, marks)
