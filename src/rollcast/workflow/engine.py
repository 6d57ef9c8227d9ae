"""The object that the rules call. Each cluster job imports it, so it imports nothing heavy."""

import json
import math
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import Any

from rich.console import Console

from rollcast.errors import some
from rollcast.planning.history import History
from rollcast.planning.plan import Fit, Plan, PlannedModel, is_done, plan_path
from rollcast.store.atomic import write_text
from rollcast.store.manifest import FIGURE_LIST, MANIFEST, SCORES
from rollcast.workflow import jobs
from rollcast.workflow.batches import CLUSTER_MINUTES, Batches, batch_path
from rollcast.workflow.failures import (
    JobFailed,
    print_failures,
    read_cause,
    remove_empty_logs,
    write_log,
)
from rollcast.workflow.progress import FitProgress, Kind
from rollcast.workflow.publishing import link_latest
from rollcast.workflow.site import Launch
from rollcast.workflow.workers import Job, Workers

# A share of scoring or drawing should outweigh the imports of the worker that takes it.
FITS_A_SHARE, SHARES_A_VARIABLE = 100, 3
SETTLED = "batches/settled"  # holds the key of the run that a provisional plan became


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """Carry on unseen. Rich would exit the job's thread, and leave Snakemake waiting."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Engine:
    def __init__(
        self, launch: Launch, batch_minutes: float | None, is_on_cluster: Callable[[], bool]
    ) -> None:
        """`is_on_cluster` is asked later, since Snakemake knows only after reading the rules."""
        self.results, self.skip_failed = Path(launch.results), launch.skip_failed
        self.sites = launch.sites()
        self.plans = {name: Plan.read(s.study / plan_path(s.run)) for name, s in self.sites.items()}
        self.frozen = dict(self.plans)  # a provisional plan's place in those is taken as it settles
        self.batch_minutes, self.is_on_cluster = batch_minutes, is_on_cluster
        self.console = Screen(markup=False, highlight=False, emoji=False)
        self.console.soft_wrap = not self.console.is_terminal  # a log's lines stay whole
        self.workers = Workers()
        self.progress: FitProgress | None = None
        self.failures: dict[Path, str] = {}  # by log
        self._missing: dict[str, list[Fit]] = {}

    # What the rules ask

    @cached_property
    def batches(self) -> dict[str, Batches]:
        minutes = self.batch_minutes
        if minutes is None and self.is_on_cluster():
            minutes = CLUSTER_MINUTES
        return {
            name: Batches(plan, minutes, self._history(name).seconds_a_fit(plan))
            for name, plan in self.frozen.items()
        }

    def missing(self, study: str) -> list[Fit]:
        """As it was when the run began."""
        if study not in self._missing:
            self._missing[study] = self.plans[study].missing(self.sites[study].study)
        return self._missing[study]

    def is_provisional(self, study: str) -> bool:
        """Whether fitting may change the plan: a fit may be left out, or read its user's files."""
        models = self.plans[study].models
        return any(self.skip_failed or models[fit.model].own_code for fit in self.missing(study))

    def fit_outputs(self, study: str) -> list[str]:
        """Of the fits that are missing alone, so that a finished one costs Snakemake nothing."""
        outputs = self.batches[study].outputs(self.missing(study), not self.is_provisional(study))
        return [f"{study}/{path}" for path in outputs]

    def last_outputs(self, study: str) -> list[str]:
        """Each stage is named, so that a missing one is made even if the page exists."""
        stages = [
            f"{self.plans[study].run_path}/{name}" for name in (SCORES, FIGURE_LIST, MANIFEST)
        ]
        return [f"{study}/{path}" for path in ([SETTLED] if self.is_provisional(study) else stages)]

    # Jobs

    def fit(self, study: str, model: str, key: str) -> float:
        """Returns the seconds that it took, counted as for a backtest fit."""
        site, plan = self.sites[study], self.plans[study]
        fit, started = plan.fits_by_model[model][key], time.monotonic()
        name = f"{study}: {fit.describe()}"
        effort = plan.models[model].current_effort if fit.is_current else 1
        with (
            self.progress.under_way((study, model), name, effort)
            if self.progress
            else nullcontext()
        ):
            self.run(name, site.study / fit.log_path, jobs.run_fit, site, fit)
        return (time.monotonic() - started) / effort

    def fit_batch(self, study: str, model: str, number: int, cores: int) -> None:
        """A retry takes up where the last try stopped."""
        folder, batch = self.sites[study].study, self.batches[study].of(model)[number]
        fits, seconds = [fit for fit in batch if not is_done(fit, folder)], []
        with ThreadPoolExecutor(cores) as threads:
            running = [threads.submit(self.fit, study, model, fit.key) for fit in fits]
        for job in running:
            with suppress(JobFailed) if self.skip_failed else nullcontext():
                seconds.append(job.result())
        write_text(folder / batch_path(model, number), json.dumps(seconds))

    # The later stages. A log's name is the rule's, within the results.

    def score(self, study: str, cores: int, log: str) -> None:
        plan = self.plans[study]
        shares = min(cores, len(plan.origins), math.ceil(len(plan.fits) / FITS_A_SHARE))
        with self._logged(f"{study}: scoring", self.results / log):
            self._in_shares(study, jobs.score_share, jobs.write_scores, shares)

    def draw(self, study: str, cores: int, log: str) -> None:
        shares = min(cores, 1 + SHARES_A_VARIABLE * len(self.plans[study].scoring.figures))
        with self._logged(f"{study}: drawing", self.results / log):
            self._in_shares(study, jobs.draw_share, jobs.list_figures, shares)

    def write_page(self, study: str, log: str) -> None:
        self.run(f"{study}: the report", self.results / log, jobs.write_page, self.sites[study])

    def settle(self, study: str, cores: int, log: str) -> None:
        """Freeze the plan as its fits turned out, and take that through the remaining stages."""
        site = self.sites[study]
        run = self.run(f"{study}: scoring", self.results / log, jobs.settle, site, self.skip_failed)
        self._move_to(study, run)
        if not (site.study / self.plans[study].run_path / SCORES).exists():
            self.score(study, cores, log)
        self.draw(study, cores, log)
        self.write_page(study, log)
        write_text(site.study / SETTLED, run)

    def _move_to(self, study: str, run: str) -> None:
        self.sites[study] = self.sites[study]._replace(run=run)
        self.plans[study] = Plan.read(self.sites[study].study / plan_path(run))

    def _in_shares(self, study: str, share: Job, join: Job, shares: int) -> None:
        site = self.sites[study]
        tasks = [(site, number, shares) for number in range(shares)]
        self.workers.call(join, site, self.workers.map(share, tasks, shares))

    def run(self, name: str, log: Path, job: Job, *arguments: Any) -> Any:
        """Do one job on a worker."""
        with self._logged(name, log):
            return self.workers.call(job, *arguments)

    @contextmanager
    def _logged(self, name: str, log: Path) -> Iterator[None]:
        """Only a failure leaves a log."""
        try:
            yield
        except Exception as error:
            if not self.workers.closed:
                self.failures[log] = write_log(log, name, error)
            raise JobFailed(self.failures.get(log, name)) from None
        log.unlink(missing_ok=True)

    def publish(self, study: str) -> None:
        """Make a finished run the latest, and print its scores."""
        from rollcast.report.console import print_summary

        history, planned_as = self._history(study), self.frozen[study].key
        if self.is_provisional(study):
            self._move_to(study, (history.folder / SETTLED).read_text(encoding="utf-8"))
        plan = self.plans[study]
        link_latest(history.folder, plan.run_path)
        last = history.events("started", "finished")[-1:]
        if [(event["event"], event["run"]) for event in last] != [("finished", plan.key)]:
            counts = {"fits_run": len(self.missing(study)), "seconds": self._timings(study)}
            keys = {"planned_as": planned_as, "scores": plan.scores_key}
            history.record("finished", plan.key, **counts, **keys)
        print_summary(self.console, history.folder, plan)
        for note in plan.notes[len(self.frozen[study].notes) :]:  # from settling
            self.console.print(note, style="yellow")

    def _timings(self, study: str) -> dict[str, float]:
        """Seconds a fit, by model. A cluster's jobs leave them in their batches' marks."""
        if self.progress:
            typical = self.progress.typical().items()
            return {model: round(each, 3) for (name, model), each in typical if name == study}
        found = {}
        for folder in self.sites[study].study.glob("batches/*/"):
            marks = (json.loads(path.read_bytes()) for path in folder.glob("*.done"))
            if seconds := [each for mark in marks for each in mark]:
                found[folder.name] = round(fmean(seconds), 3)
        return found

    def _history(self, study: str) -> History:
        return History(self.sites[study].study)

    # The run as a whole

    def start(self, rules: Collection[str], cores: int | None) -> None:
        """Given the rules that will run, and the cores if their jobs run here."""
        if cores:  # on a cluster, Snakemake must stay to cancel its jobs
            signal.signal(signal.SIGINT, self._stop)
            signal.signal(signal.SIGTERM, self._stop)
        if "all" not in rules:
            return
        pending, seconds, compiled = Counter[Kind](), dict[Kind, float](), list[PlannedModel]()
        for study, plan in self.plans.items():
            missing, history = self.missing(study), self._history(study)
            counts = f"{len(missing)} fits to run, {len(plan.fits) - len(missing)} reused"
            self.console.print(f"{study}: {counts}.", *plan.notes)
            if missing or not (history.folder / plan.run_path / MANIFEST).exists():
                history.record("started", plan.key)
            pending.update((study, fit.model) for fit in missing)
            seconds |= {(study, label): each for label, each in self.batches[study].seconds.items()}
            models = [plan.models[label] for label in plan.models if pending[study, label]]
            compiled += [model for model in models if model.compiled]
        if cores and pending:
            self._warm_up(compiled, min(cores, pending.total()))
            self.progress = FitProgress(self.console, pending, seconds, cores)

    def _stop(self, signal_number: int, _: object) -> None:
        """Snakemake would wait for the fits under way. Nothing is lost by ending at once."""
        under_way = self.progress.describe_under_way() if self.progress else []
        self.close()
        lines = [f"Under way: {some(under_way)}."] if under_way else []
        lines.append("Stopped. The same command carries on from here.")
        print("", *lines, sep="\n", file=sys.stderr, flush=True)
        os._exit(128 + signal_number)

    def _warm_up(self, models: Sequence[PlannedModel], cores: int) -> None:
        """Compile each type once, before the fits fan out. A failure shows again in the fits."""
        costliest_first = sorted(models, key=lambda model: -model.seconds)
        by_type = {model.settings["type"]: model.settings for model in costliest_first}
        if by_type:
            self.console.print("Loading the samplers. The first time, that takes a minute.")
        tasks: list[tuple[Any]] = [(settings,) for settings in by_type.values()]
        spare_cores = [(None,)] * (cores - len(tasks))  # start their workers meanwhile
        with suppress(Exception):
            self.workers.map(jobs.warm_up, tasks + spare_cores, cores)

    def close(self) -> None:
        if self.progress:
            self.progress.stop()
        self.workers.close()
        for site in self.sites.values():
            remove_empty_logs(site.study)

    def report_failures(self) -> None:
        logs = (  # cluster jobs have only these to tell of them
            site.study / fit.log_path
            for study, site in self.sites.items()
            for fit in self.plans[study].failed(site.study)
        )
        print_failures(self.failures or {log: read_cause(log) for log in logs})
