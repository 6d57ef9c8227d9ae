"""A linear Bayesian VAR with factor stochastic volatility (Kastner and Huber 2020)."""

from typing import Literal

from numpy.random import Generator
from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Window
from rollcast.models.var import VectorAutoregression


class BvarSv(VectorAutoregression):
    """A linear VAR whose coefficients shrink towards zero. Explosive draws are kept."""

    type: Literal["bvar_sv"] = "bvar_sv"
    prior: Literal["minnesota", "horseshoe"] = "minnesota"
    """On the coefficients."""
    lambda_shape: float = Field(1.0, ge=0.01)
    """Of the Gamma prior on the Minnesota prior's lambda1 and lambda2."""
    lambda_rate: float = Field(1.0, gt=0)
    """Its rate."""
    noise_floor: float = Field(0.25, ge=0, le=1)
    """The least sd of a series' own error, as a share of its autoregression's typical error."""
    warmup: int = Field(250, ge=0, le=10_000_000)
    """Sweeps that each chain discards."""
    thin: int = Field(1, ge=1, le=100_000)
    """Sweeps for each draw kept."""

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(self.sweeps * self.sweep_seconds(periods, series, linear=True))

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        from rollcast.models.var.gibbs import Design, Part, sample_var
        from rollcast.models.var.linear import HorseshoeLinear
        from rollcast.models.var.minnesota import MinnesotaLinear

        def new_parts(design: Design, chain: int) -> list[Part]:
            if self.prior == "horseshoe":
                return [HorseshoeLinear(design)]
            return [MinnesotaLinear(design, self.lambda_shape, self.lambda_rate)]

        return sample_var(self, new_parts, window, horizons, rng)
