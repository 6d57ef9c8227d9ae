"""The object that the rules call. Each cluster job imports it, so it imports nothing heavy."""

import math
import os
import signal
import sys
import threading
import time
import traceback
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from rich.console import Console

from rollcast.errors import InputError
from rollcast.store.atomic import atomically, write_text
from rollcast.store.manifest import MANIFEST
from rollcast.study.history import LATEST, History
from rollcast.study.plan import Fit, Plan, PlannedModel, plan_path
from rollcast.workflow.progress import FitProgress, Kind
from rollcast.workflow.site import Site
from rollcast.workflow.workers import Workers

JOBS = "rollcast.workflow.jobs"
MOST_FAILURES_SHOWN = 5
MOST_JOBS = 2000  # in a study with more fits, the quick ones share a job
# A share of scoring or drawing should outweigh the imports of the worker that takes it.
FITS_A_SHARE, SHARES_A_VARIABLE = 100, 3


class JobFailed(Exception):
    """Its cause is in the job's log, and is reported when the run ends."""


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """Carry on unseen. Rich would exit the job's thread, and leave Snakemake waiting."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _usual_batch(plan: Plan) -> float:
    """In minutes. Snakemake's cost for each job grows with their number."""
    return 0.05 if len(plan.fits) > MOST_JOBS else 0


class Engine:
    def __init__(self, results: Path, sites: Sequence[Site], batch_minutes: float | None) -> None:
        self.results = results
        self.sites = {site.study.name: site for site in sites}
        self.plans = {name: Plan.read(s.study / plan_path(s.run)) for name, s in self.sites.items()}
        self.batch_minutes = {
            name: _usual_batch(plan) if batch_minutes is None else batch_minutes
            for name, plan in self.plans.items()
        }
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
        if not self.batch_minutes[study]:
            return [f"{study}/{fit.path}" for fit in self.missing(study)]
        missing = set(self.missing(study))
        return [
            f"{study}/batches/{model}/{number}.done"
            for model in self.plans[study].models
            for number, batch in enumerate(self.batches(study, model))
            if not missing.isdisjoint(batch)
        ]

    def batches(self, study: str, model: str) -> list[list[Fit]]:
        """They follow from the plan alone, so every job agrees on them."""
        plan = self.plans[study]
        fits = list(plan.fits_by_model[model].values())
        count = math.ceil(len(fits) * plan.models[model].seconds / (60 * self.batch_minutes[study]))
        return [fits[number::count] for number in range(min(count, len(fits)))]

    def minutes(self, study: str, model: str) -> int:
        """To reserve for a fit or a batch: thrice the guess, and time to compile."""
        fit = self.plans[study].models[model].seconds / 60
        return 5 + math.ceil(3 * max(fit, self.batch_minutes[study]))

    # Jobs

    def fit(self, study: str, model: str, key: str) -> None:
        site, fit = self.sites[study], self.plans[study].fits_by_model[model][key]
        started = time.monotonic()
        self.run(
            f"{study}: {fit.describe()}", site.study / fit.log_path, f"{JOBS}:run_fit", site, fit
        )
        if self.progress:
            self.progress.advance((study, model), time.monotonic() - started)

    def fit_batch(self, study: str, model: str, number: int, cores: int) -> None:
        """A retry takes up where the last try stopped."""
        folder = self.sites[study].study
        fits = [
            fit for fit in self.batches(study, model)[number] if not (folder / fit.path).exists()
        ]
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
        """Only a failure leaves a log, whose first line is the cause."""
        try:
            yield
        except Exception as error:
            if not self.workers.closed:
                kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
                cause = str(error).strip().partition("\n")[0]
                self.failures[log] = f"{name} failed: {kind}{cause}"
                with suppress(OSError):  # the disk may be the cause
                    write_text(log, f"{self.failures[log]}\n\n{traceback.format_exc()}")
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
        for thread in threading.enumerate():  # or Snakemake's scheduler delays the exit a second
            if isinstance(thread, threading.Timer):
                thread.cancel()

    def report_failures(self) -> None:
        failures = self.failures or {  # cluster jobs have only their logs to tell of them
            log: log.read_text(encoding="utf-8").partition("\n")[0]
            for study, site in self.sites.items()
            for log in (site.study / fit.log_path for fit in self.plans[study].failed(site.study))
        }
        lines = [f"{cause}\n  Log: {log}" for log, cause in failures.items()]
        if len(lines) > MOST_FAILURES_SHOWN:
            lines[MOST_FAILURES_SHOWN:] = [f"{len(lines) - MOST_FAILURES_SHOWN} more jobs failed."]
        if any(log.parent.parent.name == "logs" for log in failures):
            lines.append("Run again to retry. To score without the failed fits, add --skip-failed.")
        errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        for line in lines:
            errors.print(line, style="red")
