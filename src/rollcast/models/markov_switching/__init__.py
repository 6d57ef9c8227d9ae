"""Hamilton's (1989) autoregression around a mean that switches between regimes."""

from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field, model_validator

from rollcast.errors import InputError
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table
from rollcast.models.bounds import censored
from rollcast.models.regimes import REGIMES, regime_table
from rollcast.models.window import Window
lazy from rollcast.models.markov_switching.estimation import degeneracies, estimate
lazy from rollcast.models.markov_switching.hamilton import run_filter, smooth
lazy from rollcast.models.markov_switching.paths import last_states, simulate

MAX_STATES = 1024
NOT_CONVERGED = "the forecast is unreliable, since the optimiser did not converge: lower `order`"


class MarkovSwitching(Model):
    """Fitted by maximum likelihood; forecasts take the estimates as known. Regime 0 is lowest."""

    libraries: ClassVar[tuple[str, ...]] = ("numba", "scipy")

    type: Literal["markov_switching"] = "markov_switching"
    regimes: int = Field(2, ge=2, le=5)
    """How many values the mean switches between."""
    order: int = Field(4, ge=0, le=9)
    """How many lags of the deviation from the regime's mean enter the model."""
    switching_variance: bool = False
    """Whether each regime has its own variance, as well as its own mean."""

    @model_validator(mode="after")
    def _limit_states(self) -> Self:
        if self.regimes ** (self.order + 1) > MAX_STATES:
            raise ValueError(f"regimes^(order + 1) is over the limit of {MAX_STATES}. Lower one")
        return self

    @property
    def shortest_window(self) -> int:
        return 2 * self.order + 4 * self.regimes**2

    @property
    def takes_gaps(self) -> bool:
        return True

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.5)

    @unhashed
    def tables(self) -> dict[str, Table]:
        estimates = {"parameter": "A parameter's name.", "value": "Its estimate."}
        return {
            "regimes": REGIMES,
            "estimates": Table("A Markov switching model's estimates.", estimates),
        }

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        y, periods = window.y, window.data.index
        complete = window.data[window.targets[0]].rolling(self.order + 1).count() > self.order
        if complete.sum() + self.order < self.shortest_window:
            raise InputError("gaps leave too few periods that have all their lags: lower `order`.")
        parameters, converged = estimate(y, self.regimes, self.order, self.switching_variance)
        log_likelihood, filtered = run_filter(y, parameters)
        smoothed = smooth(filtered, parameters)
        now, known = (p.reshape(len(p), self.regimes, -1).sum(axis=2) for p in (filtered, smoothed))
        paths = last_states(window, parameters, filtered, self.draws, rng)
        if np.isnan(y[-self.order - 1 :]).any():  # the particles saw values that the filter skipped
            now[-1] = known[-1] = np.bincount(paths.regime, minlength=self.regimes) / self.draws
        ahead = [
            now[-1] @ np.linalg.matrix_power(parameters.transition, h + 1) for h in range(horizons)
        ]
        regimes = regime_table(periods[-1], now[:, 0], known[:, 0], np.array(ahead)[:, 0])
        estimates = {"log_likelihood": log_likelihood, **parameters.named()}
        flags = [f"{found}: {self._remedy()}" for found in degeneracies(parameters, known)]
        if not converged:
            flags.append(NOT_CONVERGED)
        forecast = Forecast.univariate(
            *simulate(paths, parameters, horizons, rng),
            tables={
                "regimes": regimes,
                "estimates": pd.DataFrame(estimates.items(), columns=["parameter", "value"]),
            },
            warnings=flags,
        )
        return censored(forecast, window)

    def _remedy(self) -> str:
        """For regimes that are no business cycle. A regime's own variance absorbs an outlier."""
        if self.regimes > 2:
            return "lower `regimes`"
        return "change `window`" if self.switching_variance else "turn on `switching_variance`"
