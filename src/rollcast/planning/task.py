"""All that one fit is handed, which is what its key hashes; and what it does with that."""

import hashlib
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import PER_YEAR
from rollcast.data.transforms import transformed
from rollcast.fingerprint import digest
from rollcast.models.base import Forecast, Model
from rollcast.models.window import Bounds, Window
from rollcast.store.draws import write_draws
from rollcast.store.posteriors import write_posterior


@dataclass(frozen=True)
class Recipe:
    """What a model's fits of the same targets share."""

    settings: dict[str, Any]
    own_code: str  # digest of a user's function's file
    transforms: list[tuple[str, str]]  # of the series that it sees, in order
    targets: list[str]
    variable: str | None  # the one series of a univariate fit
    horizons: int
    seed: int
    frequency: str
    bounds: dict[str, dict[str, float]]

    @cached_property
    def digest(self) -> str:
        return digest(asdict(self))


class Task(NamedTuple):
    recipe: Recipe
    origin: str
    first: str  # period of the window
    last: str  # period of the window: the origin, unless a vintage ends early
    vintage: str
    published: dict[str, Floats]  # each series' values up to `last`, as far back as they are used

    def digest(self) -> str:
        """Of published values, since logarithms differ in the last bit between CPUs."""
        names = [self.recipe.digest, self.origin, self.first, self.last, self.vintage]
        running = hashlib.sha256(" ".join(names).encode())
        for values in self.published.values():
            running.update(values.data)
        return running.hexdigest()

    def forecast(self, model: Model) -> Forecast:
        rng = random_stream(self.recipe.seed, self.origin, self.recipe.variable)
        return checked(model.fit(self.window(), self._unseen() + self.recipe.horizons, rng))

    def store(self, forecast: Forecast, draws: Path, posterior: Path, made: dict[str, Any]) -> None:
        """`made` says by what code and where. Nothing says when, so a refit has the same bytes."""
        recipe, kept = self.recipe, levels_kept(self.recipe.frequency)
        recent = {name: self.published[name][-kept:].tolist() for name in recipe.targets}
        lineage = made | {
            "origin": self.origin,
            "first": self.first,
            "last": self.last,
            "vintage": self.vintage,
            "variable": recipe.variable,
            "frequency": recipe.frequency,
            "first_horizon": 1 - self._unseen(),
            "transforms": dict(recipe.transforms),
            "targets": recipe.targets,
            "last_levels": {
                name: [None if np.isnan(level) else level for level in levels]
                for name, levels in recent.items()
            },
            "settings": recipe.settings,
            "seed": recipe.seed,
            "own_files": forecast.own_files,
        }
        if forecast.posterior:  # first, since the draw file is the sign that the fit is done
            lineage["posterior"] = write_posterior(posterior, forecast.posterior)
        write_draws(draws, forecast, lineage)

    def window(self) -> Window:
        rows = max(map(len, self.published.values()))
        values = np.full((rows, len(self.published)), np.nan)
        for column, series in enumerate(self.published.values()):
            values[-series.size :, column] = series
        periods = pd.period_range(end=self.last, periods=rows, freq=self.recipe.frequency)
        raw = pd.DataFrame(values, periods, list(self.published))
        data = transformed(raw, dict(self.recipe.transforms)).loc[self.first :]
        return Window(
            data,
            tuple(self.recipe.targets),
            published=raw,
            transforms=dict(self.recipe.transforms),
            bounds={name: Bounds(**stated) for name, stated in self.recipe.bounds.items()},
        )

    def _unseen(self) -> int:
        """Periods up to the origin that its vintage lacks."""
        origin, last = (pd.Period(end, self.recipe.frequency) for end in (self.origin, self.last))
        return int((origin - last).n)


def levels_kept(frequency: str) -> int:
    """Enough of a target to turn a path back into levels, yearly growth or annual averages."""
    return 2 * PER_YEAR[frequency] + 2


def random_stream(seed: int, origin: str, variable: str | None) -> np.random.Generator:
    """Independent of the key and the order of jobs, so that refactoring changes no draw."""
    return np.random.default_rng([seed, int(digest([origin, variable]), 16)])


def checked(forecast: Forecast) -> Forecast:
    arrays = [forecast.value, forecast.location, forecast.scale, forecast.dof]
    if len({array.shape for array in arrays}) > 1:
        raise ValueError("a forecast's value, location, scale and dof should have one shape")
    largest = np.finfo(np.float32).max
    if not all(np.all(np.abs(array) < largest) for array in arrays[:2]):
        raise ArithmeticError("some draws are not finite. Are the series' transforms stationary?")
    if np.any((forecast.scale <= 0) | (forecast.scale > largest) | (forecast.dof <= 2)):
        raise ArithmeticError(
            "a scale is not positive and finite, or degrees of freedom not above 2"
        )
    return forecast
