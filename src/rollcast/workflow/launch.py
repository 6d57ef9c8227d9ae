"""Prepare a run, and hand it to Snakemake."""

import io
import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

lazy from ruamel.yaml import YAML
lazy from snakemake.cli import args_to_api, parse_args
lazy from snakemake.exceptions import print_exception

from rollcast.errors import InputError
from rollcast.planning.history import History
from rollcast.workflow.engine import Engine
from rollcast.workflow.failures import JobFailed
from rollcast.workflow.limits import refuse_too_large
from rollcast.workflow.site import Launch
lazy from rollcast.workflow.prepare import freeze, plan_studies, without_past_failures

# Holds the `Launch`. A cluster job reads the Snakefile anew, with only its environment to go by.
RUN_VARIABLE = "ROLLCAST_RUN"
CHATTER = (
    *("Assuming unrestricted", "Building DAG", "Complete log", "Elapsed time", "Execute "),
    *("Exiting because a job", "--keep-incomplete", "Select jobs", "Using shell", "Using workflow"),
    *("host: ", "Using profile", "WorkflowError:\nAt least one job did not complete"),
)
USUAL_RATE_LIMIT = (100, 1)  # Snakemake's default: that many jobs in that many seconds
_LOCKS = ExitStack()  # held until the process ends


def pipeline_folder() -> Path:
    """The checkout, if this is one: an editable install's copy of these files would go stale."""
    package = Path(__file__).parent.parent
    checkout = package.parent.parent
    return checkout if (checkout / "rules" / "fit.smk").exists() else package / "pipeline"


def default_studies() -> list[Path]:
    config = YAML(typ="safe").load(pipeline_folder() / "config" / "config.yaml")
    return [pipeline_folder() / study for study in config["studies"]]


def prepare(studies: Sequence[Path], results: Path, skip_failed: bool = False) -> None:
    """Check every study before anything is written, then take their locks and freeze them."""
    runs = {}
    try:
        planned = plan_studies(studies or default_studies(), results, "once")
        for study in sorted(planned, key=lambda study: study.plan.name):  # so no two runs deadlock
            plan, history = study.plan, History(results / study.plan.name)
            history.folder.mkdir(parents=True, exist_ok=True)
            if history.is_running():
                print(f"Waiting for another run in {history.folder} to end.", flush=True)
            _LOCKS.enter_context(history.lock())
            plan = without_past_failures(history.folder, plan) if skip_failed else plan
            freeze(results, study._replace(plan=plan))
            history.record_study_file(plan.key, study.path)
            runs[plan.name] = (plan.key, str(study.path.parent.resolve()))
    except OSError as error:
        raise InputError(f"{error.filename or results}: {error.strerror}.") from error
    in_order = {study.plan.name: runs[study.plan.name] for study in planned}
    os.environ[RUN_VARIABLE] = json.dumps(Launch(str(results.resolve()), in_order, skip_failed))


def open_engine(config: Mapping[str, Any], is_on_cluster: Callable[[], bool]) -> Engine:
    """For the Snakefile."""
    with _ending_on_bad_input():
        if RUN_VARIABLE not in os.environ:
            given = config.get("studies") or []
            studies = [Path(study) for study in ([given] if isinstance(given, str) else given)]
            results = Path(str(config.get("results", "results")))
            prepare(studies, results, bool(config.get("skip_failed")))
        launch, minutes = Launch(*json.loads(os.environ[RUN_VARIABLE])), config.get("batch_minutes")
        return Engine(launch, None if minutes is None else float(minutes), is_on_cluster)


def check_size(engine: Engine, runs_here: bool) -> None:
    with _ending_on_bad_input():
        for study in engine.studies.values():
            refuse_too_large(study.folder, study.plan, study.missing, runs_here)


@contextmanager
def _ending_on_bad_input() -> Iterator[None]:
    """With a message, where Snakemake would print a traceback."""
    try:
        yield
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None


def lighten(scheduler: Any, cores: int) -> None:
    """Spare a local run two costs of Snakemake's scheduler, unless its user has set either."""
    # It weighs every job that it samples, each time that one ends.
    scheduler.subsample = scheduler.subsample or 4 * cores
    # Under any rate limit, each job that ends leaves a timer that wakes it every second for good.
    limit = scheduler.job_rate_limiter
    if limit and (limit.max_jobs, limit.timespan) == USUAL_RATE_LIMIT:
        scheduler.job_rate_limiter = None


def _is_news(record: logging.LogRecord) -> bool:
    """Drop what Snakemake prints even when quiet, and failures that we report."""
    message = str(record.msg)
    return not message.startswith(CHATTER) and JobFailed.__name__ not in message


logging.getLogger("snakemake.logging").addFilter(_is_news)


def run_snakemake(results: Path, cores: int | None, slurm: bool, more: Sequence[str]) -> None:
    """After `prepare`. Ends the process, with Snakemake's exit code."""
    folder = pipeline_folder()
    profile = folder / "profiles" / ("slurm" if slurm else "default")
    arguments = [
        *more,
        *(["--cores", str(cores or "all")] if cores or not slurm else []),
        *("--snakefile", str(folder / "Snakefile"), "--workflow-profile", str(profile)),
        *("--directory", str(results.resolve())),
    ]
    try:  # as Snakemake's own `main`, in which the parser announces the profile past any logger
        with _only_news_on_stderr():
            parser, parsed = parse_args(arguments)
        succeeded = args_to_api(parsed, parser)
    except Exception as error:
        print_exception(error)
        succeeded = False
    raise SystemExit(0 if succeeded else 1)


@contextmanager
def _only_news_on_stderr() -> Iterator[None]:
    said = io.StringIO()
    try:
        with redirect_stderr(said):
            yield
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith(CHATTER))
