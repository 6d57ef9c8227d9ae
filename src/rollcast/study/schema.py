"""What a study file may say."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Discriminator,
    Field,
    SerializeAsAny,
    Tag,
    model_validator,
)

from rollcast.data.options import Reading, Texts
from rollcast.models.base import Forecaster
from rollcast.models.registry import parse_forecaster
from rollcast.settings import Settings

# Names become folders, so they are plain.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=80)]
# YAML reads 1984 as a number, and 1984-12-01 as a date.
Period = Annotated[str, BeforeValidator(str, json_schema_input_type=str | int)]
Names = Texts
Month = Annotated[str, Field(pattern=r"^\d{4}-\d\d$")]
FigureFormat = Literal["svg", "png", "pdf"]
FigureFormats = Annotated[
    list[FigureFormat],
    BeforeValidator(
        lambda given: [
            str(one).casefold() for one in (given if isinstance(given, list) else [given])
        ],
        json_schema_input_type=FigureFormat | list[FigureFormat],
    ),
]
AnyModel = Annotated[
    SerializeAsAny[Forecaster],
    BeforeValidator(lambda given, info: parse_forecaster(given, **info.context)),
]


class Series(Settings):
    transform: str
    """What is modelled: level, growth and so on, or fred for the file's own code."""
    aggregate: Literal["mean", "last", "sum"] = "mean"
    """How finer data is brought to data.frequency: last suits a stock, and sum a flow."""
    label: str | None = Field(None, min_length=1, max_length=80)
    """What reports call the series, such as Real GDP. By default, its name in the data."""
    unit: str | None = Field(None, min_length=1, max_length=60)
    """The unit that the series is published in, such as % of the labour force, for reports."""
    floor: float | None = None
    """The lowest value that it can be published at, such as a policy rate's lower bound."""
    ceiling: float | None = None
    """The highest value that it can be published at."""
    delay: int | None = Field(None, ge=0, le=120)
    """On revised data, how many of its own periods pass before a value is published."""

    @model_validator(mode="after")
    def _floor_is_under_ceiling(self) -> Self:
        if self.floor is not None and self.ceiling is not None and self.floor >= self.ceiling:
            raise ValueError("floor should be below ceiling")
        return self


def _as_series(given: Any) -> Any:
    return given if isinstance(given, dict | Series) else {"transform": given}


AnySeries = Annotated[Series, BeforeValidator(_as_series, json_schema_input_type=Series | str)]


class Data(Reading):
    path: Names = []
    """A file or several to join, each relative to the study file or an http(s) address."""
    fred: Names = []
    """FRED series to download."""
    fred_qd: Month | None = None
    """The vintage of FRED-QD to download, such as 2026-02."""
    fred_md: Month | None = None
    """The vintage of FRED-MD to download."""
    sample: Literal["macrodata"] | None = None
    """US quarterly data to 2009Q3, which needs no download."""
    vintages: Names = []
    """For a real-time study: files with a column a vintage, or folders or zip archives of files."""
    reading: dict[str, Reading] = {}
    """For a path that needs settings of its own, such as sheet or periods_in: those settings."""
    series: Annotated[dict[str, AnySeries], Field(min_length=1)] | Literal["complete"]
    """Each series with its transform or its settings; or complete, for all that have no gaps."""
    exclude: Names = []
    """Series that complete should leave out."""
    start: Period | None = None
    """The first observation after the transforms. By default, the first that all series have."""
    end: Period | None = None
    """The last observation. By default, the file's last."""
    recessions: str | None = None
    """A file or address with one series that is 1 in recessions."""
    publication_lag: int = Field(1, ge=0, le=24)
    """In real time, an origin uses a vintage from this many periods later."""
    release: Annotated[int, Field(ge=1)] | Literal["latest"] = 1
    """In real time, the release that a forecast is scored against: 1 is the first."""
    aliases: dict[str, Names] = {}
    """In real time, each renamed series and its other names."""

    @model_validator(mode="after")
    def _has_a_source(self) -> Self:
        revised = any([self.path, self.fred, self.fred_qd, self.fred_md, self.sample])
        if revised == bool(self.vintages):
            raise ValueError("give path, fred, fred_qd, fred_md or sample; or else vintages alone")
        if unknown := self.reading.keys() - {*self.path, *self.vintages}:
            raise ValueError(f"reading: {min(unknown)} is not one of the study's files")
        return self

    def each_series(self) -> dict[str, Series]:
        return {} if isinstance(self.series, str) else self.series

    def reading_of(self, location: str) -> Reading:
        """The study's settings, under those that this file has of its own."""
        shared = self.model_dump(include=set(Reading.model_fields))
        own = self.reading.get(location, Reading()).model_dump(exclude_unset=True)
        return Reading(**(shared | own))


