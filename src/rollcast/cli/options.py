"""Arguments that several commands take."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

RESULTS = Path("results")
Results = Annotated[Path, typer.Option(metavar="DIR", help="Where results are kept.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
RunName = Annotated[
    str, typer.Argument(help="STUDY for its latest run, STUDY@TAG, STUDY@KEY or a folder.")
]


def echo(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(line)
