"""rollcast from Python. It is the pipeline's own code."""

import subprocess
import sys
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import parallel_config
from pydantic import TypeAdapter, ValidationError
lazy from arviz_base import from_dict

from rollcast.audit import revisions
from rollcast.audit.revisions.causes import account
from rollcast.audit.revisions.means import Means
from rollcast.audit.revisions.versions import NEVER_RUN, Paths, Version, without_effort
from rollcast.audit.runs import Run, find_run
from rollcast.data.frequencies import frequency_of
from rollcast.data.periods import settle_periods, spell
from rollcast.data.seasonality import seasonality_notes
from rollcast.errors import InputError, about, some
from rollcast.evaluation.convergence import diagnose
from rollcast.evaluation.forecasts import QUANTILES, score_forecast
from rollcast.evaluation.predictive import predictives
from rollcast.inputs.checks import Vintage, refuse_constant
from rollcast.inputs.sample import find_names
from rollcast.models.base import Forecast, Model
from rollcast.models.information import Information
from rollcast.models.registry import Var, parse_model
from rollcast.models.window import Window
from rollcast.planning.planner import plan_study
from rollcast.planning.scenarios import resolve_scenario
from rollcast.planning.task import checked, random_stream, with_known
from rollcast.scenarios.conditional import Baseline, Conditional
from rollcast.scenarios.run import beside_plain, scenario_stream
from rollcast.settings import Settings
from rollcast.store.draws import StoredFit
from rollcast.study import file
from rollcast.study.schema import Scenario
from rollcast.workflow.threads import one_thread


@dataclass(frozen=True)
class Fitted:
    """One model's forecast from one window."""

    forecast: Forecast
    targets: list[str]
    periods: pd.PeriodIndex  # that are forecast
    model: Model
    window: Window
    seed: int

    @property
    def draws(self) -> pd.DataFrame:
        """As in a draw file: a row for each chain, draw, variable and horizon."""
        return self._stored().as_table().to_pandas()

    @property
    def diagnostics(self) -> dict[str, Any]:
        """As a row of a run's convergence table."""
        return diagnose(self.forecast, self.targets)

    def summary(self) -> pd.DataFrame:
        """Means, sds and quantiles, by variable and period."""
        unknown = np.full(len(self.periods), np.nan)
        tables = {
            name: pd.DataFrame(score_forecast(draws, unknown), self.periods)
            for name, draws in predictives(self._stored(), with_levels=False).items()
        }
        return pd.concat(tables, names=["variable", "period"])[["mean", "sd", *QUANTILES]]

    def scenario(self, assumed: Mapping[str, Any] | pd.DataFrame) -> UnderScenario:
        """A VAR's forecast if series take these values or ranges, by period. Nothing is refitted.

        For example, {"rate": {"2026Q1": 3.6, "2026Q4": {"above": 4}}}. Empty cells are free.
        """
        if not isinstance(self.model, Var):
            raise InputError(f"only a VAR takes a scenario, and this is {self.model.type}.")
        given = {
            str(name): path.dropna().to_dict() if isinstance(path, pd.Series) else path
            for name, path in assumed.items()
        }
        try:
            asked = TypeAdapter(Scenario, config=Settings.model_config).validate_python(given)
        except ValidationError as error:
            raise InputError(file.explain(error, given)) from None
        as_given, origin = dict.fromkeys(self.window.data, "level"), self.periods[0] - 1
        assumptions = resolve_scenario(asked, as_given, {}, self.periods[-1])
        information = Information(self.window, len(self.periods))
        baseline = Baseline(self.model, self.forecast.posterior, information, origin, {})
        with about("the scenario is refused"):
            found = baseline.under(assumptions, scenario_stream(self.seed, str(origin)))
        return UnderScenario(self, found)

    def to_arviz(self) -> Any:
        """Traces as the posterior, and paths as predictions. It needs ArviZ, or arviz-base."""
        paths = {name: self.forecast.value[:, :, j] for j, name in enumerate(self.targets)}
        traces = {name: trace.astype(float) for name, trace in self.forecast.traces.items()}
        return from_dict(
            {"posterior": traces, "predictions": paths} if traces else {"predictions": paths},
            coords={"period": self.periods.astype(str).tolist()},
            pred_dims={name: ["period"] for name in paths},
            pred_coords={"period": self.periods.astype(str).tolist()},
        )

    def _version(self) -> Version:
        values = pd.concat([self.window.data, self.window.edge])
        window = replace(self.window, published=values, transforms=dict.fromkeys(values, "level"))
        setup = without_effort(self.model.model_dump()) | {"series": set(values)}
        paths, posterior = Paths(self.forecast, self.periods[0], window), self.forecast.posterior
        model = None if self.model.type in NEVER_RUN else self.model
        return Version(model, paths, self.periods[0] - 1, self.seed, setup, posterior)

    def _stored(self) -> StoredFit:
        lineage = {
            "targets": self.targets,
            "first_horizon": 1,
            "frequency": frequency_of(self.periods),
        }
        return StoredFit(self.forecast, lineage)


@dataclass(frozen=True)
class UnderScenario:
    """A fitted VAR's forecast under a scenario."""

    plain: Fitted
    found: Conditional

    @property
    def effective_paths(self) -> float:
        return self.found.effective_paths

    @property
    def tail_probability(self) -> float:
        """The share of plain paths in the scenario's ranges, or as far out as its values."""
        return self.found.tail_probability

    @property
    def note(self) -> str:
        """What a reader should know of how it was made; usually nothing."""
        return self.found.note

    @property
    def draws(self) -> pd.DataFrame:
        """Joint paths: a row for each draw, variable and horizon."""
        return self._stored().as_table().to_pandas()

    def summary(self) -> pd.DataFrame:
        """As the plain forecast's, with the difference from that and the difference's 90% band."""
        plain = self.plain.summary().reset_index()
        plain["horizon"] = self.plain.periods.get_indexer(plain["period"]) + 1
        rows = beside_plain(self._stored(), {}, plain)
        return rows.drop(columns="horizon").set_index(["variable", "period"])

    def _stored(self) -> StoredFit:
        forecast = replace(self.found.forecast, tables={"differences": self.found.differences})
        return replace(self.plain._stored(), forecast=forecast)


