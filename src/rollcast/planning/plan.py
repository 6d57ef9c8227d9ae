"""The frozen plan: all that a run's jobs need to know. It imports nothing heavy."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from rollcast.errors import InputError
from rollcast.fingerprint import digest
from rollcast.store.formats import RUN_FORMAT

KEY_LENGTH = 16
WHOLE = "all"  # the sample that is no sub-sample


class Fit(NamedTuple):
    """One job. Its paths are within the study's folder."""

    model: str  # the label
    origin: str  # horizons count from here
    key: str  # covers everything that determines its draws
    inputs: str  # covers all of that but code and libraries
    first: str  # period of the window
    last: str  # period of the window: the last that was out for all of its series
    vintage: str  # empty for revised data
    variable: str | None  # the one series of a univariate fit
    is_current: bool = False  # whether it has its model's settings for the current forecast
    as_of: int = 0  # months after the origin, to whose end it knows what was public; 0 if unstated
    sees_all: bool = False  # of its vintage. If not, the series' delays say how much.
    edge: int = 0  # periods after `last` up to which some of its series were out

    @property
    def file_name(self) -> str:
        return f"{self.origin}-{self.key}.parquet"

    @property
    def path(self) -> str:
        return f"draws/{self.model}/{self.file_name}"

    @property
    def posterior_path(self) -> str:
        return f"posteriors/{self.model}/{self.origin}-{self.key}.npz"

    @property
    def renamed_path(self) -> str:
        """Marks a fit that is done under another key, and lists the user's files that it read."""
        return f"batches/{self.model}-{self.key}.renamed"

    @property
    def log_path(self) -> str:
        return f"logs/{self.model}/{self.origin}-{self.key}.log"

    def describe(self) -> str:
        what = f"{self.model} for {self.variable}" if self.variable else self.model
        when = f"{self.origin}, month {self.as_of}" if self.as_of else self.origin
        return f"{what} at {when}"


class Assumption(NamedTuple):
    """A scenario's range for one period. For a value, both ends are that value."""

    variable: str  # a series or a quantity
    series: str
    transform: str  # that gives its unit
    period: str
    low: float | None
    high: float | None

    @property
    def place(self) -> str:
        return f"{self.variable} in {self.period}"

    @property
    def stated(self) -> str:
        ends = [("above", self.low), ("below", self.high)]
        words = " and ".join(f"{side} {end:g}" for side, end in ends if end is not None)
        return f"{self.low:g}" if self.low == self.high else words


class ScenarioJob(NamedTuple):
    """One model under one scenario. Its paths are within the study's folder."""

    fit: Fit
    assumptions: list[Assumption]
    quantities: dict[str, dict[str, str]]  # of that fit's targets
    code: str

    @property
    def key(self) -> str:
        return digest([self.fit.key, *self[1:]])[:KEY_LENGTH]

    @property
    def path(self) -> str:
        return f"scenarios/{self.fit.model}/{self.key}.json"

    @property
    def draws_path(self) -> str:
        """A scenario that was refused has none."""
        return f"scenarios/{self.fit.model}/{self.key}.parquet"


@dataclass(frozen=True)
class PlannedModel:
    settings: dict[str, Any]  # with every default filled in
    grid: dict[str, str]
    window: int | str
    series: list[str]
    targets: list[str]
    code: str  # digest of the code that fits it
    compiled: bool
    seconds: float  # a guess at one fit's cost, like the next
    megabytes: int  # of memory
    # Format 1 had none of the rest.
    disk_megabytes: float = 0  # a fit
    libraries: dict[str, str] = field(default_factory=dict)
    current_settings: dict[str, Any] = field(default_factory=dict)  # where they differ
    current_effort: float = 1  # over a backtest fit's
    tables: dict[str, Any] = field(default_factory=dict)  # what each holds, and its columns
    own_code: str = ""  # for a user's model, a digest of its function's file
    own_files: dict[str, str] = field(default_factory=dict)  # digests of the others that it read
    indicators: list[str] = field(default_factory=list)  # its series that it sees month by month

    @property
    def is_imported(self) -> bool:
        return bool(self.settings["type"] == "imported")

    def key_for(self, inputs: str) -> str:
        return digest([inputs, self._build])[:KEY_LENGTH]

    @cached_property
    def _build(self) -> str:
        return digest([self.code, self.libraries])

    def series_for(self, variable: str | None) -> tuple[list[str], list[str]]:
        """The series that a fit sees, and its targets. A univariate fit names its one."""
        return ([variable], [variable]) if variable else (self.series, self.targets)


