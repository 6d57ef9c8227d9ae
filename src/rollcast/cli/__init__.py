"""The command line. Commands' imports are lazy, so that --help is quick."""

import sys

import typer

from rollcast.cli import auditing, briefing, running, starting
from rollcast.errors import InputError

app = typer.Typer(
    help="Backtest Bayesian macroeconomic forecasts. Start with `rollcast init YOUR_FILE`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for group in (starting, running, briefing, auditing):
    app.add_typer(group.app)


def main() -> None:
    try:
        app(prog_name="rollcast")
    except InputError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(2)
    except OSError as error:
        typer.echo(f"error: {error}", err=True)
        sys.exit(1)
