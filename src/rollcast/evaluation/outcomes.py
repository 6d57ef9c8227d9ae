"""What happened, and what was known of it when."""

from copy import copy
from typing import Self

import numpy as np
import pandas as pd

from rollcast.arrays import Floats, Integers
from rollcast.data.frequencies import PER_YEAR
from rollcast.data.levels import CUMULATIVE, change_between
from rollcast.data.transforms import TRANSFORMS
from rollcast.inputs.delays import Delays
from rollcast.models.window import Bounds
from rollcast.planning.plan import Fit, Plan


class Outcomes:
    """Every transform is taken within one vintage, since levels are rebased between them."""

    def __init__(self, plan: Plan, vintages: dict[str, pd.DataFrame]) -> None:
        self.plan, self.columns = plan, {label: number for number, label in enumerate(vintages)}
        known = next(iter(vintages.values())).index
        self.periods = pd.period_range(known[0], periods=len(known) + plan.horizons)
        self.labels = self.periods.astype(str).to_numpy()
        self.rows = {label: row for row, label in enumerate(self.labels)}
        self.delays = Delays(plan.frequency, plan.delays, plan.own_months)
        self.dates = _fit_of_each_origin(plan)
        self.sources = {name: name for name in plan.targets}
        self.sources |= {name: how["series"] for name, how in plan.scoring.quantities.items()}
        future = np.full((plan.horizons, len(vintages)), np.nan)
        self.levels = {  # (periods, vintages), like `values`
            name: np.vstack([np.column_stack([raw[name] for raw in vintages.values()]), future])
            for name in plan.targets
        }
        self.releases = {name: self._release(name) for name in self.levels}
        with np.errstate(all="ignore"):
            self.values = {
                name: TRANSFORMS[how].apply(
                    self.levels[self.sources[name]], PER_YEAR[plan.frequency]
                )
                for name, how in plan.variables.items()
                if how != CUMULATIVE
            }

    def of(self, part: Plan) -> Self:
        """For the plan of one `as_of`."""
        outcomes = copy(self)
        outcomes.dates = _fit_of_each_origin(part)
        return outcomes

    @property
    def units(self) -> dict[str, float]:
        """Across variables, an energy score needs one unit for all: the sd in the first window."""
        first = self.dates[min(self.dates)]
        return {
            name: self.historical_mean(name, first.origin, first.vintage)[1]
            for name in self.plan.targets
        }

    def bounds(self, variable: str) -> Bounds:
        """Its series' floor and ceiling, if it is in their unit."""
        is_level = self.plan.variables[variable] == "level"
        return Bounds(**self.plan.bounds.get(self.sources[variable], {})) if is_level else Bounds()

    def _release(self, target: str) -> Integers:
        """The vintage that each period is scored against, or -1 if it is not out yet."""
        is_new = ~np.isin(list(self.columns), self.plan.scoring.carried.get(target, []))
        published = np.cumsum(~np.isnan(self.levels[target]) & is_new, axis=1)
        release = self.plan.scoring.release
        wanted = release if self.plan.real_time and isinstance(release, int) else published[:, -1:]
        reached = published >= np.maximum(wanted, 1)
        return np.where(reached.any(axis=1), reached.argmax(axis=1), -1)

    def targets(self, origin: str) -> Integers:
        return self.rows[origin] + np.arange(1, self.plan.horizons + 1)

    def actual(self, variable: str, origin: str) -> Floats:
        """By horizon. It is NaN if there is nothing to score: not out yet, or out already."""
        rows, source = self.targets(origin), self.sources[variable]
        columns = self.releases[source][rows]
        if variable in self.values:
            found = self.values[variable][rows, columns]
        else:
            start, end = (self.levels[source][at, columns] for at in (self.rows[origin], rows))
            found = change_between(start, end, self.plan.transforms[source])
        is_scored = origin != self.plan.scoring.unscored_origin
        is_outcome = (columns >= 0) & np.isfinite(found) & ~self.was_known(variable, origin)
        return np.where(is_scored & is_outcome, found, np.nan)

    def was_known(self, variable: str, origin: str) -> np.ndarray:
        """By horizon, whether the value was out when the forecast was made."""
        rows, source, fit = self.targets(origin), self.sources[variable], self.dates[origin]
        is_published = ~np.isnan(self.levels[source][rows, self.columns[fit.vintage]])
        return np.asarray(is_published & (rows < self._rows_out(source, origin)))

    def _rows_out(self, target: str, origin: str) -> int:
        fit = self.dates[origin]
        if fit.sees_all:
            return len(self.periods)
        return self.delays.rows_out(target, self.rows[origin], fit.as_of)

    def known_at(self, target: str, origin: str, vintage: str) -> Floats:
        """The series up to an origin, as far as it was published then."""
        rows = min(self.rows[origin] + 1, self._rows_out(self.sources[target], origin))
        return self.values[target][:rows, self.columns[vintage]]

    def historical_mean(self, variable: str, origin: str, vintage: str) -> tuple[float, float]:
        """The mean and sd up to an origin: the yardstick that every study gets, fitted or not."""
        if variable not in self.values:
            return np.nan, np.nan
        known = self.known_at(variable, origin, vintage)[self.rows[self.plan.start] :]
        known = known[np.isfinite(known)]
        if known.size < 2:
            return np.nan, np.nan
        return float(known.mean()), float(known.std(ddof=1))

    def history(self, variable: str) -> pd.Series:
        """In the latest vintage. A cumulative change has none."""
        values = self.values[variable][:, -1] if variable in self.values else np.nan
        return pd.Series(values, self.periods).loc[self.plan.start :].dropna()


def _fit_of_each_origin(plan: Plan) -> dict[str, Fit]:
    """Any tells what was known there. Of several months', it is the latest."""
    return {fit.origin: fit for fit in sorted(plan.fits, key=lambda fit: fit.as_of)}
