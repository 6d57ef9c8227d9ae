"""The settings of forecasts that were made elsewhere. `planning.imports` reads them."""

from typing import Literal

from pydantic import Field

from rollcast.data.options import Reading
from rollcast.models.base import Forecaster


class Imported(Reading, Forecaster):
    """Points or draws from a file, such as a survey's, scored beside the models."""

    type: Literal["imported"] = "imported"
    path: str
    """The file, with columns origin, horizon and value, and also variable and draw if they vary."""
    columns: list[str] = []
    """For a file with a row for each date, the names of the columns of horizons 1, 2 and so on."""
    dated: Literal["origin", "first_target"] = "origin"
    """Whether a date in the file is the origin, or the first period forecast, as a survey's is."""
    as_of: int | None = Field(None, ge=1, le=120)
    """The month after the origin in which the forecasts came out, if no column as_of gives it."""
    units: Literal["study", "percent", "annualised", "annualised_compound"] = "study"
    """The kind of growth rate that the file holds, if it is not the target's own transform."""
