"""The state of a deep GP: a stack of lattice processes, each the input of the next."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.lattice import Filter, evaluate, touched
from rollcast.sampling.elementary import WIDTH, exp
from rollcast.sampling.jit import index, inline, step
from rollcast.sampling.lanes import load, store

CAPACITY = 1 << 16  # knots in a layer's lattice; input 0 lies in the middle
MAX_DEPTH = 3


class Layers(NamedTuple):
    """Layer 0 is the innermost. The lattices are unbounded in principle: knots outside `span`
    have no bearing on the points, so they are forgotten, and drawn afresh when next touched."""

    hyper: Floats  # (depth + 1,): each layer's log theta, then log g
    knots: Floats  # (depth, CAPACITY)
    span: Integers  # (depth, 2): the first knot held, and one past the last
    used: Integers  # (1,): how many points are in use
    values: Floats  # (depth + 1, points): time, then each layer's output
    rates: Floats  # (depth + 1, points): the change in each of those a period
    positions: Floats  # (depth, points): each layer's input on its lattice
    window: int  # how many of the periods were fitted; they span one unit of time
    monotone_layers: int  # how many, from the innermost, give a warp's log speed, not the warp


def new_layers(depth: int, is_monotone: bool, window: int, points: int) -> Layers:
    time = np.arange(points) / (window - 1) - 0.5
    values, rates = np.zeros((2, depth + 1, time.size))
    values[0], rates[0] = time, time[1] - time[0]
    return Layers(
        hyper=np.zeros(depth + 1),
        knots=np.zeros((depth, CAPACITY)),
        span=np.zeros((depth, 2), np.int64),
        used=np.array([time.size]),
        values=values,
        rates=rates,
        positions=np.zeros((depth, time.size)),
        window=window,
        monotone_layers=depth - 1 if is_monotone else 0,
    )


@inline
def copy(source: Floats, target: Floats) -> None:
    for i in range(source.size):
        target[i] = source[i]


@step
def copy_draw(source: Layers, target: Layers, depth: int) -> None:
    """Copy the hyperparameters, and the knots of the first `depth` layers."""
    copy(source.hyper, target.hyper)
    for layer in range(depth):
        first, end = source.span[layer, 0], source.span[layer, 1]
        target.span[layer, 0], target.span[layer, 1] = first, end
        copy(source.knots[layer, first:end], target.knots[layer, first:end])


@step
def copy_layers(source: Layers, target: Layers, depth: int) -> None:
    """As `copy_draw`, with the points and what the first `depth` layers give at them."""
    copy_draw(source, target, depth)
    count = target.used[0] = source.used[0]
    for layer in range(depth + 1):
        copy(source.values[layer, :count], target.values[layer])
        copy(source.rates[layer, :count], target.rates[layer])


@inline
def per_length_scale(layers: Layers, layer: int) -> float:
    """A layer's length scales in one unit of its input."""
    return math.exp(min(-0.5 * layers.hyper[layer], 50.0))


@step
def travelled(layers: Layers, layer: int) -> float:
    """How many of its length scales a layer's input covers in the window, back and forth."""
    rates, distance = layers.rates[layer, : layers.used[0]], 0.0
    for i in range(rates.size):
        distance += abs(rates[i])
    return distance * per_length_scale(layers, layer) * layers.window / rates.size


@step
def place(filter: Filter, layers: Layers, layer: int, max_knots: int) -> bool:
    """Put a layer's inputs on its lattice; false if they spread over too many knots."""
    inputs, positions = layers.values[layer], layers.positions[layer, : layers.used[0]]
    factor, edge = per_length_scale(layers, layer) / filter.spacing, CAPACITY / 2 - 2 * filter.taps
    for i in range(positions.size):
        positions[i] = CAPACITY / 2 + min(max(factor * inputs[i], -edge), edge)
    first, end = touched(filter, positions)
    return end - first <= max_knots


@step
def propagate(
    filter: Filter, layers: Layers, start: int, stop: int, max_knots: int, rng: Generator
) -> bool:
    """Recompute the outputs of layers `start` to `stop` - 1; false if one does not fit."""
    for layer in range(start, stop):
        if not place(filter, layers, layer, max_knots):
            return False
        knots, positions = layers.knots[layer], layers.positions[layer, : layers.used[0]]
        first, end = touched(filter, positions)
        held_first, held_end = layers.span[layer, 0], layers.span[layer, 1]
        for k in range(first, end):
            if not held_first <= k < held_end:
                knots[index(k)] = rng.standard_normal()
        layers.span[layer, 0], layers.span[layer, 1] = first, end
        before, after = layers.rates[layer], layers.rates[layer + 1]
        evaluate(filter, knots, positions, layers.values[layer + 1], after)
        if layer < layers.monotone_layers:
            _integrate_speed(layers.values[layer + 1], before, after, layers.window)
        else:
            factor = per_length_scale(layers, layer) / filter.spacing
            for i in range(positions.size):
                after[i] *= factor * before[i]
    return True


@inline
def _integrate_speed(values: Floats, before: Floats, after: Floats, window: int) -> None:
    """Replace a log speed by the warp that has it (Barnett et al. 2024), and give its rates.

    Like time itself, the warp runs from -1/2 to 1/2 in the window.
    """
    whole = values.size - values.size % WIDTH
    for i in range(0, whole, WIDTH):
        store(after, i, exp(load(values, i, WIDTH)))
    for i in range(whole, values.size):
        after[i] = math.exp(values[i])
    distance = 0.0
    for i in range(values.size):
        after[i] *= before[i]
        distance += after[i]
        values[i] = distance
    start, length = values[0], values[window - 1] - values[0]
    for i in range(values.size):
        after[i] /= length
        values[i] = (values[i] - start) / length - 0.5
