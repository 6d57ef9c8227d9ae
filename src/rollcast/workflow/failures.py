"""Jobs that fail: their logs, and what the run says of them when it ends."""

import traceback
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from rich.console import Console

from rollcast.errors import InputError
from rollcast.store.atomic import write_text

MOST_SHOWN = 5


class JobFailed(Exception):
    """Its cause is in the job's log, and is reported when the run ends."""


def write_log(log: Path, job: str, error: Exception) -> str:
    """Returns the cause, which is the log's first line."""
    kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    cause = f"{job} failed: {kind}" + str(error).strip().partition("\n")[0]
    with suppress(OSError):  # the disk may be the cause
        write_text(log, f"{cause}\n\n{''.join(traceback.format_exception(error))}")
    return cause


def remove_empty_logs(study: Path) -> None:
    """Snakemake makes one for each job, which would bury those of the jobs that failed."""
    for log in study.glob("logs/**/*.log"):
        if not log.stat().st_size:
            log.unlink()


def read_cause(log: Path) -> str:
    return log.read_text(encoding="utf-8").partition("\n")[0]


def print_failures(causes: Mapping[Path, str]) -> None:
    """By log."""
    lines = [f"{cause}\n  Log: {log}" for log, cause in causes.items()]
    if len(lines) > MOST_SHOWN:
        lines[MOST_SHOWN:] = [f"{len(lines) - MOST_SHOWN} more jobs failed."]
    if any(log.parent.parent.name == "logs" for log in causes):  # a fit's
        lines.append("Run again to retry. To score without the failed fits, add --skip-failed.")
    errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    for line in lines:
        errors.print(line, style="red")
