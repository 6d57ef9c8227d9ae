"""An autoregression with stochastic volatility (Clark and Ravazzolo 2015)."""

from typing import Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Window
from rollcast.models.sampled import SampledModel
from rollcast.models.streams import each_chain


class ArSv(SampledModel):
    """y_t = c_t + a_1 y_t-1 + ... + a_p y_t-p + a shock with stochastic volatility."""

    type: Literal["ar_sv"] = "ar_sv"
    lags: int = Field(2, ge=0, le=60)
    """p."""
    coefficient_sd: PositiveFloat = 0.5
    """a_l ~ N(0, (coefficient_sd / l)^2)."""
    drift: float = Field(0.02, ge=0)
    """c_t is a random walk whose sd over a year is |N(0, drift^2)| sds of y. 0 keeps it fixed."""
    tails: Literal["normal", "student", "outliers"] = "student"
    """The law of the shocks."""
    persistence_prior: tuple[PositiveFloat, PositiveFloat] = (20.0, 1.5)
    """The Beta prior on (1 + the log variance's persistence) / 2."""

    @property
    def shortest_window(self) -> int:
        return self.lags + 8

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(self.sweeps * 0.1e-6 * periods)

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        from rollcast.models.ar_sv.sampler import TRACED, new_state, run_chain

        centre, unit = window.y.mean(), window.y.std(ddof=1)
        paths = np.empty((self.chains, self.draws, 4, horizons))
        traces = np.empty((self.chains, self.draws, len(TRACED)))

        def run(chain: int, stream: Generator) -> None:
            state = new_state(self, (window.y - centre) / unit, window.periods_per_year, horizons)
            run_chain(state, self.warmup, self.thin, paths[chain], traces[chain], stream)

        each_chain(run, self.chains, rng)
        value, location, scale, dof = np.moveaxis(paths, 2, 0)
        return Forecast.univariate(
            centre + unit * value,
            centre + unit * location,
            unit * scale,
            dof,
            traces=dict(zip(TRACED, np.moveaxis(traces, 2, 0), strict=True)),
        )
