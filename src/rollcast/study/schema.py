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
    """How the published values are transformed before they are modelled, such as level, growth or
    annualised. `fred` takes the file's own code."""
    aggregate: Literal["mean", "last", "sum"] = "mean"
    """How values of a finer frequency are combined into one period. Use last for a stock, and sum
    for a flow."""
    label: str | None = Field(None, min_length=1, max_length=80)
    """What reports call the series, such as Real GDP. By default, its name in the data."""
    unit: str | None = Field(None, min_length=1, max_length=60)
    """The unit that the series is published in, such as % of the labour force, for reports."""
    floor: float | None = None
    """The lowest value that the series can take as published, such as a policy rate's lower bound.
    No forecast goes under it."""
    ceiling: float | None = None
    """The highest value that the series can take as published. No forecast goes over it."""
    delay: int | None = Field(None, ge=0, le=120)
    """How many of the series' own periods pass before a value is published. Set it on revised data,
    so that a backtest does not see values too early."""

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
    """The data file, or a list of files to join. Each is a path from the study file's folder, or an
    http(s) address."""
    fred: Names = []
    """The codes of series to download from FRED, such as GDPC1."""
    fred_qd: Month | None = None
    """The vintage of FRED-QD to download, such as 2026-02."""
    fred_md: Month | None = None
    """The vintage of FRED-MD to download, such as 2026-02."""
    sample: Literal["macrodata"] | None = None
    """Set it to macrodata for built-in US quarterly data to 2009Q3, which needs no download."""
    vintages: Names = []
    """The data as it was published at each date, for a real-time study. Give files with a column
    for each vintage, or folders or zip archives with a file for each."""
    reading: dict[str, Reading] = {}
    """Settings for reading one file, such as `sheet` or `periods_in`, under that file's path. Use
    it when files need different ones."""
    series: Annotated[dict[str, AnySeries], Field(min_length=1)] | Literal["complete"]
    """The series to use, each with its transform or its settings. `complete` takes every series of
    a FRED-QD or FRED-MD file that has no gaps."""
    exclude: Names = []
    """The series to leave out of `series: complete`."""
    start: Period | None = None
    """The first period that models are trained on. By default, the first that all the transformed
    series have."""
    end: Period | None = None
    """The last period of data to use. By default, the file's last."""
    recessions: str | None = None
    """A file or address with one series that is 1 in recessions and 0 otherwise. Figures shade
    them, and a sub-sample can select them."""
    publication_lag: int = Field(1, ge=0, le=24)
    """In a real-time study, how many periods after an origin its vintage was published."""
    release: Annotated[int, Field(ge=1)] | Literal["latest"] = 1
    """In a real-time study, which release of an outcome a forecast is scored against: 1 for the
    first, 2 for the second, or latest."""
    aliases: dict[str, Names] = {}
    """In a real-time study, the other names that a series has had in past vintages."""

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
    """The first origin, such as 2000Q1. An origin is the last period that a fit is trained on."""
    last: Period | None = None
    """The last origin. By default, the last period that all targets have."""
    every: int = Field(1, ge=1)
    """The step between origins. Raise it for a quick pilot: the current forecast is still from the
    last origin."""
    as_of: MonthsAfter = []
    """Months after each origin, such as [1, 2, 3]. Each gets a forecast from what was public at its
    end, which shows how a nowcast improves."""


class Quantity(Settings):
    series: str
    """The target that the quantity is computed from."""
    transform: str
    """The transform of that target's published values, such as annualised_compound or yoy_percent.
    `cumulative` gives the change since the origin."""


class Threshold(Settings):
    above: float | None = None
    """Report the chance of a value over this one. With `below` too, report the chance of a value
    between the two."""
    below: float | None = None
    """Report the chance of a value under this one."""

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
    """Score only the forecasts of this period and later ones."""
    last: Period | None = None
    """Score only the forecasts of this period and earlier ones."""
    recessions: bool | None = None
    """Set it to true to score only periods in recession, or false for only the others. It needs
    `data.recessions`."""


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
    """The study's name, which is also that of its folder among the results."""
    data: Data
    """Where the series come from, and how they are transformed."""
    targets: Names = []
    """The series that are forecast and scored. By default, all of them."""
    origins: Origins
    """The periods that forecasts are made from. The last gives the current forecast."""
    horizons: int = Field(4, ge=1, le=240)
    """How many periods ahead each forecast goes."""
    window: Annotated[int, Field(ge=1)] | Literal["expanding"] = "expanding"
    """How many periods each fit is trained on. `expanding` takes everything from `data.start` to
    the origin."""
    seed: int = Field(1, ge=0)
    """The seed of every random number. Change it to see how much a result depends on simulation."""
    models: dict[Name, AnyModel] = Field(min_length=1)
    """The models to compare, each under a label of your choice, with its type and settings."""
    baseline: Names = []
    """The label of the model that the others are measured against, or a list of several. By
    default, the first model."""
    nested: Names | None = None
    """The models that contain the baseline as a special case, and so get Clark and West's test. By
    default, if the baseline is a mean, those that contain a mean."""
    pools: dict[Name, Pool] = {}
    """Combinations of the models' forecasts, each under a label. Adding one refits nothing."""
    quantities: dict[str, Quantity] = {}
    """Other measures of the targets to forecast and score, such as year-on-year growth, each under
    the name that reports give it. Adding one refits nothing."""
    subsamples: dict[Name, Subsample] = {}
    """Spans of time to score on their own, such as the years before 2020, each under a name."""
    thresholds: dict[str, Thresholds] = {}
    """For a target or a quantity, a threshold or a list of them, whose chances the current forecast
    reports. A bare number means above that number."""
    scenarios: dict[Name, Scenario] = {}
    """Assumptions for the VARs to forecast under, each under a name. A scenario gives a series or a
    quantity, and for some of its periods a value or a range."""
    figures: Names | None = None
    """The targets and quantities that get every figure, as files too, and LaTeX tables. By default,
    the first 6. The others have only a fan chart."""
    figure_formats: FigureFormats = []
    """Formats to write each figure in besides SVG: png, pdf or both. They add some seconds."""
    keep_fits: Names = []
    """Earlier runs whose fits are to be kept although rollcast or a library has been upgraded.
    `rollcast plan` prints the line to add."""
