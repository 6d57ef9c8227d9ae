"""From a plan and its data to each fit's task, and the key that stands for it."""

from functools import cache

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.transforms import periods_lost
from rollcast.fingerprint import digest
from rollcast.planning.plan import KEY_LENGTH, Fit, Plan
from rollcast.planning.task import Recipe, Task, levels_kept


class Tasks:
    """Planning hashes these and jobs are handed them, so a key cannot miss an input."""

    def __init__(self, plan: Plan, vintages: dict[str, pd.DataFrame]) -> None:
        self.plan, self.vintages = plan, vintages
        periods = next(iter(vintages.values())).index
        self.padding = levels_kept(plan.frequency)
        self.rows = {label: row + self.padding for row, label in enumerate(periods.astype(str))}
        self.lost = {name: periods_lost(how, periods) for name, how in plan.transforms.items()}
        self._columns, self._recipe = cache(self._padded_columns), cache(self._new_recipe)

    def of(self, fit: Fit) -> Task:
        recipe = self._recipe(fit.model, fit.variable, fit.is_current)
        columns, first, end = (
            self._columns(fit.vintage),
            self.rows[fit.first],
            self.rows[fit.last] + 1,
        )
        published = {}
        for name, _ in recipe.transforms:
            start = first - self.lost[name]
            if name in recipe.targets:
                start = min(start, end - self.padding)
            published[name] = columns[name][start:end]
        return Task(recipe, fit.origin, fit.first, fit.last, fit.vintage, published)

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
