"""A VAR with Gaussian-process means (Hauzenberger, Huber, Marcellino and Petz 2025)."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost
from rollcast.models.driver import Arrays
from rollcast.models.mcmc import Effort
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.design import Design
lazy from rollcast.models.gp_var.functions import Functions
lazy from rollcast.models.gp_var.kernels import sum_of_functions
lazy from rollcast.models.var.gibbs import Part
lazy from rollcast.models.var.linear import linear_mean
lazy from rollcast.models.var.minnesota import MinnesotaLinear


class GpVar(VectorAutoregression):
    """Each series is linear in its own lags, plus a smooth function of them and one of the rest."""

    usual_effort: ClassVar[Effort] = Effort(warmup=200, draws=500, thin=1)
    first_block: ClassVar[Effort] = Effort(warmup=200, draws=250, thin=1)

    type: Literal["gp_var"] = "gp_var"
    amplitude: float = Field(0.5, gt=0, le=100)
    """The prior scale of each function's sd, in sds of its series' errors in an autoregression."""
    knots: int = Field(100, ge=2, le=2000)
    """The most periods at whose lags the functions are anchored. More cost time and memory."""
    rank: int = Field(32, ge=1, le=2000)
    """The most eigenfunctions that make up a function. More allow finer detail, and cost time."""

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        rank = min(self.rank, self.knots, periods)
        sweep = (
            self.sweep_seconds(periods, series, linear=False) + 5e-10 * series * periods * rank**2
        )
        features = 64 * self.chains * series * rank * (periods + self.knots) / 2**20
        return Cost(self.likely_sweeps(growth=1.5) * sweep, features + self.megabytes(series))

    def draw_bytes(self, series: int) -> int:
        return super().draw_bytes(series) + 4 * self.lags * series**2 + 16 * self.knots * series

    def new_parts(self, design: Design) -> list[Part]:
        own_lags = MinnesotaLinear(design, 1.0, 1.0, self.persistence(design), own_only=True)
        return [own_lags, Functions(self, design)]

    def conditional_mean(self, posterior: Arrays, predictors: Floats) -> Floats:
        return linear_mean(posterior, predictors) + sum_of_functions(posterior, predictors)

    def equation_traces(self, posterior: Arrays) -> dict[str, Floats]:
        own, others = np.moveaxis(posterior["amplitudes"], -1, 0)
        return {"own_amplitude": own, "others_amplitude": others}
