"""Independent chains, each on a random stream of its own."""

from collections.abc import Callable
from typing import TypeVar

from numpy.random import Generator

Result = TypeVar("Result")


def each_chain(
    run: Callable[[int, Generator], Result], chains: int, rng: Generator
) -> list[Result]:
    """One after another, unless joblib's `parallel_config` allows threads. Draws are the same."""
    from joblib import Parallel, delayed

    jobs = (delayed(run)(number, stream) for number, stream in enumerate(rng.spawn(chains)))
    return list(Parallel(require="sharedmem")(jobs))
