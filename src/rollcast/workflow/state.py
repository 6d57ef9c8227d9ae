"""One study while it runs: what is left to make, and the record of its finishing."""

import json
from collections.abc import Callable
from functools import cached_property
from statistics import fmean

from rollcast.planning.history import History
from rollcast.planning.plan import Fit, Plan, ScenarioJob, plan_path
from rollcast.store.manifest import FIGURE_LIST, MANIFEST, REPORT, SCENARIO_CHECKS, SCORES, SUMMARY
from rollcast.workflow.batches import Batches
from rollcast.workflow.latest import link_latest
from rollcast.workflow.site import Site

SETTLED = "batches/settled"  # holds the key of the run that a provisional plan became


class StudyState:
    def __init__(
        self, site: Site, skip_failed: bool, batch_minutes: Callable[[], float | None]
    ) -> None:
        self.site, self.skip_failed, self.batch_minutes = site, skip_failed, batch_minutes
        self.folder, self.history = site.study, History(site.study)
        self.plan = Plan.read(site.study / plan_path(site.run))

    @cached_property
    def missing(self) -> list[Fit]:
        """As it was when the run began."""
        return self.plan.missing(self.folder)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.plan, self.batch_minutes(), self.history.seconds_a_fit(self.plan))

    @cached_property
    def is_provisional(self) -> bool:
        """Whether fitting may change the plan: a fit may be left out, or read its user's files."""
        models = self.plan.models
        return any(self.skip_failed or models[fit.model].own_code for fit in self.missing)

    @property
    def is_finished(self) -> bool:
        outputs = (self.folder.parent / name for name in self.last_outputs())
        has_page = (self.folder / self.plan.run_path / REPORT).exists()
        is_made = has_page and all(path.exists() for path in outputs)
        return is_made and not self.missing and not self.missing_scenarios

    def fit_outputs(self) -> list[str]:
        """Of the fits that are missing alone, so that a finished one costs Snakemake nothing."""
        outputs = self.batches.outputs(self.missing, files_are_certain=not self.is_provisional)
        return [f"{self.plan.name}/{path}" for path in outputs]

    @cached_property
    def missing_scenarios(self) -> list[ScenarioJob]:
        jobs = {job.path: job for job in self.plan.scenario_jobs.values()}
        return [job for path, job in jobs.items() if not (self.folder / path).exists()]

    def scenario_outputs(self) -> list[str]:
        return [f"{self.plan.name}/{job.path}" for job in self.missing_scenarios]

    def scenario_tables(self) -> list[str]:
        last = f"{self.plan.name}/{self.plan.run_path}/{SCENARIO_CHECKS}"
        return [last] if self.plan.scenarios else []

    def last_outputs(self) -> list[str]:
        """Each stage is named, so that a missing one is made even if the page exists."""
        if self.is_provisional:
            return [f"{self.plan.name}/{SETTLED}"]
        folder = f"{self.plan.name}/{self.plan.run_path}"
        return self.scenario_tables() + [
            f"{folder}/{name}" for name in (SCORES, FIGURE_LIST, SUMMARY, MANIFEST)
        ]

    def record_start(self) -> None:
        if self.missing or not (self.folder / self.plan.run_path / MANIFEST).exists():
            self.history.record("started", self.plan.key)

    def finish(self, seconds: dict[str, float]) -> Plan:
        """Make the run the latest, given the seconds a fit of each model that was timed here."""
        plan = self.plan
        if self.is_provisional:
            settled = (self.folder / SETTLED).read_text(encoding="utf-8")
            plan = Plan.read(self.folder / plan_path(settled))
        link_latest(self.folder, plan.run_path)
        last = self.history.events("started", "finished")[-1:]
        if [(event["event"], event["run"]) for event in last] != [("finished", plan.key)]:
            self.history.record(
                "finished",
                plan.key,
                fits_run=len(self.missing),
                seconds={k: round(v, 3) for k, v in (self._batch_seconds() | seconds).items()},
                planned_as=self.plan.key,
                scores=plan.scores_key,
            )
        return plan

    def _batch_seconds(self) -> dict[str, float]:
        """A cluster's jobs leave their times in their batches' marks."""
        found = {}
        for folder in self.folder.glob("batches/*/"):
            marks = (json.loads(path.read_bytes()) for path in folder.glob("*.done"))
            if seconds := [each for mark in marks for each in mark]:
                found[folder.name] = fmean(seconds)
        return found
