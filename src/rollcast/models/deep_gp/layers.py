"""The state of a deep GP: a stack of lattice processes, each the input of the next."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.deep_gp.lattice import Filter, evaluate, touched
from rollcast.sampling.jit import index, step

CAPACITY = 1 << 16  # knots in a layer's lattice; input 0 lies in the middle


class Layers(NamedTuple):
    """Layer 0 is the innermost. The lattices are unbounded in principle: knots outside `span`
    have no bearing on the data, so they are forgotten, and drawn afresh when next touched."""

    hyper: Floats  # (depth + 1,): each layer's log theta, then log g
    knots: Floats  # (depth, CAPACITY)
    span: Integers  # (depth, 2): the first knot held, and one past the last
    values: Floats  # (depth + 1, points): time, then each layer's output
    positions: Floats  # (depth, points): each layer's input on its lattice
    slopes: Floats  # (depth, points): of each layer's output in its input
    scales: Floats  # tau, the outer layer's sd, and the noise sd


def new_layers(depth: int, time: Floats) -> Layers:
    values = np.zeros((depth + 1, time.size))
    values[0] = time
    return Layers(
        hyper=np.zeros(depth + 1),
        knots=np.zeros((depth, CAPACITY)),
        span=np.zeros((depth, 2), np.int64),
        values=values,
        positions=np.zeros((depth, time.size)),
        slopes=np.zeros((depth, time.size)),
        scales=np.ones(2),
    )


@step
def _copy(source: Floats, target: Floats) -> None:
    for i in range(source.size):
        target[i] = source[i]


@step
def copy_draw(source: Layers, target: Layers, depth: int) -> None:
    """Copy the hyperparameters, and the knots of the first `depth` layers."""
    _copy(source.hyper, target.hyper)
    _copy(source.scales, target.scales)
    for layer in range(depth):
        first, end = source.span[layer, 0], source.span[layer, 1]
        target.span[layer, 0], target.span[layer, 1] = first, end
        _copy(source.knots[layer, first:end], target.knots[layer, first:end])


@step
def copy_layers(source: Layers, target: Layers, depth: int) -> None:
    """As `copy_draw`, with what the first `depth` layers give at the data."""
    copy_draw(source, target, depth)
    for layer in range(depth):
        _copy(source.values[layer + 1], target.values[layer + 1])
        _copy(source.slopes[layer], target.slopes[layer])


@step
def stretch(filter: Filter, layers: Layers, layer: int) -> float:
    """Lattice positions per unit of a layer's input."""
    return math.exp(min(-0.5 * layers.hyper[layer], 50.0)) / filter.spacing


@step
def place(filter: Filter, layers: Layers, layer: int, max_knots: int) -> bool:
    """Put a layer's inputs on its lattice; false if they spread over too many knots."""
    inputs, positions = layers.values[layer], layers.positions[layer]
    factor, edge = stretch(filter, layers, layer), CAPACITY / 2 - 2 * filter.taps
    for i in range(inputs.size):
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
        knots, positions = layers.knots[layer], layers.positions[layer]
        first, end = touched(filter, positions)
        held_first, held_end = layers.span[layer, 0], layers.span[layer, 1]
        for k in range(first, end):
            if not held_first <= k < held_end:
                knots[index(k)] = rng.standard_normal()
        layers.span[layer, 0], layers.span[layer, 1] = first, end
        evaluate(filter, knots, positions, layers.values[layer + 1], layers.slopes[layer])
        factor = stretch(filter, layers, layer)
        for i in range(positions.size):
            layers.slopes[layer, i] *= factor
    return True
