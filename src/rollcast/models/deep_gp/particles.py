"""A population of states of the deep GP, and the kernel that moves them all."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.layers import Layers, copy, propagate
from rollcast.models.deep_gp.moves import Levels, walk
from rollcast.models.deep_gp.posterior import Posterior, roughness
from rollcast.sampling.jit import kernel, step


class Particles(NamedTuple):
    """The outer layer is integrated out, so only latent layers have knots."""

    hyper: Floats  # (size, depth + 1)
    span: Integers  # (size, depth - 1, 2): empty where knots are yet to be drawn
    starts: Integers  # (size + 1,): of each particle's knots
    knots: Floats  # flat, since a rough layer has a hundred times a smooth one's
    likelihood: Floats  # (size,): its log
    roughness: Floats  # (size,)


def new_particles(hyper: Floats, knots: int = 0) -> Particles:
    size, depth = len(hyper), hyper.shape[1] - 1
    span, starts = np.zeros((size, depth - 1, 2), np.int64), np.zeros(size + 1, np.int64)
    return Particles(hyper, span, starts, np.zeros(knots), *np.zeros((2, size)))


def offspring(
    posterior: Posterior,
    levels: Levels,
    old: Particles,
    parents: Integers,
    steps: int,
    rng: Generator,
) -> Particles:
    """Copy each parent, and let the copy take its Metropolis steps."""
    new, done = new_particles(old.hyper[parents], old.knots.size), 0
    while (done := _move(posterior, levels, old, parents, new, done, steps, rng)) < parents.size:
        new = new._replace(knots=np.pad(new.knots, (0, new.knots.size + posterior.max_knots)))
    return new


@kernel
def _move(
    posterior: Posterior,
    levels: Levels,
    old: Particles,
    parents: Integers,
    new: Particles,
    done: int,
    steps: int,
    rng: Generator,
) -> int:
    """Returns how many are done: not all, if the room for knots ran out."""
    outer = posterior.rates.size - 2
    state = levels[outer].state
    for child in range(done, parents.size):
        at = new.starts[child + 1] = new.starts[child]
        if at + outer * posterior.max_knots > new.knots.size:
            return child
        if not unpack(posterior, old, parents[child], state, rng):
            new.likelihood[child] = -math.inf
            continue
        new.likelihood[child] = walk(posterior, levels, outer, steps, rng)
        new.roughness[child] = roughness(posterior, state)
        copy(state.hyper, new.hyper[child])
        for layer in range(outer):
            first, end = state.span[layer, 0], state.span[layer, 1]
            new.span[child, layer, 0], new.span[child, layer, 1] = first, end
            copy(state.knots[layer, first:end], new.knots[at:])
            at += end - first
        new.starts[child + 1] = at
    return parents.size


@step
def unpack(
    posterior: Posterior, particles: Particles, number: int, state: Layers, rng: Generator
) -> bool:
    """Make a particle the state, with its latent layers worked out; false if one does not fit."""
    outer, at = posterior.rates.size - 2, particles.starts[number]
    copy(particles.hyper[number], state.hyper)
    for layer in range(outer):
        first, end = particles.span[number, layer, 0], particles.span[number, layer, 1]
        state.span[layer, 0], state.span[layer, 1] = first, end
        copy(particles.knots[at : at + end - first], state.knots[layer, first:end])
        at += end - first
    return propagate(posterior.filter, state, 0, outer, posterior.max_knots, rng)
