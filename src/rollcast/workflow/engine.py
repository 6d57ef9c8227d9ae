"""The object that the rules call. Each cluster job imports it, so it imports nothing heavy."""

import math
import os
import signal
import sys
import time
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rich.console import Console

from rollcast.planning.history import LATEST, History
from rollcast.planning.plan import Fit, Plan, PlannedModel, plan_path
from rollcast.store.atomic import atomically
from rollcast.store.manifest import MANIFEST
from rollcast.workflow.batches import Batches
from rollcast.workflow.failures import JobFailed, print_failures, read_cause, write_log
from rollcast.workflow.progress import FitProgress, Kind
from rollcast.workflow.site import Site
from rollcast.workflow.workers import Workers

JOBS = "rollcast.workflow.jobs"
# A share of scoring or drawing should outweigh the imports of the worker that takes it.
FITS_A_SHARE, SHARES_A_VARIABLE = 100, 3


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """Carry on unseen. Rich would exit the job's thread, and leave Snakemake waiting."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class Engine:
    def __init__(self, results: Path, sites: Sequence[Site], batch_minutes: float | None) -> None:
        self.results = results
        self.sites = {site.study.name: site for site in sites}
        self.plans = {name: Plan.read(s.study / plan_path(s.run)) for name, s in self.sites.items()}
        self.batches = {name: Batches(plan, batch_minutes) for name, plan in self.plans.items()}
        self.console = Screen(markup=False, highlight=False, emoji=False)
        self.workers = Workers()
        self.progress: FitProgress | None = None
        self.failures: dict[Path, str] = {}  # by log
        self._missing: dict[str, list[Fit]] = {}

    # What the rules ask

    def missing(self, study: str) -> list[Fit]:
        if study not in self._missing:
            self._missing[study] = self.plans[study].missing(self.sites[study].study)
        return self._missing[study]

    def fit_outputs(self, study: str) -> list[str]:
        """Of the fits that are missing alone, so that a finished one costs Snakemake nothing."""
        return [f"{study}/{path}" for path in self.batches[study].outputs(self.missing(study))]

    # Jobs

    def fit(self, study: str, model: str, key: str) -> None:
        site, fit = self.sites[study], self.plans[study].fits_by_model[model][key]
        started, name = time.monotonic(), f"{study}: {fit.describe()}"
        self.run(name, site.study / fit.log_path, f"{JOBS}:run_fit", site, fit)
        if self.progress:
            self.progress.advance((study, model), time.monotonic() - started)

    def fit_batch(self, study: str, model: str, number: int, cores: int) -> None:
        """A retry takes up where the last try stopped."""
        folder, batch = self.sites[study].study, self.batches[study].of(model)[number]
        fits = [fit for fit in batch if not (folder / fit.path).exists()]
        with ThreadPoolExecutor(cores) as threads:
            jobs = [threads.submit(self.fit, study, model, fit.key) for fit in fits]
        for job in jobs:
            job.result()

    def score(self, study: str, cores: int) -> None:
        plan = self.plans[study]
        shares = min(cores, len(plan.origins), math.ceil(len(plan.fits) / FITS_A_SHARE))
        self._in_shares(study, "scoring", shares)

    def report(self, study: str, cores: int) -> None:
        variables = len(self.plans[study].scoring.figures)
        self._in_shares(study, "report", min(cores, 1 + SHARES_A_VARIABLE * variables))

    def _in_shares(self, study: str, stage: str, shares: int) -> None:
        site = self.sites[study]
        with self._logged(f"{study}: {stage}", site.study / f"logs/{stage}.log"):
            tasks = [(site, share, shares) for share in range(shares)]
            done = self.workers.map(f"{JOBS}:{stage}_share", tasks, shares)
            self.workers.call(f"{JOBS}:finish_{stage}", site, done)

    def run(self, name: str, log: Path, function: str, *arguments: Any) -> None:
        """Do one job on a worker."""
        with self._logged(name, log):
            self.workers.call(function, *arguments)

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

        plan, history = self.plans[study], History(self.sites[study].study)
        with atomically(history.folder / LATEST) as scratch:
            scratch.symlink_to(plan.run_path, target_is_directory=True)
        last = history.events("started", "finished")[-1:]
        if [(event["event"], event["run"]) for event in last] != [("finished", plan.key)]:
            timed = self.progress.typical() if self.progress else {}
            seconds = {
                model: round(each, 3) for (name, model), each in timed.items() if name == study
            }
            history.record("finished", plan.key, fits_run=len(self.missing(study)), seconds=seconds)
        print_summary(self.console, history.folder, plan)

    # The run as a whole

    def start(self, rules: Collection[str], cores: int | None) -> None:
        """Given the rules that will run, and the cores if their jobs run here."""
        if cores:  # on a cluster, Snakemake must stay to cancel its jobs
            signal.signal(signal.SIGINT, self._stop)
        if "all" not in rules:
            return
        pending, seconds, compiled = Counter[Kind](), dict[Kind, float](), list[PlannedModel]()
        for study, plan in self.plans.items():
            missing, history = self.missing(study), History(self.sites[study].study)
            counts = f"{len(missing)} fits to run, {len(plan.fits) - len(missing)} reused"
            self.console.print(f"{study}: {counts}.", *plan.notes)
            if missing or not (history.folder / plan.run_path / MANIFEST).exists():
                history.record("started", plan.key)
            pending.update((study, fit.model) for fit in missing)
            seconds |= {(study, label): each for label, each in history.seconds_a_fit(plan).items()}
            models = [plan.models[label] for label in plan.models if pending[study, label]]
            compiled += [model for model in models if model.compiled]
        if cores and pending:
            self._warm_up(compiled, min(cores, pending.total()))
            self.progress = FitProgress(self.console, pending, seconds, cores)

    def _stop(self, *_: object) -> None:
        """Snakemake would wait for the fits under way. Nothing is lost by ending at once."""
        self.close()
        print("\nStopped. The same command carries on from here.", file=sys.stderr, flush=True)
        os._exit(130)

    def _warm_up(self, models: Sequence[PlannedModel], cores: int) -> None:
        """Compile each type once, before the fits fan out. A failure shows again in the fits."""
        by_type = {model.settings["type"]: model.settings for model in models}
        if by_type:
            self.console.print("Loading the samplers. The first time, that takes a minute.")
        # The slowest to compile goes first, and spare cores start their workers meanwhile.
        tasks = [(by_type[kind],) for kind in sorted(by_type, key=lambda kind: kind != "deep_gp")]
        with suppress(Exception):
            self.workers.map(f"{JOBS}:warm_up", tasks + [(None,)] * (cores - len(tasks)), cores)

    def close(self) -> None:
        if self.progress:
            self.progress.stop()
        self.workers.close()

    def report_failures(self) -> None:
        logs = (  # cluster jobs have only these to tell of them
            site.study / fit.log_path
            for study, site in self.sites.items()
            for fit in self.plans[study].failed(site.study)
        )
        print_failures(self.failures or {log: read_cause(log) for log in logs})
