"""The driver of every sampler: advance the chains until the forecast is precise enough."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator
lazy from joblib import Parallel, delayed

from rollcast.models.base import Forecast
from rollcast.models.precision import monte_carlo_errors

Arrays = dict[str, np.ndarray]

# An estimate is likelier to pass when it is too low, so the driver aims below the tolerance.
AIM = 0.9


class Chain(Protocol):
    """One independent run of a sampler, on a random stream of its own."""

    def advance(self) -> None:
        """Do the first block of work, or one more. Blocks should grow geometrically."""

    def can_advance(self) -> bool:
        """Whether its budget, which counts work and never seconds, allows another block."""

    def draws(self) -> Arrays:
        """Its present posterior draws, and whatever else a forecast from them needs."""


class Sampled(NamedTuple):
    posterior: Arrays  # the chains' draws, stacked along a new first axis
    forecast: Forecast
    error: float  # NaN if the chains are too few or too short to tell


def run_to_tolerance(
    new_chain: Callable[[Generator], Chain],
    forecast: Callable[[Arrays, Generator], Forecast],
    chains: int,
    tolerance: float,
    rng: Generator,
) -> Sampled:
    """Chains take turns, unless joblib's `parallel_config` allows threads. Draws are the same."""
    sampling_stream, forecast_stream = rng.spawn(2)
    running = [new_chain(stream) for stream in sampling_stream.spawn(chains)]
    while True:
        Parallel(require="sharedmem")(delayed(chain.advance)() for chain in running)
        posterior = stacked([chain.draws() for chain in running])
        # A copy, so that the last forecast does not depend on how many came before it.
        paths = forecast(posterior, deepcopy(forecast_stream))
        error = forecast_error(paths)
        is_spent = not all(chain.can_advance() for chain in running)
        if error <= AIM * tolerance or np.isnan(error) or is_spent:
            return Sampled(posterior, paths, error)


def forecast_error(forecast: Forecast) -> float:
    """In predictive sds. However well chains agree, n paths tell a centre only to 1 / sqrt(n)."""
    chains, draws = forecast.value.shape[:2]
    errors = monte_carlo_errors(forecast.location, forecast.scale)
    return float(np.max([*errors, (chains * draws) ** -0.5]))


def stacked(several: Sequence[Arrays]) -> Arrays:
    """Along a new first axis."""
    return concatenated([{name: array[None] for name, array in one.items()} for one in several])


def concatenated(several: Sequence[Arrays]) -> Arrays:
    """Along the first axis. Where the other axes differ in length, they are padded with zeros."""
    together = {}
    for name, first in several[0].items():
        shapes = np.array([one[name].shape for one in several])
        together[name] = np.zeros((shapes[:, 0].sum(), *shapes[:, 1:].max(axis=0)), first.dtype)
        for one, end in zip(several, shapes[:, 0].cumsum(), strict=True):
            rows, *others = one[name].shape
            together[name][(slice(end - rows, end), *map(slice, others))] = one[name]
    return together
