"""Commands for writing a study."""

import csv
import io
import shlex
import shutil
import sys
import textwrap
from collections import defaultdict
from math import isnan
from pathlib import Path
from typing import Annotated, Literal

import typer
lazy import pandas as pd
lazy from pydantic import ValidationError

from rollcast.cli.options import echo
from rollcast.errors import InputError, suggest
lazy from rollcast.data.archives import holds_dated_files, read_latest
lazy from rollcast.data.options import Reading
lazy from rollcast.data.panel import Panel, read_panel
lazy from rollcast.models.base import Forecaster
lazy from rollcast.models.registry import MODEL_TYPES, installed_functions
lazy from rollcast.store.tables import as_text
lazy from rollcast.study.file import explain
lazy from rollcast.study.reference import json_schema, reference_page, settings_of
lazy from rollcast.study.starter import starter_study
lazy from rollcast.workflow.launch import pipeline_folder

app = typer.Typer()
Sheet = Annotated[str | None, typer.Option(help="As data.sheet in a study.")]
Decimal = Annotated[Literal[".", ","] | None, typer.Option(help="As data.decimal.")]
DayFirst = Annotated[
    bool | None, typer.Option("--day-first/--month-first", help="As data.day_first.")
]
Frequency = Annotated[
    Literal["monthly", "quarterly", "annual"] | None, typer.Option(help="As data.frequency.")
]
Others = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Any other key that says how to read a file."),
]


def _reading(others: list[str] | None, **given: object) -> Reading:
    """A key that is set more than once takes a list."""
    lists = defaultdict(list)
    for key, _, value in (setting.partition("=") for setting in others or []):
        lists[key.removeprefix("data.")].append(value)
    given |= {key: values if len(values) > 1 else values[0] for key, values in lists.items()}
    try:
        return Reading.model_validate(given)
    except ValidationError as error:
        raise InputError(f"--set: {explain(error, given)}") from None


@app.command()
def init(
    file: Annotated[
        Path | None, typer.Argument(help="A data file, or a shipped study's name.")
    ] = None,
    output: Annotated[Path | None, typer.Option(help="By default, named after FILE.")] = None,
    targets: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="The series to forecast, with commas between them. By default, output, prices, "
            "unemployment and the policy rate.",
        ),
    ] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    frequency: Frequency = None,
    others: Others = None,
) -> None:
    """Write a study for a data file. Without one, list the shipped studies."""
    shipped = {path.stem: path for path in sorted(pipeline_folder().glob("config/studies/*.yaml"))}
    if file is None:
        typer.echo("Give your data file, or one of these studies to copy here:\n")
        headings = {
            name: path.read_text(encoding="utf-8").splitlines()[0] for name, path in shipped.items()
        }
        return echo(f"  {name:15}{heading[1:]}" for name, heading in headings.items())
    output = output or Path(f"{file.stem}.yaml")
    if output.exists():
        raise InputError(f"{output} exists. Name another file with --output.")
    if str(file) in shipped and not file.is_file():
        if targets:
            raise InputError(f"--targets is for a data file. Copy {file}, then edit its targets.")
        shutil.copyfile(shipped[str(file)], output)
    else:
        reading = _reading(
            others, sheet=sheet, decimal=decimal, day_first=day_first, frequency=frequency
        )
        output.write_text(starter_study(file, output, reading, targets or []), encoding="utf-8")
    typer.echo(f"Wrote {output}. Look it over, then: rollcast run {shlex.quote(str(output))}")


@app.command()
def data(
    file: Path,
    series: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this one.")] = None,
    sheet: Sheet = None,
    decimal: Decimal = None,
    day_first: DayFirst = None,
    frequency: Frequency = None,
    others: Others = None,
) -> None:
    """Print a data file as it is understood: CSV of period, series, value.

    Of a folder or an archive of vintages, print the latest. A summary goes to standard error.
    """
    reading = _reading(
        others, sheet=sheet, decimal=decimal, day_first=day_first, frequency=frequency
    )
    if holds_dated_files(file):
        panel, vintages = read_latest(file, reading)
        among = f" It is the latest of {len(vintages)} vintages, from {next(iter(vintages))}."
    else:
        panel, among = read_panel(file, reading), ""
    if panel.unreadable and not series:
        raise InputError(f"{panel.name}: {' '.join(panel.unreadable.values())}")
    names = [panel.find(name) for name in series or panel.columns]
    typer.echo(panel.describe() + among, err=True)
    _print_values(panel, names)


def _print_values(panel: Panel, names: list[str]) -> None:
    """A series at a time, since pandas takes three times as long over millions of rows."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    sys.stdout.write("period,series,value\n")
    periods, values = panel.values.index.astype(str).tolist(), panel.values.to_numpy()
    for name, text in zip(names, as_text(pd.DataFrame({"name": names}))["name"], strict=True):
        csv.writer(cell := io.StringIO(), lineterminator="\n").writerow([text])
        quoted, series = cell.getvalue()[:-1], values[:, panel.columns[name]].tolist()
        pairs = zip(periods, series, strict=True)
        sys.stdout.write("".join([f"{t},{quoted},{x!r}\n" for t, x in pairs if not isnan(x)]))


@app.command()
def models(type: Annotated[str | None, typer.Argument(help="Show its settings.")] = None) -> None:
    """List the model types, or one's settings with their defaults."""
    if type is None:
        echo(f"{name:18}{model.__doc__}" for name, model in MODEL_TYPES.items())
        echo(f"{name:18}Installed: {function}" for name, function in installed_functions().items())
        return typer.echo("\n`rollcast models TYPE` shows a type's settings.")
    if not (model := MODEL_TYPES.get(type.casefold())):
        raise InputError(f"{type} is not a model type. {suggest(type, MODEL_TYPES)}")
    typer.echo(f"{model.__doc__}\n")
    for name, default, meaning in settings_of(model) + settings_of(Forecaster):
        typer.echo(
            textwrap.fill(f"{f'{name}: {default}':30} {meaning}", 100, subsequent_indent=" " * 31)
        )


@app.command()
def schema(
    markdown: Annotated[bool, typer.Option("--markdown", help="As tables.")] = False,
) -> None:
    """Print the study file's JSON Schema, for editors."""
    typer.echo(reference_page() if markdown else json_schema() + "\n", nl=False)
