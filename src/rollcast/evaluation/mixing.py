"""A pool's draws, from its members' draws and their weights."""

from collections.abc import Mapping, Sequence

import numpy as np

from rollcast.arrays import Floats
from rollcast.evaluation.predictive import BATCHES, Predictive

GOLDEN_RATIO = (1 + 5**0.5) / 2
Forecasts = dict[str, Predictive]  # by target


def mixture(members: Sequence[Forecasts], weights: Mapping[str, Floats]) -> Forecasts:
    """Each target's whole paths, from each member in proportion to its weight for that target.

    The pool has two places for each draw of its largest member, so it is no noisier than its
    members. Each place is filled by one member, with the draw that it has at that position.
    Targets that get the same member at a place therefore stay joint.
    """
    largest = max(draws.size for member in members for draws in member.values())
    lots = _lots(-(-largest // BATCHES) * BATCHES)
    mixed = {}
    for target, shares in weights.items():
        chosen = np.searchsorted(np.cumsum(shares), lots)
        parts = [members[number][target] for number in np.unique(chosen)]
        arrays = [np.empty((len(array), lots.size)) for array in parts[0]]
        for number, part in zip(np.unique(chosen), parts, strict=True):
            places = np.flatnonzero(chosen == number)
            positions = places * part.size // lots.size
            for pooled, own in zip(arrays, part, strict=True):
                pooled[:, places] = own.reshape(len(own), part.size)[:, positions]
        each = lots.size // BATCHES
        mixed[target] = Predictive(*(array.reshape(len(array), BATCHES, each) for array in arrays))
    return mixed


def _lots(draws: int) -> Floats:
    """Two numbers in (0, 1) for each draw, which decide the members that fill its two places.

    Together they cover (0, 1) evenly, so shares are exact, and so nearly do those of any stretch
    of draws, such as a batch. A draw's two are half apart: only a member with over half of the
    weight can fill both.
    """
    ranks = np.argsort(np.argsort(np.arange(draws) * GOLDEN_RATIO % 1))
    return ((ranks[:, None] + np.array([0.25, 0.75 + draws / 2])) / draws % 1).ravel()


def mixture_in_blocks(members: Sequence[Forecasts], weights: Mapping[str, Floats]) -> Forecasts:
    """As pools were mixed in the first release, whose stored runs must still verify."""
    shares = next(iter(weights.values()))  # all targets had the same
    sizes = np.array([min(member[target].size for target in weights) for member in members])
    total = min(4000, np.min(sizes / np.maximum(shares, 1e-9)))
    ends = np.round(np.cumsum(shares) * max(total // BATCHES, 2)).astype(int)
    counts = BATCHES * np.diff(ends, prepend=0)
    mixed = {}
    for target in weights:
        parts = [
            member[target].thinned(count, phase=number / len(members))
            for number, (member, count) in enumerate(zip(members, counts, strict=True))
            if count
        ]
        arrays = zip(*parts, strict=True)
        mixed[target] = Predictive(*(np.concatenate(blocks, axis=2) for blocks in arrays))
    return mixed
