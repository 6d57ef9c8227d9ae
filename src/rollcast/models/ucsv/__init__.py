"""Unobserved components with stochastic volatility and outliers (Stock and Watson 2007, 2016)."""

from typing import Literal

from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.mcmc import MarkovChainModel, Sampler
from rollcast.models.window import Window
lazy from rollcast.models.ucsv.paths import simulate_ucsv
lazy from rollcast.models.ucsv.sampler import UcsvSampler
lazy from rollcast.sampling.future import named

RECENT = 8  # periods that a forecast filters afresh, so that it answers to their revision


class Ucsv(MarkovChainModel):
    """A random-walk trend plus noise, each with stochastic volatility: the inflation benchmark."""

    type: Literal["ucsv"] = "ucsv"
    volatility_sd: float = Field(0.4, gt=0, le=2)
    """The scale of the half-normal prior on how far each log variance wanders in a year."""
    tails: Literal["normal", "student", "outliers"] = "outliers"
    """The law of the noise. With `normal`, a lone spike is taken for a rise in volatility."""

    @property
    def shortest_window(self) -> int:
        return RECENT + 4

    @property
    def takes_gaps(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(self.likely_sweeps(growth=1.2) * 0.15e-6 * periods)

    def draw_bytes(self, series: int) -> int:
        return 8 * (3 * RECENT + 13)

    def new_sampler(self, window: Window, rng: Generator) -> Sampler:
        return UcsvSampler(self, window)

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        return simulate_ucsv(self, posterior, information, rng)

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        traces = {}
        for part in ("trend", "noise"):
            volatility = named(posterior[f"{part}_volatility"])
            traces[f"last_{part}_log_variance"] = volatility["last_log_variance"]
            traces[f"{part}_volatility_sd"] = volatility["shock_sd"]
        return {name: self.for_each_path(trace) for name, trace in traces.items()}
