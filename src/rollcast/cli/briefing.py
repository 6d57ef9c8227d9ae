"""The command that writes for a committee."""

from pathlib import Path
from typing import Annotated

import typer

from rollcast.cli.options import RESULTS, Results, RunName
lazy from rollcast.audit.diff import check_model
lazy from rollcast.audit.revisions import explain
lazy from rollcast.audit.runs import find_run
lazy from rollcast.report.brief import PAGE, WORKBOOK, write_brief
lazy from rollcast.report.summary import summarise
lazy from rollcast.report.summary.round import forecast_round
lazy from rollcast.report.summary.stored import ScoredRun

app = typer.Typer()


@app.command()
def brief(
    run: RunName,
    output: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the two files.")],
    against: Annotated[
        str | None, typer.Option(metavar="RUN", help="The previous round, to compare with.")
    ] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="LABEL", help="By default, each variable's most accurate model."),
    ] = None,
    results: Results = RESULTS,
) -> None:
    """Write one printable page and one workbook on a run's current forecast."""
    runs = [find_run(name, results) for name in filter(None, [run, against])]
    check_model(runs[0], model)
    revisions = explain(runs[1], runs[0]) if against else None
    new, *old = (summarise(ScoredRun.read(each.study, each.plan)) for each in runs)
    round_ = forecast_round(new, model, *old, revisions=revisions)
    write_brief(round_, [each.manifest["digest"] for each in runs], output)
    typer.echo(f"Wrote {output / PAGE} and {output / WORKBOOK}.")
