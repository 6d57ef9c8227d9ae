"""The settings of forecasts that were made elsewhere. `planning.imports` reads them."""

from typing import Literal

from rollcast.data.options import Reading
from rollcast.models.base import Forecaster


class Imported(Reading, Forecaster):
    """Points or draws from a file, such as a survey's, scored beside the models."""

    type: Literal["imported"] = "imported"
    path: str
    """A table with columns origin, horizon and value; also variable and draw, if they vary."""
    columns: list[str] = []
    """Instead, for a table with a row for each date: the columns of horizons 1, 2, ..."""
    dated: Literal["origin", "first_target"] = "origin"
    """What the file's dates are. A survey is dated by its first target."""
    units: Literal["study", "percent", "annualised", "annualised_compound"] = "study"
    """The file's units, for a target that the study models as growth or annualised."""
