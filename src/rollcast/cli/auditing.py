"""Commands for stored runs."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from rollcast.cli.options import RESULTS, Json, Results, RunName, echo
from rollcast.errors import InputError
lazy from rollcast.audit.clean import describe, remove, unneeded
lazy from rollcast.audit.diff import check_model, describe_diff
lazy from rollcast.audit.explanations import (
    explanation_at,
    explanation_problems,
    trace_explanation,
    write_explanation,
)
lazy from rollcast.audit.export import export_run
lazy from rollcast.audit.listing import list_runs, tag_run
lazy from rollcast.audit.revisions import explain
lazy from rollcast.audit.runs import find_run, path_of, runs_under
lazy from rollcast.audit.trace import describe_lineage, fits_behind, lineage, training_values
lazy from rollcast.audit.verify import only_hashed, problems, refit_sample
lazy from rollcast.planning.history import histories
lazy from rollcast.store.tables import as_text

app = typer.Typer()


@app.command()
def runs(results: Results = RESULTS) -> None:
    """List the finished runs, with their tags."""
    echo(list_runs(results))


@app.command()
def tag(run: RunName, name: str, results: Results = RESULTS) -> None:
    """Name a run, which also keeps `clean` from it."""
    found = find_run(run, results)
    tag_run(found.study, found.folder.name, name)
    typer.echo(f"Run {found.folder.name} is now {found.study.name}@{name}.")


@app.command()
def diff(
    old: RunName,
    new: RunName,
    results: Results = RESULTS,
    output: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write revisions.csv, and every changed row."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Whose causes to show. By default, the most accurate's.")
    ] = None,
) -> None:
    """Explain why the forecast changed between two runs, and list what else did."""
    before, after = find_run(old, results), find_run(new, results)
    check_model(after, model)
    revisions = explain(before, after)
    if output:  # first, since printing ends the command if a pager is closed early
        write_explanation(output, before, after, revisions)
    echo(describe_diff(before, after, revisions, model))


@app.command()
def trace(
    file: Annotated[Path, typer.Argument(help="A table, figure, draw file or run; or RUN/FILE.")],
    results: Results = RESULTS,
    row: Annotated[int | None, typer.Option(help="A table's row; its header is 1.")] = None,
    model: str | None = None,
    origin: str | None = None,
    variable: str | None = None,
    horizon: int | None = None,
    values: Annotated[
        bool, typer.Option("--values", help="Print the training values as CSV.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Go from a result back to its fits, data, settings and code."""
    chosen = {"model": model, "origin": origin, "variable": variable, "horizon": horizon}
    path, chosen = path_of(file, results), {name: value for name, value in chosen.items() if value}
    folder = explanation_at(path)
    traced = trace_explanation(folder, row, chosen) if folder else [fits_behind(path, row, chosen)]
    if values:
        for number, (run, fit) in enumerate((one.run, fit) for one in traced for fit in one.fits):
            table = training_values(run, fit)
            table = as_text(table.assign(run=run.plan.key) if folder else table)
            table.to_csv(sys.stdout, index=False, header=not number, lineterminator="\n")
        return
    found = [lineage(*one) for one in traced]
    if as_json:
        typer.echo(json.dumps({"old": found[0], "new": found[1]} if folder else found[0], indent=1))
    else:
        typer.echo("\n\n".join("\n".join(describe_lineage(one)) for one in found))


@app.command()
def draws(
    run: RunName,
    model: Annotated[str, typer.Argument(help="The label of a model or a pool.")],
    origin: Annotated[str | None, typer.Option(help="By default, the latest.")] = None,
    as_of: Annotated[
        int | None, typer.Option(help="One of origins.as_of. By default, the latest.")
    ] = None,
    scenario: Annotated[
        str | None, typer.Option(help="The current forecast's draws under this scenario.")
    ] = None,
    results: Results = RESULTS,
) -> None:
    """Print a forecast's draws as CSV."""
    found = find_run(run, results)
    if scenario and (origin or as_of):
        raise InputError("a scenario is of the current forecast. Leave out --origin and --as-of.")
    if scenario:
        table = found.scenario_draws(model, scenario)
    else:
        table = found.draws(model, origin or found.plan.origins[-1], as_of)
    as_text(table.astype({"variable": "str"})).to_csv(sys.stdout, index=False, lineterminator="\n")


@app.command()
def verify(
    folder: Annotated[Path, typer.Argument(help="Results, a run, or the output of diff.")],
    results: Results = RESULTS,
    refit: Annotated[int, typer.Option(min=0, metavar="N", help="Also refit N fits a run.")] = 0,
) -> None:
    """Check every hash, and recompute the tables from the draws. Exits 0 only if intact."""
    if explanation := explanation_at(folder):
        found = list(explanation_problems(explanation))
        outcome = "FAILED" if found else "intact, and follows from its two runs."
        echo([f"{explanation}: {outcome}", *(f"  {problem}" for problem in found)])
        raise typer.Exit(int(bool(found)))
    failed = False
    for run in runs_under(path_of(folder, results)):
        name = f"{run.study.name}, run {run.folder.name}"
        if found := list(problems(run, refit)):
            echo([f"{name}: FAILED", *(f"  {problem}" for problem in found)])
            failed = True
        else:
            if parts := list(only_hashed(run)):
                typer.echo(f"{name}: only hashed, since this version defines them differently:")
                echo(f"  {part}" for part in parts)
            refits = f", {len(refit_sample(run, refit))} refits agree" if refit else ""
            typer.echo(f"{name}: intact{refits}. Digest {run.manifest['digest']}")
    raise typer.Exit(int(failed))


@app.command()
def export(
    run: RunName,
    archive: Annotated[Path, typer.Argument(help="The .zip file to write.")],
    results: Results = RESULTS,
    with_data: Annotated[
        bool, typer.Option("--with-data", help="Add the data, draws and report.")
    ] = False,
    license: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Of its licence. By default, none."),
    ] = None,
) -> None:
    """Pack a run as an RO-Crate. Its data may not be yours to pass on, so ask for that."""
    count = export_run(find_run(run, results), archive, with_data, license)
    left_out = "" if with_data else " Data, draws, forecasts and the report need --with-data."
    typer.echo(f"Wrote {count} files to {archive}.{left_out}")


@app.command()
def clean(
    results: Results = RESULTS,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    stopped: Annotated[
        bool, typer.Option("--stopped", help="Also the fits of runs that did not finish.")
    ] = False,
) -> None:
    """List what no tagged, latest or stopped run needs, then offer to remove it."""
    with ExitStack() as locks:
        paths = []
        for history in histories(results):
            if history.is_running():
                raise InputError(f"{history.folder} is in use by a run. Wait for it to end.")
            locks.enter_context(history.lock())
            paths += unneeded(history, stopped)
        echo(describe(paths) if paths else ["Nothing to remove."])
        if paths and (yes or typer.confirm("Remove these?")):
            remove(paths)
