"""Draws as scoring uses them: one variable's, in batches whose spread is the Monte Carlo error."""

from typing import NamedTuple

import numpy as np

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.data.levels import extend_levels, quantity_of
from rollcast.store.draws import MEASURES, StoredFit

BATCHES = 4  # at least; a fit with more chains has one batch a chain


class Predictive(NamedTuple):
    """Each array is (horizon, batch, draw). A point forecast is a single draw."""

    value: Floats
    location: Floats
    scale: Floats
    dof: Floats
    levels: Floats  # recent ones and then a path's; no rows unless they were asked for

    @property
    def size(self) -> int:
        return int(self.value[0].size)

    def thinned(self, draws: int, phase: float = 0) -> Predictive:
        """Evenly spaced, so that a fit's variables keep the same draws and stay joint."""
        kept = ((np.arange(draws) + phase) * self.size // draws).astype(int)
        arrays = (array.reshape(len(array), self.size)[:, kept] for array in self)
        return Predictive(
            *(array.reshape(len(array), BATCHES, draws // BATCHES) for array in arrays)
        )


def predictives(stored: StoredFit, with_levels: bool) -> dict[str, Predictive]:
    """By target, from horizon 1 on."""
    lineage, found = stored.lineage, {}
    year, unseen = PER_YEAR[lineage["frequency"]], 1 - lineage["first_horizon"]
    for number, name in enumerate(lineage["targets"]):
        arrays = [_batched(getattr(stored.forecast, measure)[:, :, number]) for measure in MEASURES]
        levels = arrays[0][:0]
        if with_levels:
            past = np.array(lineage["last_levels"][name], float)
            levels = extend_levels(past, arrays[0], lineage["transforms"][name], year)[unseen:]
        found[name] = Predictive._make([*(array[unseen:] for array in arrays), levels])
    return found


def _batched(draws: Floats) -> Floats:
    chains, each, horizons = draws.shape
    batches = max(chains, BATCHES) if chains * each >= 2 * BATCHES else 1
    kept = draws.reshape(-1, horizons)[: chains * each // batches * batches]
    return np.ascontiguousarray(kept.T, float).reshape(horizons, batches, -1)


def derived(source: Predictive, quantity: str, modelled: str, year: int) -> Predictive:
    """Another quantity along the same paths.

    It keeps the draws' densities at horizons where it is a straight line in the modelled value.
    """
    value = quantity_of(source.levels, len(source.value), quantity, modelled, year)
    x, y = (array - array.mean(axis=(1, 2), keepdims=True) for array in (source.value, value))
    xx, xy, yy = (np.sum(product, axis=(1, 2), keepdims=True) for product in (x * x, x * y, y * y))
    with np.errstate(all="ignore"):
        slope, straight = xy / xx, xy**2 > (1 - 1e-10) * xx * yy
    location = np.where(straight, value + slope * (source.location - source.value), value)
    scale = np.where(straight, np.abs(slope) * source.scale, np.nan)
    return Predictive(value, location, scale, source.dof, source.levels[:0])
