"""What the vector autoregressions share: their settings, errors, linear part and Gibbs loop."""

from typing import Annotated, Literal

from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.mcmc import MarkovChainModel, Sampler
from rollcast.models.scales import ends_in_outlier
from rollcast.models.var.design import Design, Scaling
from rollcast.models.var.persistence import Persistence, suited_persistence
from rollcast.models.window import Window
lazy from rollcast.models.conditioning.paths import simulate
lazy from rollcast.models.conditioning.system import System
lazy from rollcast.models.var.gibbs import Part, VarSampler
lazy from rollcast.models.var.paths import new_system, thinned

SWEEPS_AFTER_A_SHOCK = 6000


class VectorAutoregression(MarkovChainModel):
    """A subclass gives the parts of the conditional mean, and their sum at new predictors."""

    lags: int = Field(4, ge=1, le=60)
    """How many past values of every series enter every equation."""
    own_lag: Annotated[float, Field(ge=0, le=1)] | Literal["auto"] = "auto"
    """The prior mean of a series' own first lag: auto is its autocorrelation, or 1 if over 0.8."""
    drift: float = Field(0.15, ge=0, le=10)
    """The prior scale of a year's drift in an intercept, in sds of its errors. 0 keeps it fixed."""
    factors: int = Field(3, ge=0, le=50)
    """How many common factors the errors have. With m series at most m - 1 are used."""
    volatility: Literal["gradual", "stochastic", "constant"] = "gradual"
    """How shocks' variances change: gradual is stochastic under a prior that they move slowly."""
    tails: Literal["normal", "student", "outliers"] = "student"
    """The law of the errors' factors and of each series' own shocks, given their volatility."""
    noise_floor: float = Field(0.5, ge=0, le=1)
    """A floor on a series' own error sd, as a share of its autoregression's. Data can lower it."""

    @property
    def is_multivariate(self) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return self.lags + 12

    @property
    def takes_gaps(self) -> bool:
        return True

    def stated_means(self, window: Window, scaling: Scaling) -> Floats | None:
        """The series' long-run means, standardised, if any is stated. NaN for the others."""
        return None

    def persistence(self, design: Design) -> Persistence:
        """For the linear part of its mean."""
        return suited_persistence(design, self.own_lag, self.drift)

    def new_parts(self, design: Design) -> list[Part]:
        raise NotImplementedError

    def conditional_mean(self, posterior: Arrays, predictors: Floats) -> Floats:
        """From (chain, draw, path, predictor) to (chain, draw, path, series)."""
        raise NotImplementedError

    def slopes(self, posterior: Arrays) -> Floats | None:
        """(chain, draw, equation, predictor), if the mean is linear: conditions are then exact."""
        return None

    def equation_traces(self, posterior: Arrays) -> dict[str, Floats]:
        """What is worth tracing, each (chain, draw, equation)."""
        raise NotImplementedError

    def draw_bytes(self, series: int) -> int:
        """Of the errors. A subclass adds its mean's."""
        return 4 * series * (self.factors + 12)

    def least_sweeps(self, window: Window) -> int:
        """A huge last shock can be put down to a factor or to the series' own errors, and a chain
        is slow to pass from one story to another. Short chains could agree by luck.
        """
        targets = (window.data[name].to_numpy() for name in window.targets)
        return SWEEPS_AFTER_A_SHOCK if any(map(ends_in_outlier, targets)) else 0

    def new_sampler(self, window: Window, rng: Generator) -> Sampler:
        return VarSampler(self, window, rng)

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        system = new_system(self, posterior, information)
        return simulate(system, information, len(posterior["loadings"]), self.paths, rng)

    def system(
        self, posterior: Arrays, information: Information, most_draws: int, rng: Generator
    ) -> System:
        return new_system(self, thinned(posterior, most_draws), information)

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        return {
            f"{name}[{target}]": self.for_each_path(trace[:, :, equation])
            for name, trace in self.equation_traces(posterior).items()
            for target, equation in zip(window.targets, posterior["targets"][0], strict=True)
        }

    @unhashed
    def megabytes(self, series: int) -> float:
        """The posterior is held twice, and a third time while a block is added to it."""
        return 3 * self.chains * self.posterior_draws(series) * self.draw_bytes(series) / 2**20

    @unhashed
    def sweep_seconds(self, periods: int, series: int, linear: bool) -> float:
        """A guess, for the errors and any linear part."""
        slopes = series * self.lags
        regression = 5e-11 * periods * slopes * min(periods, slopes) if linear else 0
        return 1e-4 + series * (0.1e-6 * periods + regression)
