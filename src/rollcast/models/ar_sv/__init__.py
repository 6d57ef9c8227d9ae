"""An autoregression with stochastic volatility (Clark and Ravazzolo 2015)."""

from typing import Literal

from numpy.random import Generator
from pydantic import Field, PositiveFloat

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.mcmc import MarkovChainModel, Sampler
from rollcast.models.window import Window
lazy from rollcast.models.ar_sv.paths import simulate_ar
lazy from rollcast.models.ar_sv.sampler import ArSampler
lazy from rollcast.sampling.future import named


class ArSv(MarkovChainModel):
    """y_t = c_t + a_1 y_t-1 + ... + a_p y_t-p + a shock with stochastic volatility."""

    type: Literal["ar_sv"] = "ar_sv"
    lags: int = Field(2, ge=0, le=60)
    """How many of the series' own past values enter its mean."""
    coefficient_sd: PositiveFloat = 0.5
    """The prior sd of the first lag's coefficient. That of lag l is this divided by l."""
    drift: float = Field(0.02, ge=0)
    """The prior scale of the intercept's wandering in a year, in the series' sds. 0 fixes it."""
    tails: Literal["normal", "student", "outliers"] = "student"
    """The law of the shocks. `student` and `outliers` keep a lone spike from widening the bands."""
    persistence_prior: tuple[PositiveFloat, PositiveFloat] = (20.0, 1.5)
    """The Beta prior on (1 + the log variance's persistence) / 2."""

    @property
    def shortest_window(self) -> int:
        return self.lags + 8

    @property
    def takes_gaps(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(self.likely_sweeps(growth=1) * 0.1e-6 * periods)

    def draw_bytes(self, series: int) -> int:
        return 8 * (2 * self.lags + 8)

    def new_sampler(self, window: Window, rng: Generator) -> Sampler:
        return ArSampler(self, window)

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        return simulate_ar(self, posterior, information, rng)

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        volatility = named(posterior["volatility"])
        traces = {
            "sum_of_lags": posterior["slopes"].sum(axis=-1),
            "last_intercept": posterior["last_intercept"],
            "last_log_variance": volatility["last_log_variance"],
            "persistence": volatility["persistence"],
            "volatility_sd": volatility["shock_sd"],
        }
        return {name: self.for_each_path(trace) for name, trace in traces.items()}