def fit(
    data: pd.Series | pd.DataFrame,
    type: str,
    *,
    horizons: int = 4,
    targets: Sequence[str] | None = None,
    seed: int = 1,
    cores: int = -1,
    **settings: Any,
) -> Fitted:
    """Fit a model to series that are already transformed, with its chains in parallel.

    The draws are those of the current forecast of a study with the same window, names and seed.
    Horizons count from the last period that all series have, and later values are conditions.
    """
    try:
        model = parse_model({"type": type, **settings})
    except ValidationError as error:
        raise InputError(file.explain(error, settings)) from None
    frame = _by_period(data)
    names = find_names(list(targets or frame), list(frame), "the data's series")
    if not model.is_multivariate and len(names) > 1:
        raise InputError(f"{type} forecasts one series. Pass one, or name it in targets.")
    if model.grid or model.series or model.window or horizons < 1:
        raise InputError("horizons must be positive; grid, series and window need a study.")
    window = _window(frame, names, model, horizons)
    for note in seasonality_notes(window.data):
        warnings.warn(note, stacklevel=2)
    model, origin = model.as_current(), window.data.index[-1]
    rng = random_stream(seed, str(origin), None if model.is_multivariate else names[0])
    with one_thread(), parallel_config("threading", n_jobs=cores):
        forecast = checked(model.fit(window, horizons, rng))
    if len(window.edge):
        forecast = with_known(forecast, window.edge[names].to_numpy())
    periods = pd.period_range(origin + 1, periods=horizons)
    return Fitted(forecast, names, periods, model, window, seed)


def _by_period(data: pd.Series | pd.DataFrame) -> pd.DataFrame:
    frame = pd.DataFrame(data).rename(columns=str).astype(float)
    labels = [spell(str(label)) for label in frame.index]
    if frame.empty or None in labels:
        raise InputError("the data's index should hold periods or dates.")
    periods = settle_periods([label for label in labels if label])
    if periods.has_duplicates:
        raise InputError(f"{periods[periods.duplicated()][0]} is in the data twice. Keep one.")
    return frame.set_axis(periods).reindex(pd.period_range(periods.min(), periods.max()))


def _window(frame: pd.DataFrame, targets: list[str], model: Model, horizons: int) -> Window:
    """From the first period that all series have, as in a study, to the last that the model's have.

    Later values are its ragged edge.
    """
    begun = frame.dropna().index  # a transform leaves its first rows empty
    if begun.empty:
        raise InputError("no period has a value of every series.")
    frame = frame.loc[begun[0] :, frame.columns if model.is_multivariate else targets]
    complete = frame.dropna().index
    first, last = complete[0], complete[-1]
    data, edge = frame.loc[first:last], frame.loc[last + 1 : frame.last_valid_index()]
    if len(complete) < model.shortest_window:
        raise InputError(
            f"the data is too short: it has {len(complete)} complete periods, and this model "
            f"needs {model.shortest_window}."
        )
    if len(edge) > horizons:
        raise InputError(
            f"{some(list(edge.columns[edge.iloc[0].isna()]))} ends in {last}, and other series "
            f"go on to {edge.index[-1]}. Set horizons to at least {len(edge)}, or cut them short."
        )
    vintage = Vintage("the data", data, dict.fromkeys(data, "level"))
    vintage.refuse_faults(list(data), 0, len(data), model.takes_gaps)
    for name in targets:
        refuse_constant(data[name].to_numpy(), name, str(first), str(last))
    return Window(data, tuple(targets), edge)


def explain(old: Fitted | Run, new: Fitted | Run) -> pd.DataFrame:
    """Why the mean forecast changed from one fit, or run, to another: the rows of revisions.csv."""
    if isinstance(old, Run) and isinstance(new, Run):
        return revisions.explain(old, new)
    if not isinstance(old, Fitted) or not isinstance(new, Fitted):
        raise InputError("explain takes two fitted models, or two runs.")
    targets = [name for name in new.targets if name in old.targets]
    pair = old._version(), new._version()
    is_alike = targets and old.periods.dtype == new.periods.dtype
    if not is_alike or not len(periods := revisions.shared_periods(*pair)):
        raise InputError("the two fits share no target and period.")
    return (
        account(*pair, Means(targets, {}, periods, with_years=False)).rows().reset_index(drop=True)
    )


def run(study: str | Path, results: str | Path = "results", cores: int | None = None) -> Run:
    """Run a study file, as `rollcast run` does."""
    plan = plan_study(Path(study), Path(results), "once").plan  # so that bad input raises here
    # In a process of its own, since Snakemake and a notebook each want the event loop.
    command = [sys.executable, "-m", "rollcast", "run", str(Path(study).resolve())]
    command += ["--results", str(results)]
    command += ["--cores", str(cores)] if cores else []
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        for line in child.stdout or []:
            print(line, end="")
    if child.returncode:
        raise RuntimeError(f"the run of {study} failed. Its output names the cause.")
    return load(plan.name, results)


def load(name: str | Path, results: str | Path = "results") -> Run:
    """A stored run: by its folder, by its study's name for the latest, or as STUDY@TAG."""
    return find_run(name, Path(results))
