"""What a study can say about how a file is read."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from rollcast.settings import Settings


def _as_list(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


Texts = Annotated[list[str], BeforeValidator(_as_list, json_schema_input_type=str | list[str])]


class Reading(Settings):
    """Each overrides an inference. If a file is ambiguous, the error names the one to set."""

    frequency: Literal["monthly", "quarterly", "annual"] | None = None
    """Take the rows of this frequency from a file that has several, and average finer data."""
    sheet: str | None = None
    """The sheet of a workbook, or the file in a zip archive, if several hold series."""
    encoding: str | None = None
    """The encoding of a text file, such as cp1252. Set it if accented letters come out wrong."""
    delimiter: Annotated[str, Field(pattern=r'^[^"\r\n]$')] | None = None
    """The character between a text file's cells. By default, it is detected."""
    decimal: Literal[".", ","] | None = None
    """The file's decimal mark. Set it where a number such as 1,234 could be read either way."""
    missing: Texts = []
    """Further ways in which the file writes a missing value, such as -999."""
    day_first: bool | None = None
    """Whether dates have the day before the month, so that 01/02/2024 is in February."""
    period_format: str | None = None
    """How periods are written, in %Y, %y, %q (quarter), %m, %b and %d. Other rows are ignored."""
    periods_in: Texts = []
    """Where the periods are: a heading, column B or row 3. For a year and its part, list both."""
    names_in: Texts = []
    """The columns or rows that name the series, each given as a heading, column B or row 3."""
    values_in: Texts = []
    """The columns or rows that hold values, each given as a heading, column B or row 3."""
