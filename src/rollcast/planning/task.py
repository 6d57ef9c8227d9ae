"""All that one fit is handed, which is what its key hashes; and what it does with that."""

import hashlib
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property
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

EARLIER_MONTHS = 12  # of an indicator, before the window: as many as any transform uses up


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
    last: str  # period of the window: the last that was out for all of its series
    vintage: str
    # Each series' values to the end of the edge, as far back as they are used; NaN if not out.
    published: dict[str, Floats]
    as_of: int
    edge: int  # periods after `last`
    months: dict[str, Floats]  # of each indicator, from EARLIER_MONTHS before `first`

    def digest(self) -> str:
        """Of published values, since logarithms differ in the last bit between CPUs."""
        names = [self.recipe.digest, self.origin, self.first, self.last, self.vintage]
        lengths = [f"{name}:{months.size}" for name, months in self.months.items()]
        running = hashlib.sha256(" ".join([*names, f"{self.as_of}+{self.edge}", *lengths]).encode())
        for values in [*self.published.values(), *self.months.values()]:
            running.update(values.data)
        return running.hexdigest()

    @property
    def steps(self) -> int:
        """The periods from the window's end to the last horizon."""
        return self._short_of_origin() + self.recipe.horizons

    def forecast(self, model: Model) -> Forecast:
        rng = random_stream(self.recipe.seed, self.origin, self.recipe.variable)
        return self.completed(checked(model.fit(self.window(), self.steps, rng)))

    def completed(self, forecast: Forecast) -> Forecast:
        """Paths through `steps` as they are stored: from horizon 1 at the latest, and holding each
        value that was out."""
        trained_on = max(-self._short_of_origin(), 0)
        if not trained_on + self.edge:
            return forecast
        values = self._transformed(self._published())[self.recipe.targets].to_numpy()
        return with_known(forecast, values[-trained_on - self.edge :], trained_on)

    def store(self, forecast: Forecast, draws: Path, posterior: Path, made: dict[str, Any]) -> None:
        """`made` says by what code and where. Nothing says when, so a refit has the same bytes."""
        recipe, kept = self.recipe, levels_kept(self.recipe.frequency)
        later = self.edge + max(-self._short_of_origin(), 0)  # than where the stored paths start
        recent = {n: self.published[n][-kept - later :][:kept].tolist() for n in recipe.targets}
        lineage = made | {
            "origin": self.origin,
            "first": self.first,
            "last": self.last,
            "vintage": self.vintage,
            "variable": recipe.variable,
            "frequency": recipe.frequency,
            "first_horizon": 1 - max(self._short_of_origin(), 0),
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
        if self.as_of:
            lineage["as_of"] = self.as_of
        lineage |= self._raggedness()
        if forecast.posterior:  # first, since the draw file is the sign that the fit is done
            lineage["posterior"] = write_posterior(posterior, forecast.posterior)
        write_draws(draws, forecast, lineage)

    def window(self) -> Window:
        raw = self._published()
        data, span = self._transformed(raw), self._periods_between(self.first, self.last) + 1
        end = len(data) - self.edge
        window = Window(
            data.iloc[end - span : end],
            tuple(self.recipe.targets),
            edge=data.iloc[end:],
            published=raw,
            transforms=dict(self.recipe.transforms),
            bounds={name: Bounds(**stated) for name, stated in self.recipe.bounds.items()},
        )
        if not self.months:
            return window
        months = self._published_months()
        monthly = self._transformed(months).iloc[EARLIER_MONTHS:]
        return replace(window, monthly=monthly, monthly_published=months)

    def as_published(self) -> list[pd.DataFrame]:
        """By period; and then by month, if it has indicators."""
        return [self._published(), *([self._published_months()] if self.months else [])]

    def _published(self) -> pd.DataFrame:
        rows = max(map(len, self.published.values()))
        values = np.full((rows, len(self.published)), np.nan)
        for column, series in enumerate(self.published.values()):
            values[-series.size :, column] = series
        end = _period(self.last, self.recipe.frequency) + self.edge
        return pd.DataFrame(values, pd.period_range(end=end, periods=rows), list(self.published))

    def _published_months(self) -> pd.DataFrame:
        first, span = _period(self.first, "Q"), self._periods_between(self.first, self.last) + 1
        rows = max(EARLIER_MONTHS + 3 * span, *map(len, self.months.values()))
        values = np.full((rows, len(self.months)), np.nan)
        for column, series in enumerate(self.months.values()):
            values[: series.size, column] = series
        months = pd.period_range(first.asfreq("M", "start") - EARLIER_MONTHS, periods=rows)
        return pd.DataFrame(values, months, list(self.months))

    def _transformed(self, raw: pd.DataFrame) -> pd.DataFrame:
        return transformed(raw, {name: how for name, how in self.recipe.transforms if name in raw})

    def _raggedness(self) -> dict[str, dict[str, Any]]:
        """For the record: each series' gaps, and its last period if that is not the window's."""
        is_whole = not any(np.isnan(values.sum()) for values in self.published.values())
        if is_whole and not self.edge and not self.months:
            return {}
        gaps, ends = {}, {}
        for raw in self.as_published():
            for name, has_value in zip(raw, raw.notna().to_numpy().T, strict=True):
                rows = np.flatnonzero(has_value)
                if not rows.size:
                    continue
                if holes := np.setdiff1d(np.arange(rows[0], rows[-1]), rows).tolist():
                    gaps[name] = raw.index[holes].astype(str).tolist()
                if (end := str(raw.index[rows[-1]])) != self.last:
                    ends[name] = end
        return {name: found for name, found in [("gaps", gaps), ("known_to", ends)] if found}

    def _short_of_origin(self) -> int:
        """Periods from the window's end to the origin. Negative if later ones were out."""
        return self._periods_between(self.last, self.origin)

    def _periods_between(self, start: str, end: str) -> int:
        frequency = self.recipe.frequency
        return int(_period(end, frequency).ordinal - _period(start, frequency).ordinal)


_period = cache(pd.Period)  # parsing one costs as much as a simple model's arithmetic


def with_known(forecast: Forecast, known: Floats, earlier: int = 0) -> Forecast:
    """Paths that start `earlier` periods sooner, and hold `known`, (period, target), in their first
    periods. It is NaN where nothing is known."""
    padding = [(0, 0), (0, 0), (0, 0), (earlier, 0)]
    cells = np.full((known.shape[1], earlier + forecast.value.shape[-1]), np.nan)
    cells[:, : len(known)] = known.T
    is_fixed = ~np.isnan(cells)
    is_fixed[:, :earlier] = True  # a gap among these stays empty

    def fixed(draws: Floats, value: Floats | float) -> Floats:
        return np.where(is_fixed, value, np.pad(draws, padding))

    return replace(
        forecast,
        value=fixed(forecast.value, cells),
        location=fixed(forecast.location, cells),
        scale=fixed(forecast.scale, np.nan),
        dof=fixed(forecast.dof, np.inf),
    )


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
