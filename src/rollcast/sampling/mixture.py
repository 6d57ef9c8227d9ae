"""Which component of a Gaussian mixture each observation came from."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.elementary import WIDTH, exp
from rollcast.sampling.jit import step
from rollcast.sampling.lanes import full, load, store, where


class Mixture(NamedTuple):
    """The last component must be the widest: densities are taken relative to it."""

    log_peak: Floats  # (components,): log of weight / sd
    mean: Floats
    precision: Floats
    scratch: Floats  # (components, WIDTH)


def new_mixture(weight: Floats, mean: Floats, variance: Floats) -> Mixture:
    return Mixture(
        np.log(weight / np.sqrt(variance)), mean, 1 / variance, np.zeros((weight.size, WIDTH))
    )


def log_chi_square() -> Mixture:
    """The approximation of Omori, Chib, Shephard and Nakajima (2007), table 1."""
    table = np.array([
        (0.00609, 1.92677, 0.11265), (0.04775, 1.34744, 0.17788), (0.13057, 0.73504, 0.26768),
        (0.20674, 0.02266, 0.40611), (0.22715, -0.85173, 0.62699), (0.18842, -1.97278, 0.98583),
        (0.12047, -3.46788, 1.57469), (0.05591, -5.55246, 2.54498), (0.01575, -8.68384, 4.16591),
        (0.00115, -14.65000, 7.33342),
    ])  # fmt: skip
    return new_mixture(*table.T.copy())


@step
def draw_components(mixture: Mixture, values: Floats, size: int, rng: Generator) -> None:
    """Replace `size` values by their components' numbers. `values` has WIDTH elements to spare."""
    last, scratch = mixture.mean.size - 1, mixture.scratch
    heights = scratch[last]
    for start in range(0, size, WIDTH):
        x = load(values, start, WIDTH)
        gap = x - mixture.mean[last]
        widest = gap * gap * (0.5 * mixture.precision[last]) - mixture.log_peak[last]
        cumulative = full(0.0, WIDTH)
        for k in range(last):
            gap = x - mixture.mean[k]
            exponent = widest + mixture.log_peak[k] - gap * gap * (0.5 * mixture.precision[k])
            cumulative += exp(exponent)
            store(scratch, k * WIDTH, cumulative)
        for lane in range(WIDTH):
            heights[lane] = rng.random()
        height = load(heights, 0, WIDTH) * (cumulative + 1.0)
        chosen = full(0.0, WIDTH)
        for k in range(last):
            chosen += where(load(scratch, k * WIDTH, WIDTH) <= height, full(1.0, WIDTH), 0.0)
        store(values, start, chosen)
