"""What a study file may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, field_validator, model_validator

from rollcast.data.panel import Reading
from rollcast.errors import suggest
from rollcast.models.base import Model
from rollcast.models.registry import parse_model
from rollcast.settings import Settings

# Names become folders, so they are plain.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]
Period = Annotated[str, BeforeValidator(str)]  # YAML reads 1984 as a number, 1984-12-01 as a date


class Data(Reading):
    path: str | None = None
    """The data file, relative to the study file."""
    sample: Literal["macrodata"] | None = None
    """In place of a path: US quarterly data to 2009Q3, which needs no download."""
    series: Annotated[dict[str, str], Field(min_length=1)] | Literal["complete"]
    """Each series and its transform; or complete, for all that the first window has in full."""
    exclude: list[str] = []
    """Series that complete should leave out."""
    start: Period | None = None
    """The first observation after the transforms. By default, the first that all series have."""
    end: Period | None = None
    """The last observation. By default, the file's last."""
    recessions: str | None = None
    """A file with one series that is 1 in recessions, to shade figures and score regimes."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.path is None) == (self.sample is None):
            raise ValueError("give either path or sample")
        return self


class Origins(Settings):
    first: Period
    """An origin is the last period that a fit is trained on."""
    last: Period | None = None
    """By default, the last period that all series have."""
    every: int = Field(1, ge=1)
    """Use every nth origin. The full study reuses such a pilot's fits."""


class Study(Settings):
    name: Name
    """The study's folder among the results."""
    data: Data
    targets: list[str] | None = Field(None, min_length=1)
    """The series that are forecast and scored. By default, all of them."""
    origins: Origins
    horizons: int = Field(4, ge=1, le=240)
    """Periods ahead to forecast."""
    window: Annotated[int, Field(ge=1)] | Literal["expanding"] = "expanding"
    """Train on everything from data.start, or on this many periods."""
    seed: int = Field(1, ge=0)
    """With the origin and the series, it fixes every random number."""
    baseline: list[str] = []
    """The model that scores are relative to, or a list of several. By default, the first."""
    models: dict[Name, Annotated[SerializeAsAny[Model], BeforeValidator(parse_model)]] = Field(
        min_length=1
    )
    """Each model's label, with its type and settings."""

    @field_validator("baseline", "targets", mode="before")
    @classmethod
    def _allow_one(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _baselines_are_models(self) -> Self:
        for label in self.baseline:
            if label not in self.models:
                raise ValueError(
                    f"baseline: no model is labelled {label}. {suggest(label, self.models)}"
                )
        return self

    @property
    def baselines(self) -> list[str]:
        return self.baseline or list(self.models)[:1]
