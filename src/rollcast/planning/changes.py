"""What differs between two plans, in a forecaster's words."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from rollcast.errors import some
from rollcast.planning.plan import Fit, Plan
from rollcast.store.snapshots import month_columns

Vintages = dict[str, pd.DataFrame]
UPGRADE = "an upgrade"


class Changes:
    def __init__(
        self,
        old: Plan,
        old_data: Vintages,
        new: Plan,
        new_data: Vintages,
        edited_files: dict[str, list[str]] | None = None,  # by model, since the old plan
    ) -> None:
        self.old, self.new, self.edited_files = old, new, edited_files or {}
        self.old_fits = {_place(fit): fit for fit in old.fits}
        self.old_vintages = set(old_data)
        self.revisions = {
            label: _revisions(old_data[label], raw)
            for label, raw in new_data.items()
            if label in old_data and old.frequency == new.frequency
        }

    def reason_to_fit(self, fit: Fit) -> str:
        """Why the old run does not supply a fit."""
        if fit.model not in self.old.models:
            return "new model"
        before = self.old_fits.get(_place(fit))
        if before is None:
            if fit.vintage and fit.as_of and fit.vintage not in self.old_vintages:
                return f"new vintage {fit.vintage}"
            if fit.origin not in self.old.origins:
                return "new origin"
            return "new month" if fit.as_of else "not in the last run"
        if before.key == fit.key:
            return "not finished, or its file is gone"
        if before.is_current != fit.is_current:
            return "the current forecast is a fit of its own, and has moved"
        if before.inputs == fit.inputs:
            return f"{UPGRADE} of {self._upgrade(fit.model)}"
        old, new = self.old.models[fit.model], self.new.models[fit.model]
        if new.own_code and self.old.format == 1:
            return "the files that your model reads are not on record yet"
        edited = list(self.edited_files.get(fit.model, []))
        if old.own_code != new.own_code and old.settings == new.settings:
            edited.insert(0, new.settings["function"].rpartition(":")[0])
        return f"your model's {some(edited)} changed" if edited else self._own_change(fit, before)

    def _own_change(self, fit: Fit, before: Fit) -> str:
        old_series, old_targets = self.old.series_of(before)
        series, targets = self.new.series_of(fit)
        settings = differences(
            self.old.models[fit.model].settings | self._shared(self.old) | old_series,
            self.new.models[fit.model].settings | self._shared(self.new) | series,
        )
        if settings or targets != old_targets:
            return f"settings changed ({some(settings) or 'targets'})"
        if fit.vintage != before.vintage:
            return "another vintage"
        if (fit.first, fit.last) != (before.first, before.last):
            return "the window changed"
        if (self.old.delays, self.old.bounds) != (self.new.delays, self.new.bounds):
            return "a series' delay, floor or ceiling changed"
        series |= {column: "" for name in series for column in month_columns(name)}
        revised = {
            name: periods[0]
            for name, periods in self.revisions.get(fit.vintage, {}).items()
            if name in series and periods[0] <= fit.last
        }
        if not revised and (fit.edge or before.edge or self.new.models[fit.model].indicators):
            return "the ragged edge changed"
        if not revised:
            return "its file or the order of its series changed"
        return f"{some(list(revised))} revised from {min(revised.values())}"

    def _upgrade(self, model: str) -> str:
        used = self.new.models[model].libraries
        upgraded = differences({name: self.old.libraries.get(name) for name in used}, used)
        if self.old.models[model].code != self.new.models[model].code:
            upgraded.append("the model's code")
        return ", ".join(upgraded) or "code or libraries"  # the old run kept still older fits

    @staticmethod
    def _shared(plan: Plan) -> dict[str, int]:
        return {"horizons": plan.horizons, "seed": plan.seed}

    def in_files(self) -> list[str]:
        old, new = ({s["name"]: s["sha256"][:8] for s in p.sources} for p in (self.old, self.new))
        return differences(old, new)

    def in_settings(self) -> list[str]:
        return differences(self._settings(self.old), self._settings(self.new))

    def in_code(self) -> list[str]:
        shared = [label for label in self.new.models if label in self.old.models]
        libraries = [name for name in self.new.libraries if name in self.old.libraries]
        old, new = (
            {f"code of {label}": plan.models[label].code for label in shared}
            | {
                f"file {name} of {label}": contents[:8]
                for label in shared
                for name, contents in plan.models[label].own_files.items()
            }
            | {"code of scoring": plan.scoring.code, "code of the report": plan.report_code}
            | {name: plan.libraries[name] for name in libraries}
            for plan in (self.old, self.new)
        )
        return differences(old, new)

    def _settings(self, plan: Plan) -> dict[str, Any]:
        derived = ("code", "recessions", "unscored_origin")
        scoring = {key: value for key, value in asdict(plan.scoring).items() if key not in derived}
        found = self._shared(plan) | scoring | {"start": plan.start, "targets": plan.targets}
        found["origins"] = f"{len(plan.origins)} from {plan.origins[0]} to {plan.origins[-1]}"
        found |= {f"series {name}": how for name, how in plan.transforms.items()}
        found |= {f"delay of {name}": delay for name, delay in plan.delays.items()}
        found |= {f"bounds of {name}": bounds for name, bounds in plan.bounds.items()}
        for name, assumptions in plan.scenarios.items():
            found |= {f"scenario {name}, {one.place}:": one.stated for one in assumptions}
        for label, model in plan.models.items():
            found[f"model {label}"] = model.settings["type"]
            if label in self.old.models and label in self.new.models:
                own = model.settings | {"window": model.window, "series": model.series}
                found |= {f"{label}.{name}": value for name, value in own.items()}
        return found


def _place(fit: Fit) -> tuple[str, str, int, str | None]:
    return fit.model, fit.origin, fit.as_of, fit.variable


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [
        f"{name} {old.get(name, 'none')} -> {new.get(name, 'none')}"
        for name in old | new
        if old.get(name) != new.get(name)
    ]


def _revisions(old: pd.DataFrame, new: pd.DataFrame) -> dict[str, list[str]]:
    """The periods in which a series had a value, and now has another."""
    old, new = old.align(new, join="inner")
    changed = old.notna() & (old != new)
    periods = changed.index.astype(str)
    return {name: periods[changed[name]].tolist() for name in changed.columns[changed.any()]}
