"""Find a stored run, and read what it holds."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.errors import InputError, suggest
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.pools import pool_draws
from rollcast.planning.history import LATEST, History, histories
from rollcast.planning.keys import Tasks
from rollcast.planning.plan import Fit, Plan, plan_path
from rollcast.store.draws import StoredFit, read_draws
from rollcast.store.manifest import MANIFEST, REPORT, read_manifest
from rollcast.store.posteriors import read_posterior
from rollcast.store.snapshots import read_snapshot


@dataclass(frozen=True)
class Run:
    """A finished run. Reading it writes nothing, and runs none of its code."""

    folder: Path

    @property
    def study(self) -> Path:
        return self.folder.parent.parent

    @property
    def report(self) -> Path:
        return self.folder / REPORT

    @cached_property
    def manifest(self) -> dict[str, Any]:
        return read_manifest(self.folder)

    @cached_property
    def plan(self) -> Plan:
        return Plan.read(self.study / plan_path(self.folder.name))

    @cached_property
    def vintages(self) -> dict[str, pd.DataFrame]:
        return read_snapshot(self.study / self.plan.snapshot_path, self.plan.frequency)

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.plan, self.vintages)

    @property
    def table_names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.parquet"))

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.table_names:
            raise InputError(
                f"{self.folder} has no table {name}. {suggest(name, self.table_names)}"
            )
        return pd.read_parquet(self.folder / f"{name}.parquet")

    def read(self, fit: Fit) -> StoredFit:
        return read_draws(self.study / fit.path, fit.key)

    def draws(self, model: str, origin: str, as_of: int | None = None) -> pd.DataFrame:
        """Of a model or a pool: a row for each chain, draw, variable and horizon.

        `as_of` chooses one of the study's months, in place of the origin's latest.
        """
        if model in self.plan.scoring.pools:
            as_of = self._fits(self.plan.scoring.pools[model]["models"][0], origin, as_of)[0].as_of
            plan = self.plan.by_as_of[as_of]
            return pool_draws(plan, Outcomes(plan, self.vintages), self.read, model, origin)
        fits = self._fits(model, origin, as_of)
        tables = [self.read(fit).as_table().to_pandas() for fit in fits]
        return pd.concat(tables, ignore_index=True)

    def scenario_draws(self, model: str, scenario: str) -> pd.DataFrame:
        """The joint paths under a scenario, in the columns of `draws`."""
        if scenario not in self.plan.scenarios:
            known = suggest(scenario, self.plan.scenarios) if self.plan.scenarios else ""
            raise InputError(f"the run has no scenario {scenario}. {known}".strip())
        job = self.plan.scenario_jobs.get((scenario, model))
        if not job or not (self.study / job.draws_path).exists():
            raise InputError(f"{model} has no paths under {scenario}: see scenario_checks.csv.")
        return read_draws(self.study / job.draws_path, job.key).as_table().to_pandas()

    def posterior(self, model: str, variable: str | None = None) -> dict[str, np.ndarray]:
        """Of the current forecast: each parameter's draws, with the chain as the first axis."""
        fits = self._fits(model, self.plan.origins[-1])
        chosen = [
            fit for fit in fits if None in (variable, fit.variable) or fit.variable == variable
        ]
        if len(chosen) != 1:
            targets = suggest(variable or "", self.plan.models[model].targets)
            raise InputError(f"{model} has a fit for each variable, so name one. {targets}")
        if not (sha256 := self.read(chosen[0]).lineage.get("posterior")):
            raise InputError(f"{chosen[0].describe()} has no stored posterior.")
        return read_posterior(self.study / chosen[0].posterior_path, sha256)

    def _fits(self, model: str, origin: str, as_of: int | None = None) -> list[Fit]:
        fits = [fit for fit in self.plan.fits if (fit.model, fit.origin) == (model, origin)]
        if not fits:
            known = (
                suggest(origin, self.plan.origins)
                if model in self.plan.models
                else suggest(model, [*self.plan.models, *self.plan.scoring.pools])
            )
            raise InputError(f"there is no fit of {model} at {origin}. {known}")
        month = as_of or max(fit.as_of for fit in fits)
        if not (fits := [fit for fit in fits if fit.as_of == month]):
            raise InputError(f"there is no fit of {model} at {origin} as of month {as_of}.")
        return fits


def find_run(name: str | Path, results: Path) -> Run:
    """By its folder, its study's folder, or STUDY or STUDY@RUN, where RUN is a tag or a key."""
    path = Path(name).resolve()
    if (path / MANIFEST).exists() and path.parent.name == "runs":
        return Run(path)
    if path.name == LATEST:  # a copy of the link, as some ways of copying leave it
        return find_run(path.parent, results)
    study, _, run = (str(name), "", "") if path.is_dir() else str(name).partition("@")
    if not (Path(study) / "plans").is_dir():
        known = {history.folder.name: history.folder for history in histories(results)}
        if study not in known:
            raise InputError(f"{results} has no study {study}. {suggest(study, known)}")
        study = str(known[study])
    folder = Path(study).resolve() / History(Path(study)).plan(run or LATEST).run_path
    if not (folder / MANIFEST).exists():
        raise InputError(f"run {folder.name} did not finish, or was cleaned away.")
    return Run(folder)


def path_of(name: Path, results: Path) -> Path:
    """A path as it is; or else a run by its name, or a file in it, as in gnp@first/scores.csv."""
    if name.exists() or name.is_absolute() or Path(name.parts[0]).exists():
        return name
    return find_run(name.parts[0], results).folder.joinpath(*name.parts[1:])


def runs_under(folder: Path) -> list[Run]:
    """Every finished run of a results folder or a study's, or the one run that this is."""
    folder = folder.resolve()
    if folder.parent.name == "runs":
        return [Run(folder)]
    if folder.name == LATEST:
        return [find_run(folder, folder)]
    found = {
        path.parent for depth in ("", "*/") for path in folder.glob(f"{depth}runs/*/{MANIFEST}")
    }
    for study in [folder, *folder.glob("*/")]:  # a latest run counts even with its manifest gone
        found |= {study / "runs" / run} if (run := History(study).last("finished")) else set()
    if not found:
        raise InputError(f"{folder} holds no finished run.")
    return [Run(path) for path in sorted(found)]