@dataclass(frozen=True)
class Scoring:
    """What can change without a refit."""

    release: int | str
    recessions: dict[str, bool]  # by period, if the study names an indicator
    baselines: list[str]
    nested: list[str]
    pools: dict[str, dict[str, Any]]  # each one's settings
    quantities: dict[str, dict[str, str]]  # series and transform
    subsamples: dict[str, dict[str, Any]]  # first, last and recessions
    thresholds: dict[str, float | list[dict[str, float]]]  # a number, or ranges: above and below
    figures: list[str]  # variables
    code: str
    unscored_origin: str = ""  # the current forecast's, if `origins.every` passes over it
    # For each target, the vintages that only repeat it, since another source published that day.
    carried: dict[str, list[str]] = field(default_factory=dict)
    figure_formats: list[str] = field(default_factory=list)  # besides SVG


@dataclass(frozen=True)
class Plan:
    name: str
    study_text: str
    sources: list[dict[str, str]]  # each file's name and digest, and when it was downloaded
    snapshot: str  # digest of the stored copy of the series in use
    frequency: str
    start: str
    transforms: dict[str, str]
    targets: list[str]
    horizons: int
    seed: int
    models: dict[str, PlannedModel]
    fits: list[Fit]
    libraries: dict[str, str]
    kept_code: list[str]  # digests of the older code behind fits that the study keeps
    scoring: Scoring
    notes: list[str]
    report_code: str = ""
    kept_runs: list[str] = field(default_factory=list)  # that `keep_fits` names
    labels: dict[str, str] = field(default_factory=dict)  # of the series that have one
    units: dict[str, str] = field(default_factory=dict)  # as published, where the study says
    bounds: dict[str, dict[str, float]] = field(default_factory=dict)  # floor, ceiling or both
    delays: dict[str, int] = field(default_factory=dict)  # of the series that state one
    own_months: dict[str, int] = field(default_factory=dict)  # a period of each finer series
    scenarios: dict[str, list[Assumption]] = field(default_factory=dict)
    scenario_models: list[str] = field(default_factory=list)  # the labels of those that take them
    scenario_code: str = ""
    format: int = RUN_FORMAT

    def to_json(self) -> str:
        return json.dumps({f.name: getattr(self, f.name) for f in fields(self)}, default=asdict)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > RUN_FORMAT:
                raise InputError(f"{path} is from a later rollcast. Upgrade to read it.")
            models = {label: PlannedModel(**model) for label, model in stored["models"].items()}
            fits, scoring = [Fit(*fit) for fit in stored["fits"]], Scoring(**stored["scoring"])
            stored["scenarios"] = {
                name: [Assumption(*one) for one in assumptions]
                for name, assumptions in stored.get("scenarios", {}).items()
            }
            plan = cls(**stored | {"models": models, "fits": fits, "scoring": scoring})
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} cannot be read as a plan: {error}") from error
        vars(plan)["key"] = path.stem  # as it was worked out in the plan's own format
        return plan

    @cached_property
    def key(self) -> str:
        """Names the run."""
        return digest(self.to_json())[:KEY_LENGTH]

    def for_scoring(self) -> Self:
        """All that scoring is handed. Two runs that agree on it have the same tables."""
        costs: dict[str, Any] = {"seconds": 0, "megabytes": 0, "disk_megabytes": 0}
        models = {
            label: replace(model, **costs, current_effort=1, tables={})
            for label, model in self.models.items()
        }
        words: dict[str, Any] = {"study_text": "", "sources": [], "notes": [], "report_code": ""}
        words |= {"scenarios": {}, "scenario_models": [], "scenario_code": ""}
        scoring = replace(self.scoring, figures=[], figure_formats=[])
        return replace(self, **words, labels={}, models=models, scoring=scoring)

    @cached_property
    def scores_key(self) -> str:
        return self.for_scoring().key

    @cached_property
    def fits_by_model(self) -> dict[str, dict[str, Fit]]:
        """Each model's fits, by key."""
        found: dict[str, dict[str, Fit]] = {label: {} for label in self.models}
        for fit in self.fits:
            found[fit.model][fit.key] = fit
        return found

    @cached_property
    def fits_by_origin(self) -> dict[str, list[Fit]]:
        """Oldest first."""
        found: dict[str, list[Fit]] = {origin: [] for origin in self.origins}
        for fit in self.fits:
            found[fit.origin].append(fit)
        return found

    @cached_property
    def origins(self) -> list[str]:
        return sorted({fit.origin for fit in self.fits})

    @cached_property
    def current_fits(self) -> list[Fit]:
        """Those of the current forecast: at the last origin, with the newest data."""
        newest = max((fit.origin, fit.as_of) for fit in self.fits)
        return [fit for fit in self.fits if (fit.origin, fit.as_of) == newest]

    @cached_property
    def scenario_jobs(self) -> dict[tuple[str, str], ScenarioJob]:
        """By scenario and model, wherever the model takes scenarios and sees that one's series."""
        jobs = {}
        for name, assumptions in self.scenarios.items():
            for fit in self.current_fits:
                model, quantities = self.models[fit.model], self.scoring.quantities.items()
                sees_all = all(one.series in model.series for one in assumptions)
                if fit.model in self.scenario_models and sees_all:
                    own = {name: how for name, how in quantities if how["series"] in model.targets}
                    jobs[name, fit.model] = ScenarioJob(fit, assumptions, own, self.scenario_code)
        return jobs

    @property
    def scenario_paths(self) -> list[str]:
        return [path for job in self.scenario_jobs.values() for path in (job.path, job.draws_path)]

    @cached_property
    def by_as_of(self) -> dict[int, Self]:
        """A plan for each month of `origins.as_of`, since each is scored on its own."""
        months = sorted({fit.as_of for fit in self.fits})
        return {m: replace(self, fits=[fit for fit in self.fits if fit.as_of == m]) for m in months}

    @property
    def real_time(self) -> bool:
        return bool(self.fits[0].vintage)

    @property
    def data_kind(self) -> str:
        return "real-time" if self.real_time else "revised"

    @property
    def variables(self) -> dict[str, str]:
        """Everything that is scored, with its transform."""
        derived = {name: how["transform"] for name, how in self.scoring.quantities.items()}
        return {name: self.transforms[name] for name in self.targets} | derived

    @property
    def historical_means(self) -> list[str]:
        """The models that are the plain benchmark, which every study is held to."""
        return [label for label, model in self.models.items() if model.settings["type"] == "mean"]

    def series_of(self, fit: Fit) -> tuple[dict[str, str], list[str]]:
        """The series that a fit sees, with their transforms, and its targets."""
        series, targets = self.models[fit.model].series_for(fit.variable)
        return {name: self.transforms[name] for name in series}, targets

    def missing(self, study: Path) -> list[Fit]:
        return [fit for fit in self.fits if not is_done(fit, study)]

    def failed(self, study: Path) -> list[Fit]:
        """Snakemake leaves an empty log for a job that has none."""
        logs = {fit: study / fit.log_path for fit in self.missing(study)}
        return [fit for fit, log in logs.items() if log.exists() and log.stat().st_size]

    # Paths within the study's folder

    @property
    def run_path(self) -> str:
        return f"runs/{self.key}"

    @property
    def path(self) -> str:
        return plan_path(self.key)

    @property
    def snapshot_path(self) -> str:
        return f"data/{self.snapshot}.parquet"

    @property
    def code_paths(self) -> list[str]:
        codes = {model.code for model in self.models.values()} | set(self.kept_code)
        return sorted(map(code_path, codes))

    @property
    def own_file_paths(self) -> list[str]:
        """Of which only those exist that were files, and small enough to copy."""
        files = {pair for model in self.models.values() for pair in model.own_files.items()}
        return sorted(own_file_path(name, contents) for name, contents in files)


def is_done(fit: Fit, study: Path) -> bool:
    return (study / fit.path).exists() or (study / fit.renamed_path).exists()


def models_behind(pool: dict[str, Any]) -> list[str]:
    """A pool's members, and the model that centres it."""
    return [*pool["models"], pool["centre"]] if pool.get("centre") else pool["models"]


def plan_path(run: str) -> str:
    return f"plans/{run}.json"


def code_path(code: str) -> str:
    return f"code/{code}.zip"


def own_file_path(name: str, contents: str) -> str:
    return code_path(digest([name, contents])[:KEY_LENGTH])
