"""The object that the rules call. Each cluster job imports it, so it imports nothing heavy."""

import json
import os
import time
import traceback
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout
from rich.console import Console

from rollcast.errors import InputError
from rollcast.store.atomic import atomically, write_text
from rollcast.study.plan import Plan
from rollcast.workflow.progress import FitProgress
from rollcast.workflow.workers import Workers

# Tells the Snakemake processes of cluster jobs which frozen plans they belong to.
PLANS_VARIABLE = "ROLLCAST_PLANS"
JOBS = "rollcast.workflow.jobs"


class JobFailed(Exception):
    """Its cause is in the job's log, and is reported when the run ends."""


class Engine:
    def __init__(self, results: Path, plans: Sequence[Plan]) -> None:
        self.results, self.plans = results, {plan.name: plan for plan in plans}
        self.console = Console(markup=False, highlight=False, emoji=False)
        self.workers, self.locks = Workers(), ExitStack()
        self.progress: FitProgress | None = None
        self.failures: list[str] = []

    @classmethod
    def prepare(cls, studies: Sequence[Path], results: Path) -> Self:
        """Check every study before anything is written, then take their locks and freeze them."""
        from rollcast.workflow.prepare import freeze, plan_studies

        planned = plan_studies(studies)
        engine = cls(results.resolve(), [study.plan for study in planned])
        try:
            for study in sorted(planned, key=lambda study: study.plan.name):
                engine._lock(study.plan.name)
                freeze(engine.results, study)
        except OSError as error:
            raise InputError(f"cannot write to {results}: {error.strerror}.") from error
        paths = [plan.plan_path for plan in engine.plans.values()]
        os.environ[PLANS_VARIABLE] = json.dumps([str(engine.results), *paths])
        return engine

    @classmethod
    def join(cls) -> Self:
        """In a cluster job: the run that submitted it."""
        results, *paths = json.loads(os.environ[PLANS_VARIABLE])
        texts = (Path(results, path).read_text(encoding="utf-8") for path in paths)
        return cls(Path(results), [Plan.from_json(text) for text in texts])

    def draw_files(self, study: str) -> list[str]:
        plan = self.plans[study]
        return [plan.draws_path(fit) for fit in plan.fits]

    def start(self, cores: int) -> None:
        """Compile each kind of model once, before the fits fan out."""
        pending, settings = Counter[str](), {}
        for plan in self.plans.values():
            missing = [
                fit for fit in plan.fits if not (self.results / plan.draws_path(fit)).exists()
            ]
            pending.update(f"{plan.name}/{fit.model}" for fit in missing)
            models = [plan.models[label] for label in {fit.model for fit in missing}]
            settings |= {
                model.settings["type"]: model.settings for model in models if model.compiled
            }
            reused = len(plan.fits) - len(missing)
            self.console.print(
                f"{plan.name}: {len(missing)} fits to run, {reused} reused.", *plan.notes
            )
        if settings:
            self.console.print(
                "Loading the samplers. The first time, compiling takes about a minute."
            )
            with ThreadPoolExecutor(cores) as threads:
                for model in settings.values():  # a failure here shows again in the fits
                    threads.submit(self.workers.call, f"{JOBS}:compile_model", model)
        if pending:
            self.progress = FitProgress(self.console, pending, cores)

    def fit(self, study: str, model: str, key: str) -> None:
        plan, started = self.plans[study], time.monotonic()
        fit = plan.find_fit(model, key)
        name = " ".join(
            filter(
                None,
                [study, "model", model, "for" * bool(fit.variable), fit.variable, "at", fit.origin],
            )
        )
        log = f"{study}/logs/{model}/{fit.origin}-{key}.log"
        self.run(name, log, f"{JOBS}:run_fit", self.results, plan.plan_path, fit)
        if self.progress:
            self.progress.advance(f"{study}/{model}", time.monotonic() - started)

    def score(self, study: str) -> None:
        arguments = self.results, self.plans[study].plan_path
        self.run(f"{study} scoring", f"{study}/logs/scoring.log", f"{JOBS}:run_scoring", *arguments)

    def report(self, study: str) -> None:
        arguments = self.results, self.plans[study].plan_path
        self.run(f"{study} report", f"{study}/logs/report.log", f"{JOBS}:run_report", *arguments)

    def run(self, name: str, log: str, function: str, *arguments: Any) -> None:
        """Do one job on a worker. Only a failure leaves a log."""
        try:
            self.workers.call(function, *arguments)
        except Exception as error:
            cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0]}"
            self.failures.append(f"{name} failed. {cause}\n  Log: {self.results / log}")
            write_text(self.results / log, traceback.format_exc())
            raise JobFailed(self.failures[-1]) from None

    def publish(self, study: str) -> None:
        """Make a finished run the latest, and print its scores."""
        from rollcast.report.console import print_summary

        plan = self.plans[study]
        with atomically(self.results / study / "latest") as scratch:
            scratch.symlink_to(f"runs/{plan.key}", target_is_directory=True)
        print_summary(self.console, self.results, plan)

    def close(self) -> None:
        if self.progress:
            self.progress.stop()
        self.workers.close()
        self.locks.close()

    def report_failures(self, most: int = 5) -> None:
        errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        for failure in self.failures[:most]:
            errors.print(failure, style="red")
        if len(self.failures) > most:
            errors.print(
                f"{len(self.failures) - most} more jobs failed; each has a log.", style="red"
            )

    def _lock(self, study: str) -> None:
        """The system frees this lock when its process ends, so a crash leaves none behind."""
        (self.results / study).mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.results / study / ".lock", thread_local=False)
        try:
            self.locks.enter_context(lock.acquire(timeout=0))
        except Timeout:
            self.console.print(f"Waiting for another run of {study} in {self.results} to end.")
            self.locks.enter_context(lock.acquire())
