"""Find the pipeline's files, and start Snakemake on them."""

import json
import logging
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rollcast.errors import InputError
from rollcast.workflow.engine import Engine, JobFailed

CHATTER = ("Select jobs to execute", "Execute ", "Exiting because a job", "--keep-incomplete")


def pipeline_folder() -> Path:
    """The checkout, if this is one: an editable install's copy of these files would go stale."""
    package = Path(__file__).parent.parent
    checkout = package.parent.parent
    return checkout if (checkout / "rules" / "fit.smk").exists() else package / "pipeline"


def default_studies() -> list[Path]:
    from ruamel.yaml import YAML

    config = YAML(typ="safe").load(pipeline_folder() / "config" / "config.yaml")
    return [pipeline_folder() / study for study in config["studies"]]


def open_engine(config: Mapping[str, Any], is_main_process: bool) -> Engine:
    """For the Snakefile. Bad input ends the process with a message."""
    if not is_main_process:
        return Engine.join()
    logging.getLogger("snakemake.logging").addFilter(_is_news)
    studies = config.get("studies") or default_studies()
    paths = [Path(study) for study in ([studies] if isinstance(studies, str) else studies)]
    try:
        return Engine.prepare(paths, Path(str(config.get("results", "results"))))
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        raise SystemExit(2) from None


def _is_news(record: logging.LogRecord) -> bool:
    """Drop what Snakemake prints for every job even when quiet, and failures that we report."""
    message = str(record.msg)
    return not message.startswith(CHATTER) and JobFailed.__name__ not in message


def run_snakemake(studies: Sequence[Path], results: Path, cores: str, more: Sequence[str]) -> None:
    """Ends the process, with Snakemake's exit code."""
    from snakemake.cli import main

    folder = pipeline_folder()
    config = {"studies": [str(study) for study in studies], "results": str(results)}
    main([
        *more,
        *("--snakefile", str(folder / "Snakefile"), "--cores", cores),
        *("--config", *(f"{key}={json.dumps(value)}" for key, value in config.items())),
    ])  # fmt: skip
