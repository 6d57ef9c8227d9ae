"""A latent Gaussian AR(1) path, given noisy observations of it."""

import math

from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.sampling.jit import step


@step
def draw_path(
    persistence: float,
    first_precision: float,
    precision: Floats,
    score: Floats,
    path: Floats,
    rng: Generator,
) -> None:
    """Draw a zero-mean path with unit shocks from its tridiagonal posterior.

    `precision` and `score` hold each observation's precision, and that times its value. Both are
    used up.
    """
    last = path.size - 1
    carried_precision, carried_score = first_precision, 0.0
    for t in range(last + 1):
        onward = persistence * persistence if t < last else 0.0
        variance = 1 / (precision[t] + carried_precision + onward)
        precision[t], score[t] = variance, score[t] + carried_score
        carried_precision = 1 - onward * variance
        carried_score = persistence * variance * score[t]
    following = 0.0
    for t in range(last, -1, -1):
        variance = precision[t]
        own = variance * score[t] + math.sqrt(variance) * rng.standard_normal()
        following = own + variance * persistence * following
        path[t] = following
