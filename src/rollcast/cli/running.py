"""Commands for running studies."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from rollcast.cli.options import RESULTS, Json, Results, echo
lazy from rollcast.audit.listing import describe_status
lazy from rollcast.workflow.launch import default_studies, prepare, run_snakemake
lazy from rollcast.workflow.local import run_locally
lazy from rollcast.workflow.prepare import plan_studies
lazy from rollcast.workflow.preview import describe_preview, preview

app = typer.Typer()
Studies = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[STUDY.yaml]...", help="Study files. By default, the two samples."),
]


@app.command()
def run(
    studies: Studies = None,
    results: Results = RESULTS,
    cores: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
    slurm: Annotated[bool, typer.Option("--slurm", help="Submit the jobs to SLURM.")] = False,
    skip_failed: Annotated[
        bool, typer.Option("--skip-failed", help="Score without fits that have failed.")
    ] = False,
) -> None:
    """Fit what is not fitted yet, then score it. Arguments after -- go to Snakemake."""
    more = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    studies = (studies or [])[: len(studies or []) - len(more)]
    if slurm or more:
        prepare(studies, results, skip_failed)
        run_snakemake(results, cores, slurm, more)
    else:
        run_locally(studies, results, cores, skip_failed)


@app.command()
def plan(studies: Studies = None, results: Results = RESULTS, as_json: Json = False) -> None:
    """Say what a run would fit, why, and at what cost. Nothing is written."""
    found = preview(studies or default_studies(), results)
    typer.echo(json.dumps(found, indent=1) if as_json else describe_preview(found))


@app.command()
def download(studies: list[Path], results: Results = RESULTS) -> None:
    """Download the studies' data afresh. A run downloads only what it has never had."""
    for study in plan_studies(studies, results, "again"):
        fetched = [source for source in study.plan.sources if "downloaded" in source]
        echo(f"{source['name']}: as it has been since {source['downloaded']}" for source in fetched)


@app.command()
def status(results: Results = RESULTS) -> None:
    """Show how far each study's current run has got."""
    echo(describe_status(results))
