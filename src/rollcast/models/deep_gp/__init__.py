"""Deep Gaussian processes on time (Piantino and Lopes 2025; Sauer, Gramacy and Higdon 2023)."""

import math
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveFloat, model_validator

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Table
from rollcast.models.driver import Arrays, Chain
from rollcast.models.information import Information
from rollcast.models.regimes import REGIMES
from rollcast.models.sampled import CURRENT_TOLERANCE, SampledModel
from rollcast.models.window import Window
lazy from rollcast.models.deep_gp.results import forecast, summaries
lazy from rollcast.models.deep_gp.sampler import SmcChain

# By depth, innermost first. Those for folding are the R package deepgp's, in its version 1.1.2. A
# monotone warp keeps the window one unit long, so each layer takes the rate of a single one.
THETA_RATES = {
    "folding": {1: [2.6], 2: [0.975, 0.65], 3: [0.975, 0.325, 0.65]},
    "monotone": {1: [2.6], 2: [2.6, 2.6], 3: [2.6, 2.6, 2.6]},
}
# By the kind of warp and the depth: chains, draws, particles, max_particles, steps.
EFFORT = {
    ("monotone", 1): (8, 250, 40, 640, 3),
    ("monotone", 2): (8, 250, 40, 640, 8),
    ("monotone", 3): (8, 250, 40, 640, 10),
    ("folding", 1): (8, 250, 40, 640, 3),
    ("folding", 2): (8, 250, 160, 640, 20),
    # A rare fold can take over a chain of any size, so more chains help more than more particles.
    ("folding", 3): (16, 125, 100, 400, 20),
}
FEWEST_PARTICLES = 8
# Few particles underweight the short modes in every chain alike, which their spread cannot show.
# So a chain needs this many to be trusted, and the current forecast starts with more.
TRUSTED_PARTICLES, CURRENT_FACTOR = 32, 4
FINEST_TOLERANCE = 0.005  # that default draws provide for: beyond it they would fill the memory
SHORT_MODE = 10.0  # a warp is short if the window travels more outer length scales than this


