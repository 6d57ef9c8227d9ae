"""A population of states of the deep GP, and the kernel that moves them all."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.layers import Layers, copy, place, propagate, travelled
from rollcast.models.deep_gp.moves import Levels, log_likelihood, new_levels, walk
from rollcast.models.deep_gp.noise import Noise, new_noise, update_inflations
from rollcast.models.deep_gp.posterior import Posterior, roughness
from rollcast.sampling.jit import kernel, step


class Particles(NamedTuple):
    """The outer layer is integrated out, so only latent layers have knots."""

    hyper: Floats  # (size, depth + 1)
    inflation: Floats  # (size, points): of the noise's variance
    span: Integers  # (size, depth - 1, 2): empty where knots are yet to be drawn
    knots: Floats  # flat, since a rough layer has a hundred times a smooth one's
    start: Integers  # (size,): of each particle's knots
    log_likelihood: Floats  # (size,), like the next two
    length_scales: Floats  # of the outer layer, that the window travels
    roughness: Floats


class Population(NamedTuple):
    particles: Particles
    log_weights: Floats  # (size,): the weights add up to an estimate of their law's whole mass


class Scratch(NamedTuple):
    levels: Levels
    noise: Noise


def new_scratch(posterior: Posterior) -> Scratch:
    return Scratch(new_levels(posterior), new_noise(posterior))


def new_particles(hyper: Floats, inflation: Floats, knots: int = 0) -> Particles:
    size, depth = len(hyper), hyper.shape[1] - 1
    span, start = np.zeros((size, depth - 1, 2), np.int64), np.zeros(size, np.int64)
    return Particles(hyper, inflation, span, np.zeros(knots), start, *np.zeros((3, size)))


def joined(several: list[Particles]) -> Particles:
    together = Particles._make(map(np.concatenate, zip(*several, strict=True)))
    knots_before = np.cumsum([0, *(one.knots.size for one in several[:-1])])
    together.start[:] += np.repeat(knots_before, [one.start.size for one in several])
    return together


def every_nth(particles: Particles, n: int) -> Particles:
    thinned = Particles._make(np.ascontiguousarray(array[::n]) for array in particles)
    return thinned._replace(knots=particles.knots)


def resample(log_weights: Floats, count: int, rng: Generator) -> Integers:
    """Systematic, so that weights which are nearly equal lose next to nobody."""
    cumulative = np.cumsum(np.exp(log_weights - log_weights.max()))
    marks = (np.arange(count) + rng.random()) / count * cumulative[-1]
    return np.searchsorted(cumulative, marks)


def offspring(
    posterior: Posterior,
    scratch: Scratch,
    old: Particles,
    parents: Integers,
    steps: int,
    rng: Generator,
) -> Particles:
    """Copy each parent. The copy updates its inflations, and then takes its Metropolis steps."""
    new = new_particles(old.hyper[parents], old.inflation[parents], old.knots.size)
    done = knots_used = 0
    while done < parents.size:
        room = knots_used + 2 * posterior.outer_layer * posterior.max_knots
        new = new._replace(knots=np.concatenate([new.knots, np.zeros(room)]))
        done, knots_used = _move(
            posterior, *scratch, old, parents, new, done, knots_used, steps, rng
        )
    return new._replace(knots=new.knots[:knots_used])


@kernel
def _move(
    posterior: Posterior,
    levels: Levels,
    noise: Noise,
    old: Particles,
    parents: Integers,
    new: Particles,
    done: int,
    knots_used: int,
    steps: int,
    rng: Generator,
) -> tuple[int, int]:
    """Returns `done` and `knots_used`. Not all are done if the room for knots ran out."""
    outer = posterior.outer_layer
    level = levels[outer]
    state = level.state
    for child in range(done, parents.size):
        if knots_used + outer * posterior.max_knots > new.knots.size:
            return child, knots_used
        if not unpack(posterior, old, parents[child], state, posterior.max_knots, rng):
            new.log_likelihood[child] = -math.inf
            continue
        copy(new.inflation[child], noise.inflation)
        moves_inflations = steps > 0 and posterior.power > 0 and posterior.dof < math.inf
        if moves_inflations and place(posterior.filter, state, outer, posterior.max_knots):
            found = update_inflations(posterior, noise, level.kalman, state, rng)
            copy(noise.inflation, new.inflation[child])
        else:
            found = log_likelihood(posterior, level, noise, state, outer)
        new.log_likelihood[child] = walk(posterior, levels, noise, outer, found, steps, rng)
        new.length_scales[child] = travelled(state, outer)
        new.roughness[child] = roughness(posterior, new.length_scales[child])
        knots_used = _pack(state, new, child, knots_used)
    return parents.size, knots_used


@step
def _pack(state: Layers, particles: Particles, number: int, at: int) -> int:
    """Keep the state as a particle, with its knots from `at`. Returns where they end."""
    copy(state.hyper, particles.hyper[number])
    particles.start[number] = at
    for layer in range(particles.span.shape[1]):
        first, end = state.span[layer, 0], state.span[layer, 1]
        particles.span[number, layer, 0], particles.span[number, layer, 1] = first, end
        copy(state.knots[layer, first:end], particles.knots[at:])
        at += end - first
    return at


@step
def unpack(
    posterior: Posterior,
    particles: Particles,
    number: int,
    state: Layers,
    max_knots: int,
    rng: Generator,
) -> bool:
    """Make a particle the state, with its latent layers worked out; false if one does not fit."""
    at = particles.start[number]
    copy(particles.hyper[number], state.hyper)
    for layer in range(posterior.outer_layer):
        first, end = particles.span[number, layer, 0], particles.span[number, layer, 1]
        state.span[layer, 0], state.span[layer, 1] = first, end
        copy(particles.knots[at : at + end - first], state.knots[layer, first:end])
        at += end - first
    return propagate(posterior.filter, state, 0, posterior.outer_layer, max_knots, rng)
