"""From a plan and its data to each fit's task, and the key that stands for it."""

from functools import cache

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.transforms import periods_lost
from rollcast.fingerprint import digest
from rollcast.inputs.delays import Delays
from rollcast.planning.plan import KEY_LENGTH, Fit, Plan
from rollcast.planning.task import EARLIER_MONTHS, Recipe, Task, levels_kept
from rollcast.store.snapshots import month_columns


class Tasks:
    """Planning hashes these and jobs are handed them, so a key cannot miss an input."""

    def __init__(self, plan: Plan, vintages: dict[str, pd.DataFrame]) -> None:
        self.plan, self.vintages = plan, vintages
        periods = next(iter(vintages.values())).index
        self.padding = levels_kept(plan.frequency)
        self.rows = {label: row + self.padding for row, label in enumerate(periods.astype(str))}
        self.lost = {name: periods_lost(how, periods) for name, how in plan.transforms.items()}
        self.delays = Delays(plan.frequency, plan.delays, plan.own_months)
        self._columns, self._recipe = cache(self._padded_columns), cache(self._new_recipe)

    def of(self, fit: Fit) -> Task:
        recipe = self._recipe(fit.model, fit.variable, fit.is_current)
        columns, indicators = self._columns(fit.vintage), self.plan.models[fit.model].indicators
        origin, first, last = self.rows[fit.origin], self.rows[fit.first], self.rows[fit.last]
        published, end = {}, last + fit.edge + 1
        for name, _ in recipe.transforms:
            if name in recipe.targets:
                start = min(first - self.lost[name], min(last, origin) + 1 - self.padding)
            elif name in indicators:
                continue
            else:
                start = first - self.lost[name]
            values = published[name] = columns[name][start:end]
            if fit.edge and not fit.sees_all:
                out = self.padding + self.delays.rows_out(name, origin - self.padding, fit.as_of)
                published[name] = np.where(np.arange(start, end) < out, values, np.nan)
        months = {name: self._months(name, fit) for name in indicators}
        dates = fit.origin, fit.first, fit.last, fit.vintage
        return Task(recipe, *dates, published, fit.as_of, fit.edge, months)

    def _months(self, name: str, fit: Fit) -> Floats:
        """From a little before the window to the last that is out."""
        columns, origin = self._columns(fit.vintage), self.rows[fit.origin]
        months = np.column_stack([columns[column] for column in month_columns(name)]).ravel()
        end = 3 * (origin + self.plan.horizons + 1)
        if not fit.sees_all:
            out = self.delays.months_out(name, origin - self.padding, fit.as_of)
            end = min(end, 3 * self.padding + out)
        months = months[3 * self.rows[fit.first] - EARLIER_MONTHS : end]
        return months[: np.flatnonzero(~np.isnan(months)).max(initial=-1) + 1]

    def keyed(self, fit: Fit, besides: object = None) -> Fit:
        """`besides` is whatever else went into it: a user's files, or imported forecasts."""
        inputs = self.of(fit).digest()
        inputs = (digest([inputs, besides]) if besides else inputs)[:KEY_LENGTH]
        return fit._replace(key=self.plan.models[fit.model].key_for(inputs), inputs=inputs)

    def _new_recipe(self, label: str, variable: str | None, is_current: bool) -> Recipe:
        plan, model = self.plan, self.plan.models[label]
        series, targets = model.series_for(variable)
        return Recipe(
            settings=model.settings | model.current_settings if is_current else model.settings,
            own_code=model.own_code,
            transforms=[(name, plan.transforms[name]) for name in series],
            targets=targets,
            variable=variable,
            horizons=plan.horizons,
            seed=plan.seed,
            frequency=plan.frequency,
            bounds={name: plan.bounds[name] for name in series if name in plan.bounds},
        )

    def _padded_columns(self, vintage: str) -> dict[str, Floats]:
        """Little-endian, with one NaN and one zero, since keys hash these bytes."""
        raw = self.vintages[vintage]
        values = raw.to_numpy().T + 0.0
        padded = np.full((len(values), self.padding + len(raw)), np.nan, "<f8")
        np.copyto(padded[:, self.padding :], values, where=~np.isnan(values))
        return dict(zip(raw, padded, strict=True))
