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
from pathlib import Path
from typing import Any

from rich.console import Console

from rollcast.errors import some
from rollcast.planning.history import LATEST
from rollcast.planning.plan import PlannedModel, is_done
from rollcast.store.atomic import write_text
from rollcast.store.manifest import REPORT, SCORES, SUMMARY
from rollcast.workflow import jobs
from rollcast.workflow.batches import CLUSTER_MINUTES, batch_path
from rollcast.workflow.failures import (
    JobFailed,
    print_failures,
    read_cause,
    remove_empty_logs,
    write_log,
)
from rollcast.workflow.progress import FitProgress, Kind
from rollcast.workflow.site import Launch, Site
from rollcast.workflow.state import SETTLED, StudyState
from rollcast.workflow.workers import Job, shared_workers

# A share of scoring should outweigh the imports of the worker that takes it.
FITS_A_SHARE = 100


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

        def minutes() -> float | None:
            return CLUSTER_MINUTES if batch_minutes is None and is_on_cluster() else batch_minutes

        self.results = Path(launch.results)
        self.studies = {
            name: StudyState(site, launch.skip_failed, minutes)
            for name, site in launch.sites().items()
        }
        self.console = Screen(markup=False, highlight=False, emoji=False)
        self.console.soft_wrap = not self.console.is_terminal  # a log's lines stay whole
        self.workers = shared_workers()
        self.progress: FitProgress | None = None
        self.failures: dict[Path, str] = {}  # by log

    # Fits

    def fit(self, study: StudyState, model: str, key: str) -> float:
        """Returns the seconds that it took, counted as for a backtest fit."""
        plan, started = study.plan, time.monotonic()
        fit = plan.fits_by_model[model][key]
        name, kind = f"{plan.name}: {fit.describe()}", (plan.name, model)
        effort = plan.models[model].current_effort if fit.is_current else 1
        with self.progress.under_way(kind, name, effort) if self.progress else nullcontext():
            self.run(name, study.folder / fit.log_path, jobs.run_fit, study.site, fit)
        return (time.monotonic() - started) / effort

    def fit_batch(self, study: StudyState, model: str, number: int, cores: int) -> None:
        """A retry takes up where the last try stopped."""
        fits = [fit for fit in study.batches.of(model)[number] if not is_done(fit, study.folder)]
        with ThreadPoolExecutor(cores) as threads:
            running = [threads.submit(self.fit, study, model, fit.key) for fit in fits]
        seconds = []
        for job in running:
            with suppress(JobFailed) if study.skip_failed else nullcontext():
                seconds.append(job.result())
        write_text(study.folder / batch_path(model, number), json.dumps(seconds))

    # The later stages. A log's name is the rule's, within the results.

    def score(self, study: StudyState, cores: int, log: str) -> None:
        plan = study.plan
        shares = min(cores, len(plan.origins), math.ceil(len(plan.fits) / FITS_A_SHARE))
        with self._logged(f"{plan.name}: scoring", self.results / log):
            self._in_shares(study.site, jobs.score_share, jobs.write_scores, shares)

    def scenario(self, study: StudyState, model: str, key: str, log: str) -> None:
        name, job = next(
            (name, job)
            for (name, label), job in study.plan.scenario_jobs.items()
            if (label, job.key) == (model, key)
        )
        what = f"{study.plan.name}: {model} under the scenario {name}"
        self.run(what, self.results / log, jobs.run_scenario, study.site, job)

    def tabulate_scenarios(self, study: StudyState, log: str) -> None:
        what = f"{study.plan.name}: the scenarios' tables"
        self.run(what, self.results / log, jobs.write_scenario_tables, study.site)

    def write_page(self, study: StudyState, log: str) -> None:
        self.run(f"{study.plan.name}: the report", self.results / log, jobs.write_page, study.site)

    def settle(self, study: StudyState, cores: int, log: str) -> None:
        """Freeze the plan as its fits turned out, and take that through the remaining stages."""
        with self._logged(f"{study.plan.name}: scoring", self.results / log):
            run = self.workers.call(jobs.settle, study.site, study.skip_failed)
        settled = StudyState(study.site._replace(run=run), False, study.batch_minutes)
        if not (settled.folder / settled.plan.run_path / SCORES).exists():
            self.score(settled, cores, log)
        if settled.plan.scenarios:
            self.tabulate_scenarios(settled, log)
        self.write_page(settled, log)
        write_text(study.folder / SETTLED, run)

    def _in_shares(self, site: Site, share: Job, join: Job, shares: int) -> None:
        tasks = [(site, number, shares) for number in range(shares)]
        self.workers.call(join, site, self.workers.map(share, tasks, shares))

    def run(self, name: str, log: Path, job: Job, *arguments: Any) -> None:
        """Do one job on a worker."""
        with self._logged(name, log):
            self.workers.call(job, *arguments)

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

    def publish(self, study: StudyState) -> None:
        """Make a finished run the latest, and print its forecasts and scores."""
        timed = self.progress.typical().items() if self.progress else []
        plan = study.finish({model: s for (name, model), s in timed if name == study.plan.name})
        summary = (study.folder / plan.run_path / SUMMARY).read_text(encoding="utf-8")
        page = study.folder / LATEST / REPORT
        self.console.print(f"{summary}\nReport, tables and figures: {page}", soft_wrap=True)
        for note in plan.notes[len(study.plan.notes) :]:  # from settling
            self.console.print(note, style="yellow")

    # The run as a whole

    def start(self, rules: Collection[str], cores: int | None) -> None:
        """Given the rules that will run, and the cores if their jobs run here."""
        if cores:  # on a cluster, Snakemake must stay to cancel its jobs
            signal.signal(signal.SIGINT, self._stop)
            signal.signal(signal.SIGTERM, self._stop)
        if "all" not in rules:
            return
        pending, seconds, compiled = Counter[Kind](), dict[Kind, float](), list[PlannedModel]()
        for name, study in self.studies.items():
            plan, missing = study.plan, study.missing
            counts = f"{len(missing)} fits to run, {len(plan.fits) - len(missing)} reused"
            self.console.print(f"{name}: {counts}.", *plan.notes)
            study.record_start()
            pending.update((name, fit.model) for fit in missing)
            seconds |= {(name, label): each for label, each in study.batches.seconds.items()}
            models = [plan.models[label] for label in plan.models if pending[name, label]]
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
        self.workers.start(cores, jobs.load_code)
        with suppress(Exception):
            self.workers.map(jobs.warm_up, [(settings,) for settings in by_type.values()], cores)

    def close(self) -> None:
        if self.progress:
            self.progress.stop()
        self.workers.close()
        for study in self.studies.values():
            remove_empty_logs(study.folder)

    def report_failures(self) -> None:
        logs = (  # cluster jobs have only these to tell of them
            study.folder / fit.log_path
            for study in self.studies.values()
            for fit in study.plan.failed(study.folder)
        )
        print_failures(self.failures or {log: read_cause(log) for log in logs})
