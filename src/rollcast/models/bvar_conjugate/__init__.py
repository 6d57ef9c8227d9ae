"""A conjugate VAR whose prior is learned from the data (Giannone, Lenza and Primiceri 2015)."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table
from rollcast.models.window import Window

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

    @property
    def is_multivariate(self) -> bool:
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

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        from rollcast.models.bvar_conjugate.learning import future_volatility, learn
        from rollcast.models.bvar_conjugate.paths import simulate
        from rollcast.models.bvar_conjugate.regression import new_regression

        regression = new_regression(window, self.lags, self.own_lag)
        prior, volatility = learn(self, regression, window.periods_per_year)
        ahead = future_volatility(volatility[-1], horizons, window.periods_per_year)
        posterior = regression.posterior(prior, volatility)
        value, location, scale = simulate(regression, posterior, ahead, self.draws, rng)
        periods = window.data.index[self.lags :].astype(str)
        tables = {
            "priors": pd.DataFrame(prior._asdict().items(), columns=["parameter", "value"]),
            "outliers": pd.DataFrame({"period": periods, "volatility": volatility})[
                volatility > 1.1
            ],
        }
        return Forecast(value, location, scale, np.full_like(scale, np.inf), tables=tables)
