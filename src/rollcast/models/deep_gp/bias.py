"""A learned tilt of the posterior that lets a chain travel between its modes.

The modes differ in how rough the whole warp is, and in which layer makes it so. They connect
where the noise g is so large that the data say little, which the posterior itself never visits.
Warm-up piles up a penalty wherever the chain has been in the plane of roughness and log g
(well-tempered metadynamics: Barducci, Bussi and Parrinello 2008). The tilt is then frozen, and
importance weights undo it exactly.
"""

import math

import numpy as np

from rollcast.arrays import Floats
from rollcast.sampling.jit import step

STEP = 0.75  # of the table, in both directions
# Below the lowest g the tilt is flat: pushing there only leads into traps of negligible mass.
LOWEST_LOG_NOISE, HIGHEST_LOG_NOISE = -0.75, 1.5
FLATTENING = 4.0  # the tilted marginal tends to the posterior's to the power 1 / this
FIRST_PENALTY = 0.5


def new_bias(points: int) -> Floats:
    """The log tilt by (roughness, log g): bilinear inside the table, and constant outside."""
    rows = math.ceil(math.log(points) / STEP) + 1
    return np.zeros((rows, round((HIGHEST_LOG_NOISE - LOWEST_LOG_NOISE) / STEP) + 1))


@step
def _cell(bias: Floats, hyper: Floats) -> tuple[int, int, float, float]:
    roughness = 0.0  # log of the nominal number of length scales in the window
    for layer in range(hyper.size - 1):
        roughness -= 0.5 * hyper[layer]
    rows, columns = bias.shape
    row = min(max(roughness / STEP, 0.0), rows - 1.000001)
    column = min(max((hyper[-1] - LOWEST_LOG_NOISE) / STEP, 0.0), columns - 1.000001)
    return int(row), int(column), row % 1.0, column % 1.0


@step
def bias_at(bias: Floats, hyper: Floats) -> float:
    i, j, down, right = _cell(bias, hyper)
    upper = (1 - right) * bias[i, j] + right * bias[i, j + 1]
    lower = (1 - right) * bias[i + 1, j] + right * bias[i + 1, j + 1]
    return (1 - down) * upper + down * lower


@step
def discourage(bias: Floats, hyper: Floats) -> None:
    """Lower the tilt around a visited point, by less the lower it already is."""
    i, j, down, right = _cell(bias, hyper)
    height = FIRST_PENALTY * math.exp(bias_at(bias, hyper) / (FLATTENING - 1))
    bias[i, j] -= height * (1 - down) * (1 - right)
    bias[i, j + 1] -= height * (1 - down) * right
    bias[i + 1, j] -= height * down * (1 - right)
    bias[i + 1, j + 1] -= height * down * right


def defend(bias: Floats) -> None:
    """Mix the tilted law half and half with the posterior itself, which bounds the weights."""
    bias -= bias.min()
    posterior = np.exp(-bias * FLATTENING / (FLATTENING - 1))
    bias[:] = np.logaddexp(0, bias + np.log(posterior.sum() / np.sum(posterior * np.exp(bias))))