def _as_months(given: Any) -> Any:
    return [given] if isinstance(given, int) else given


MonthsAfter = Annotated[
    list[Annotated[int, Field(ge=1, le=36)]],
    BeforeValidator(_as_months, json_schema_input_type=int | list[int]),
    AfterValidator(lambda months: sorted(set(months))),
]


class Origins(Settings):
    first: Period
    """An origin is the last period that a fit is trained on."""
    last: Period | None = None
    """The last origin. By default, the last period that all targets have."""
    every: int = Field(1, ge=1)
    """Score only every nth origin, as a pilot. The current forecast is still from the last."""
    as_of: MonthsAfter = []
    """Forecast again with what was public at the end of each of these months after the origin."""


class Quantity(Settings):
    series: str
    """The target that it is computed from."""
    transform: str
    """Any transform, or cumulative for the change since the origin."""


class Threshold(Settings):
    above: float | None = None
    """Report the chance of a value over this. With below, the chance of one between the two."""
    below: float | None = None
    """Report the chance of a value under this."""

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.above is None and self.below is None:
            raise ValueError("give above, below or both")
        if self.above is not None and self.below is not None and self.above >= self.below:
            raise ValueError("above should be less than below, for the values between them")
        return self


def _as_thresholds(given: Any) -> Any:
    each = given if isinstance(given, list) else [given]
    return [one if isinstance(one, dict | Threshold) else {"above": one} for one in each]


Thresholds = Annotated[
    list[Threshold],
    BeforeValidator(
        _as_thresholds, json_schema_input_type=float | Threshold | list[float | Threshold]
    ),
]


class Range(Threshold):
    above: float | None = None
    """Assume that the value is at least this."""
    below: float | None = None
    """Assume that the value is at most this."""


# Told apart beforehand, so that a mistake is explained as one or the other.
ValueOrRange = Annotated[
    Annotated[float, Tag("a value")] | Annotated[Range, Tag("a range")],
    Discriminator(lambda given: "a range" if isinstance(given, dict | Range) else "a value"),
]
Scenario = dict[str, dict[Period, ValueOrRange]]  # by series or quantity


class Subsample(Settings):
    first: Period | None = None
    """The first period forecast."""
    last: Period | None = None
    """The last period forecast."""
    recessions: bool | None = None
    """true for periods in recession alone, false for the others."""


class Pool(Settings):
    weights: Literal["equal", "performance"] = "equal"
    """Members count equally, or by their one-step CRPS on the outcomes published by each origin."""
    models: Names = []
    """The labels of the pool's members. By default, every model that is not imported."""
    per_target: bool = False
    """Whether each target has weights of its own, among those members that forecast it."""
    centre: str | None = None
    """A model, such as an imported survey, to whose point forecasts the pool's means are moved."""
    power: float = Field(2.0, gt=0, le=100)
    """A performance weight is past CRPS to minus this power: raise it to favour the best member."""


class Study(Settings):
    name: Name
    """The study's folder among the results."""
    data: Data
    """Where the series come from, and how they are transformed."""
    targets: Names = []
    """The series that are forecast and scored. By default, all of them."""
    origins: Origins
    """The periods that forecasts are made from."""
    horizons: int = Field(4, ge=1, le=240)
    """Periods ahead to forecast."""
    window: Annotated[int, Field(ge=1)] | Literal["expanding"] = "expanding"
    """Train on everything from data.start, or on this many periods."""
    seed: int = Field(1, ge=0)
    """With the origin and the series, it fixes every random number."""
    models: dict[Name, AnyModel] = Field(min_length=1)
    """Each model's label, with its type and settings."""
    baseline: Names = []
    """The model that scores are relative to, or a list of several. By default, the first."""
    nested: Names | None = None
    """Models that nest the baseline, for Clark-West tests. By default, those that nest a mean."""
    pools: dict[Name, Pool] = {}
    """Combinations of the models, by label. They need no fit, like the next four."""
    quantities: dict[str, Quantity] = {}
    """Further quantities to score, by name, from the targets' paths."""
    subsamples: dict[Name, Subsample] = {}
    """Periods to score on their own, by name."""
    thresholds: dict[str, Thresholds] = {}
    """For a target or quantity, ranges whose chances are reported. A bare number means above it."""
    scenarios: dict[Name, Scenario] = {}
    """By name, series or quantity, and period: a value or a range that each VAR is to assume."""
    figures: Names | None = None
    """The targets and quantities that get figures and LaTeX tables. By default, the first 6."""
    figure_formats: FigureFormats = []
    """Formats to write each figure in besides SVG: png, pdf or both. They add some seconds."""
    keep_fits: Names = []
    """Runs whose fits stand although code or libraries have changed. `plan` names them."""
