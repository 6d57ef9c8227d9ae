"""One fit as a round left it: all that is needed to forecast from it again, on other data."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import ValidationError

from rollcast.audit.runs import Run
from rollcast.models.base import Forecast, Model
from rollcast.models.bounds import censored
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.registry import MODEL_TYPES
from rollcast.models.sampled import SampledModel
from rollcast.models.window import Window
from rollcast.planning.code import model_code
from rollcast.planning.plan import Fit
from rollcast.planning.task import checked, random_stream
from rollcast.store.posteriors import read_posterior

# Settings that say how precisely a model is computed, and not what it is.
EFFORT = {"chains", "draws", "keep_posterior", "max_sweeps", "thin", "tolerance", "warmup"}
NEVER_RUN = {"python", "imported"}  # one would run the folder's code; the other has no model


@dataclass(frozen=True)
class Paths:
    forecast: Forecast
    first: pd.Period  # that they cover
    window: Window  # what was known, with its published values


@dataclass(frozen=True)
class Version:
    model: Model | None  # None if it cannot be run here
    stored: Paths
    origin: pd.Period
    seed: int
    setup: dict[str, Any]  # everything but the data that makes it the model that it is
    posterior: Arrays = field(default_factory=dict)
    is_this_code: bool = True  # if not, its posterior cannot be trusted to be read rightly

    @classmethod
    def of_fit(cls, run: Run, fit: Fit) -> Self:
        plan, task, stored = run.plan, run.tasks.of(fit), run.read(fit)
        planned, window = plan.models[fit.model], task.window()
        # A rolling window forgets rows that an earlier one had.
        earlier = run.vintages[fit.vintage].loc[: fit.first, window.published.columns]
        window = replace(window, published=window.published.combine_first(earlier)[list(earlier)])
        origin, model = pd.Period(fit.origin, plan.frequency), _runnable(task.recipe.settings)
        is_this_code = model is not None and model_code(model) == stored.lineage["code"]
        setup = without_effort(task.recipe.settings) | {
            "code": stored.lineage["code"],
            "own_files": stored.lineage.get("own_files", {}),
            "series": dict(task.recipe.transforms),
            "bounds": task.recipe.bounds,
            "window": planned.window,
            "start": plan.start if planned.window == "expanding" else None,
        }
        posterior = {}
        if is_this_code and (sha256 := stored.lineage.get("posterior")):
            posterior = read_posterior(run.study / fit.posterior_path, sha256)
        paths = Paths(stored.forecast, origin + stored.lineage["first_horizon"], window)
        return cls(model, paths, origin, plan.seed, setup, posterior, is_this_code)

    @property
    def window(self) -> Window:
        return self.stored.window

    @property
    def last(self) -> pd.Period:
        """That it forecasts."""
        return self.stored.first + self.stored.forecast.value.shape[-1] - 1

    def forecast(self, window: Window) -> Paths:
        """From its posterior, with the luck that its stored paths had."""
        model: Any = self.model
        stream = self._stream()
        stream = stream.spawn(2)[1] if isinstance(model, SampledModel) else stream
        paths = model.forecast(self.posterior, Information(window, self._steps(window)), stream)
        return Paths(censored(paths, window), window.data.index[-1] + 1, window)

    def refitted(self, window: Window) -> Self:
        assert self.model
        forecast = checked(self.model.fit(window, self._steps(window), self._stream()))
        paths = Paths(forecast, window.data.index[-1] + 1, window)
        return replace(self, stored=paths, posterior=forecast.posterior, is_this_code=True)

    def _steps(self, window: Window) -> int:
        return max(int((self.last - window.data.index[-1]).n), len(window.edge), 1)

    def _stream(self) -> Generator:
        is_joint = self.model and self.model.is_multivariate
        return random_stream(
            self.seed, str(self.origin), None if is_joint else self.window.targets[0]
        )

    @property
    def can_hold_parameters(self) -> bool:
        """A univariate model counts its drawn cells from the window's end, which new data moves."""
        if not self.model or not self.posterior or not hasattr(self.model, "forecast"):
            return False
        return self.model.is_multivariate or not np.any(self.posterior.get("is_drawn", False))


def without_effort(settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name not in EFFORT}


def _runnable(settings: dict[str, Any]) -> Model | None:
    kind = MODEL_TYPES.get(settings["type"])
    try:
        model = (
            kind.model_validate(settings) if kind and settings["type"] not in NEVER_RUN else None
        )
    except ValidationError:  # they are another version's
        return None
    return model if isinstance(model, Model) else None
