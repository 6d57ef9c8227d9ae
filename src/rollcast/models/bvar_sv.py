"""A linear Bayesian VAR with factor stochastic volatility (Kastner and Huber 2020)."""

from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.errors import InputError, suggest
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost
from rollcast.models.driver import Arrays
from rollcast.models.mcmc import Effort
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.design import Design, Scaling
from rollcast.models.window import Window
lazy from rollcast.models.var.gibbs import Part
lazy from rollcast.models.var.linear import HorseshoeLinear, linear_mean
lazy from rollcast.models.var.minnesota import MinnesotaLinear


class BvarSv(VectorAutoregression):
    """A linear VAR with drifting intercepts, shrunk towards each series' own dynamics."""

    usual_effort: ClassVar[Effort] = Effort(warmup=250, draws=500, thin=1)
    first_block: ClassVar[Effort] = usual_effort

    type: Literal["bvar_sv"] = "bvar_sv"
    prior: Literal["minnesota", "horseshoe"] = "minnesota"
    """The prior on the coefficients: minnesota shrinks long lags more, and horseshoe is sparse."""
    lambda_shape: float = Field(1.0, ge=0.01)
    """The shape of the Gamma prior on the Minnesota prior's lambda1 and lambda2."""
    lambda_rate: float = Field(1.0, gt=0)
    """The rate of the Gamma prior on lambda1 and lambda2. A higher one shrinks more."""
    long_run: dict[str, float] = {}
    """Values that series return to, in the units of their transforms, such as 2 for inflation."""
    noise_floor: float = Field(0.25, ge=0, le=1)
    """A floor on a series' own error sd, as a share of its autoregression's. Data can lower it."""

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        sweeps = self.likely_sweeps(growth=1.2)
        seconds = sweeps * self.sweep_seconds(periods, series, linear=True)
        return Cost(seconds, self.megabytes(series))

    def draw_bytes(self, series: int) -> int:
        return super().draw_bytes(series) + 4 * self.lags * series**2

    @unhashed
    def named_series(self) -> dict[str, list[str]]:
        return {"long_run": list(self.long_run)}

    def stated_means(self, window: Window, scaling: Scaling) -> Floats | None:
        stated = np.full(window.data.shape[1], np.nan)
        names = list(window.data.columns)
        places = {name.casefold(): place for place, name in enumerate(names)}
        for name, value in self.long_run.items():
            if name.casefold() not in places:
                raise InputError(
                    f"long_run: {name} is not among the series. {suggest(name, names)}"
                )
            stated[names.index(name) if name in names else places[name.casefold()]] = value
        standardised = scaling.standardised(stated[None])[0]
        return standardised if np.isfinite(standardised).any() else None

    def new_parts(self, design: Design) -> list[Part]:
        if self.prior == "horseshoe":
            return [HorseshoeLinear(design, self.persistence(design))]
        return [
            MinnesotaLinear(design, self.lambda_shape, self.lambda_rate, self.persistence(design))
        ]

    def conditional_mean(self, posterior: Arrays, predictors: Floats) -> Floats:
        return linear_mean(posterior, predictors)

    def slopes(self, posterior: Arrays) -> Floats:
        return posterior["coefficients"][..., :-1]

    def equation_traces(self, posterior: Arrays) -> dict[str, Floats]:
        own_first_lag = posterior["coefficients"].diagonal(axis1=2, axis2=3)
        traces = {"own_first_lag": own_first_lag}
        if self.prior == "minnesota":
            logs = np.log(posterior["lambdas"])
            traces["log_lambda1"] = np.broadcast_to(logs[..., :1], own_first_lag.shape)
            traces["log_lambda2"] = np.broadcast_to(logs[..., 1:], own_first_lag.shape)
        return traces