class DeepGp(SampledModel):
    """A Gaussian process whose input is time, warped by up to two latent Gaussian processes."""

    type: Literal["deep_gp"] = "deep_gp"
    layers: int = Field(2, ge=1, le=3)
    """Gaussian processes in the stack. 1 is an ordinary one; each further layer warps its time."""
    kernel: Literal["squared_exponential", "matern52", "matern32"] = "squared_exponential"
    """The covariance function of every layer. Matérn ones allow rougher paths, and are slower."""
    tails: Literal["student", "normal"] = "student"
    """The law of the noise. `normal` is the paper's model, which an outlier throws off."""
    noise_dof: float = Field(4.0, ge=2.5, le=1000)
    """The degrees of freedom of `student` noise. Raise it for a series that has no outliers."""
    warp: Literal["monotone", "folding"] = "monotone"
    """A folding warp lets time run backwards, and is the default with `tails: normal`."""
    prior_shape: float = Field(1.5, ge=0.5, le=1000)
    """The shape of the Gamma priors on each layer's squared length scale theta, and on g."""
    theta_rates: list[PositiveFloat] = Field(default_factory=list)
    """The rate of each theta's prior, innermost first. Raise one for shorter length scales."""
    noise_rate: float = Field(3.9, gt=0, le=10_000)
    """The rate of the prior on g, the ratio of noise to signal. Raise it to expect less noise."""
    low_regime_below: float | None = None
    """A mean under this is the low regime. By default, a typical deviation under the median."""
    chains: int = Field(default_factory=int, ge=1, le=256)
    """Independent populations of particles. The default effort depends on `layers` and `warp`."""
    draws: int = Field(default_factory=int, ge=2, le=100_000)
    """Draws that each chain keeps. By default, enough for `tolerance`."""
    particles: int = Field(default_factory=int, ge=FEWEST_PARTICLES, le=100_000)
    """Particles that each chain starts with: fewer in a long window, and more after an outlier."""
    max_particles: int = Field(default_factory=int, ge=1, le=100_000)
    """The most particles that a chain may double to. Raise it if a fit is flagged."""
    steps: int = Field(default_factory=int, ge=1, le=100_000)
    """Metropolis steps that each particle takes at each stage of the sampler."""
    tolerance: float = Field(0.035, gt=0)
    """Sampling stops at this Monte Carlo error of centre and spread, in predictive sds."""
    start: Literal["dispersed", "flat", "short"] = "dispersed"
    """The mode of the posterior that particles start in. Set it only to check the sampler."""

    @model_validator(mode="after")
    def _resolve_defaults(self) -> Self:
        def by_default(name: str, value: Any) -> None:
            if name not in self.model_fields_set:
                self.__dict__[name] = value  # the model is frozen from here on

        by_default("warp", "folding" if self.tails == "normal" else "monotone")
        by_default("theta_rates", THETA_RATES[self.warp][self.layers])
        if len(self.theta_rates) != self.layers:
            raise ValueError(f"theta_rates needs one rate for each of the {self.layers} layers")
        names = ("chains", "draws", "particles", "max_particles", "steps")
        for name, value in zip(names, EFFORT[self.warp, self.layers], strict=True):
            by_default(name, value)
        by_default("draws", max(self.draws, self._draws_needed()))
        return self

    def _draws_needed(self) -> int:
        """In each chain, for their own noise to stay well under the tolerance."""
        tolerance = np.clip(self.tolerance, FINEST_TOLERANCE, CURRENT_TOLERANCE)
        return math.ceil((1.5 / tolerance) ** 2 / self.chains)

    @property
    def shortest_window(self) -> int:
        return 8

    @property
    def takes_gaps(self) -> bool:
        return True

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        """Its tables run on to the last horizon, which `tables_of` is not told."""
        keeping = self.model_copy(update={"keep_posterior": True})
        fitted = SampledModel.fit(keeping, window, horizons, rng)
        return replace(
            fitted,
            tables=summaries(self, fitted.posterior, window, horizons),
            posterior=fitted.posterior if self.keep_posterior else {},
        )

    def new_chain(self, window: Window, rng: Generator) -> Chain:
        return SmcChain(self, window, rng)

    def forecast(self, posterior: Arrays, information: Information, rng: Generator) -> Forecast:
        return forecast(self, posterior, information, rng)

    def as_current(self) -> Self:
        current = super().as_current()
        if "particles" in self.model_fields_set:
            return current
        more = min(CURRENT_FACTOR * self.particles, self.max_particles)
        return current.model_copy(update={"particles": max(self.particles, more)})

    def can_be_checked(self) -> bool:
        return max(self.particles, self.max_particles) >= TRUSTED_PARTICLES

    def setting_to_raise(self) -> str:
        return "draws" if (self.chains * self.draws) ** -0.5 > self.tolerance else "max_particles"

    def traces_of(self, posterior: Arrays, window: Window) -> dict[str, Floats]:
        names = [*(f"log_theta_{layer + 1}" for layer in range(self.layers)), "log_g"]
        traces = dict(zip(names, np.moveaxis(posterior["hyper"], -1, 0), strict=True))
        traces["log_length_scales"] = np.log(posterior["length_scales"])
        traces["short_mode"] = posterior["length_scales"] > SHORT_MODE
        return traces

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        growth = 3 if self.warp == "folding" and self.layers > 1 else 1.5  # of the particles
        particles = max(self.particles, min(self.max_particles, growth * self.particles))
        stages = 1.3 * math.sqrt(periods)
        seconds_a_row = 35e-9 if self.kernel == "squared_exponential" else 500e-9
        # Updating the inflations takes about as long as three steps.
        steps = self.chains * (stages * particles + self.draws) * (self.steps + 3)
        inflation_megabytes = 8e-6 * self.stored_draws() * periods
        return Cost(steps * periods * seconds_a_row, 5 * inflation_megabytes)

    @unhashed
    def stored_draws(self) -> int:
        return self.chains * self.draws

    @unhashed
    def quickest(self) -> Self:
        least = {"chains": 1, "draws": 2, "particles": 8, "max_particles": 8, "steps": 1}
        return self.model_copy(update=least)

    @unhashed
    def tables(self) -> dict[str, Table]:
        period = {"period": "The period that the row describes."}
        fitted = {"mean": "The predictive mean.", "sd": "The predictive standard deviation."}
        speed = {"q10": "The 10% quantile.", "median": "The median.", "q90": "The 90% quantile."}
        speed["fast_regime"] = "The chance that the speed is above its mean over the window."
        return {
            "fitted": Table("A deep GP's fit to its own window.", period | fitted),
            "warp": Table(
                "A deep GP's speed of warped time, in outer length scales a period.", period | speed
            ),
            "regimes": REGIMES,
        }
