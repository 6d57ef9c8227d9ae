"""The command line. Commands import what they need, so that --help is quick."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from rollcast.errors import InputError

app = typer.Typer(
    help="Backtest Bayesian macroeconomic forecasts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Studies = Annotated[
    list[str] | None,
    typer.Argument(metavar="[STUDY.yaml]...", help="Study files. By default, the two samples."),
]
Results = Annotated[Path, typer.Option(metavar="DIR", help="Where results are kept.")]


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        raise typer.Exit(2) from None


@app.command()
def run(
    studies: Studies = None,
    results: Results = Path("results"),
    cores: Annotated[int | None, typer.Option(min=1, help="By default, all.")] = None,
) -> None:
    """Fit what is not fitted yet, then score it. Arguments after -- go to Snakemake."""
    from rollcast.workflow.launch import run_snakemake

    more = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    own = (studies or [])[: len(studies or []) - len(more)]
    with _plain_errors():
        run_snakemake([Path(study) for study in own], results, str(cores or "all"), more)


@app.command()
def plan(
    studies: Studies = None,
    results: Results = Path("results"),
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Say what a run would fit and what it would reuse. Nothing is written."""
    from rollcast.workflow.launch import default_studies
    from rollcast.workflow.preview import describe_preview, preview

    with _plain_errors():
        found = preview([Path(study) for study in studies or []] or default_studies(), results)
    typer.echo(json.dumps(found, indent=1) if as_json else describe_preview(found))


@app.command()
def data(
    file: Path,
    series: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    sheet: Annotated[str | None, typer.Option(help="As data.sheet in a study.")] = None,
    decimal: Annotated[Literal[".", ","] | None, typer.Option(help="As data.decimal.")] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="As data.day_first.")
    ] = None,
) -> None:
    """Print a data file as it is understood: CSV of period, series, value."""
    from rollcast.data.panel import Reading, read_panel
    from rollcast.store.tables import as_text

    with _plain_errors():
        panel = read_panel(file, Reading(sheet=sheet, decimal=decimal, day_first=day_first))
        values = panel.values[[panel.find(name) for name in series or panel.values]]
    long = values.rename_axis(index="period", columns="series").melt(ignore_index=False).dropna()
    as_text(long).to_csv(sys.stdout, lineterminator="\n")
