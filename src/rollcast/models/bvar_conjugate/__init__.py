"""A conjugate VAR whose prior is learned from the data (Giannone, Lenza and Primiceri 2015)."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table
from rollcast.models.bounds import censored, find_shadows
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.window import Window
lazy from rollcast.models.bvar_conjugate.cells import Completion
lazy from rollcast.models.bvar_conjugate.learning import learn
lazy from rollcast.models.bvar_conjugate.paths import entries_of, simulate_free
lazy from rollcast.models.bvar_conjugate.regression import new_regression
lazy from rollcast.models.bvar_conjugate.system import new_system
lazy from rollcast.models.conditioning.paths import simulate
lazy from rollcast.models.conditioning.system import System

Tightness = Annotated[float, Field(ge=1e-4, le=1e4)] | Literal["learned"]


class BvarConjugate(Model):
    """A linear VAR in closed form, with a learned Minnesota prior. It suits large panels."""

    libraries: ClassVar[tuple[str, ...]] = ("scipy",)

    type: Literal["bvar_conjugate"] = "bvar_conjugate"
    lags: int = Field(4, ge=1, le=60)
    """Lags of every series in every equation."""
    own_lag: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = "auto"
    """The prior mean of a series' own first lag. auto is 1 if it is persistent, and else 0."""
    tightness: Tightness = "learned"
    """Lambda, the prior sd of an own first lag. A lower one shrinks every coefficient more."""
    sum_of_coefficients: Tightness = "learned"
    """Mu. A lower one says more firmly that each persistent series has a unit root of its own."""
    initial_observation: Tightness = "learned"
    """Delta. A lower one says more firmly that series which start level stay level."""
    outliers: bool = True
    """Whether an extreme period, such as in 2020, raises every series' volatility for a while."""
    keep_posterior: bool = False
    """Whether a fit keeps its posterior, as the current forecast always does."""

    @property
    def is_multivariate(self) -> bool:
        return True

    @property
    def takes_gaps(self) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return self.lags + 8

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        predictors, rows = series * self.lags, periods + series
        seconds = 2e-9 * rows**3 + 1e-9 * self.draws * (predictors**2 + series**3)
        return Cost(0.1 + seconds, 4e-5 * (rows**2 + predictors**2))

    @unhashed
    def tables(self) -> dict[str, Table]:
        priors = {"parameter": "A parameter's name.", "value": "Its estimate."}
        volatility = {
            "period": "The period that the row describes.",
            "volatility": "The factor on every shock's sd in that period.",
        }
        return {
            "priors": Table("A conjugate VAR's tightness parameters.", priors),
            "outliers": Table("The periods that a conjugate VAR finds volatile.", volatility),
        }

    def as_current(self) -> Self:
        return self.model_copy(update={"keep_posterior": True})

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        posterior, tables = self.sample(window, rng)
        forecast = censored(self.forecast(posterior, Information(window, horizons), rng), window)
        return replace(forecast, tables=tables, posterior=posterior if self.keep_posterior else {})

    def sample(self, window: Window, rng: Generator) -> tuple[Arrays, dict[str, pd.DataFrame]]:
        """The posterior and the fit's tables. Along each array's first axis there is an entry for
        each completed data set: just one, if no cell is missing or at a bound."""
        regression, drawn = new_regression(window, self.lags, self.own_lag), {}
        if window.gaps or find_shadows(window):
            completion = Completion(window, regression, rng)
            prior, volatility = completion.settle(self, window.periods_per_year)
            completed: Iterable = completion.kept(prior, volatility)
            drawn = {"is_drawn": completion.is_drawn[-self.lags :]}
        else:
            prior, volatility = learn(self, regression, window.periods_per_year)
            completed = [regression]
        shared = drawn | {
            "columns": regression.columns,
            "centre": regression.start,
            "unit": regression.unit,
            "volatility": volatility[-1],
        }
        entries = [
            shared
            | one.posterior(prior, volatility)._asdict()
            | {"recent": one.y[None, -self.lags :]}
            for one in completed
        ]
        periods = window.data.index[self.lags :].astype(str)
        outliers = pd.DataFrame({"period": periods, "volatility": volatility})[volatility > 1.1]
        priors = pd.DataFrame(prior._asdict().items(), columns=["parameter", "value"])
        posterior = {name: np.array([entry[name] for entry in entries]) for name in entries[0]}
        return posterior, {"priors": priors, "outliers": outliers}

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        if information.conditions:
            system = self.system(posterior, information, self.draws, rng)
            return simulate(system, information, 1, self.draws, rng)
        entries = entries_of(self, posterior, information)
        return simulate_free(posterior, entries, information.window, self.draws, rng)

    def system(
        self, posterior: Arrays, information: Information, most_draws: int, rng: Generator
    ) -> System:
        return new_system(posterior, entries_of(self, posterior, information), most_draws, rng)
