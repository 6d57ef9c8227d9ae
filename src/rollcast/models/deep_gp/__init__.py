"""Deep Gaussian processes on time (Piantino and Lopes 2025; Sauer, Gramacy and Higdon 2023)."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field, PositiveFloat, model_validator

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table, Window

# By depth: the rates of the R package deepgp 1.1.2, innermost first; then the sampler's effort.
THETA_RATES = {1: [2.6], 2: [0.975, 0.65], 3: [0.975, 0.325, 0.65]}
EFFORT = {
    1: {"chains": 8, "draws": 250, "particles": 40, "max_particles": 640, "steps": 3},
    2: {"chains": 8, "draws": 250, "particles": 40, "max_particles": 320, "steps": 20},
    # A rare fold can take over a chain of any size, so more chains help more than more particles.
    3: {"chains": 16, "draws": 125, "particles": 100, "max_particles": 100, "steps": 20},
}
SHORT_MODE = 10  # a warp is short if the window travels more outer length scales than this


class DeepGp(Model):
    """A Gaussian process whose input is time, warped by up to two latent Gaussian processes."""

    libraries: ClassVar[tuple[str, ...]] = ("numba",)

    type: Literal["deep_gp"] = "deep_gp"
    layers: int = Field(2, ge=1, le=3)
    """1 is an ordinary Gaussian process."""
    kernel: Literal["squared_exponential", "matern52", "matern32"] = "squared_exponential"
    """Of every layer."""
    prior_shape: float = Field(1.5, ge=0.5, le=1000)
    """Of the Gamma priors on each layer's theta and on the noise g."""
    theta_rates: list[PositiveFloat] = Field(default_factory=list)
    """Rates of those on theta, innermost layer first. The default depends on `layers`."""
    noise_rate: float = Field(3.9, gt=0, le=10_000)
    """Rate of that on g."""
    chains: int = Field(default_factory=int, ge=1, le=256)
    """Independent populations. The default depends on `layers`, as do the next four."""
    draws: int = Field(default_factory=int, ge=2, le=100_000)
    """Draws that each chain keeps."""
    particles: int = Field(default_factory=int, ge=8, le=100_000)
    """In each chain, at first."""
    max_particles: int = Field(default_factory=int, ge=1, le=100_000)
    """The most that `tolerance` can ask for."""
    steps: int = Field(default_factory=int, ge=1, le=100_000)
    """Metropolis steps that each particle takes at each stage."""
    tolerance: PositiveFloat = 0.035
    """Particles double until each predictive mean and sd has this standard error, in sds."""
    start: Literal["dispersed", "flat", "short"] = "dispersed"
    """The mode that particles start in. Set it only to check the sampler."""

    @model_validator(mode="after")
    def _resolve_by_depth(self) -> Self:
        defaults: dict[str, Any] = {"theta_rates": THETA_RATES[self.layers], **EFFORT[self.layers]}
        for name in defaults.keys() - self.model_fields_set:
            self.__dict__[name] = defaults[name]  # the model is frozen from here on
        if len(self.theta_rates) != self.layers:
            raise ValueError(f"theta_rates needs one rate for each of the {self.layers} layers")
        return self

    @property
    def shortest_window(self) -> int:
        return 8

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        stages, slower = 25, 1 if self.kernel == "squared_exponential" else 15
        particles = self.chains * max(self.particles, min(self.max_particles, 4 * self.particles))
        return Cost(stages * particles * self.steps * periods * 0.03e-6 * self.layers * slower)

    @unhashed
    def stored_draws(self) -> int:
        return self.chains * self.draws

    @unhashed
    def quickest(self) -> Self:
        return self.model_copy(update={"chains": 1, "draws": 2, "particles": 8, "steps": 1})

    @unhashed
    def tables(self) -> dict[str, Table]:
        period = {"period": "The period that the row describes."}
        fitted = {"mean": "The predictive mean.", "sd": "The predictive standard deviation."}
        speed = {"q10": "The 10% quantile.", "median": "The median.", "q90": "The 90% quantile."}
        return {
            "fitted": Table("A deep GP's fit to its own window.", period | fitted),
            "warp": Table(
                "A deep GP's speed of warped time, in outer length scales a period.", period | speed
            ),
        }

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        from rollcast.models.deep_gp.posterior import new_posterior
        from rollcast.models.deep_gp.sampler import run_chains

        centre, unit = window.y.mean(), window.y.std(ddof=1)
        rates = np.array([*self.theta_rates, self.noise_rate])
        posterior = new_posterior((window.y - centre) / unit, self.kernel, self.prior_shape, rates)
        drawn = run_chains(posterior, self, horizons, rng)

        names = [*(f"log_theta_{layer + 1}" for layer in range(self.layers)), "log_g"]
        traces = dict(zip(names, np.moveaxis(drawn.hyper, -1, 0), strict=True))
        traces["log_length_scales"] = np.log(drawn.travelled)
        traces["short_mode"] = drawn.travelled > SHORT_MODE
        periods = window.data.index.astype(str)
        first, second = drawn.fitted.mean(axis=0)
        mean, sd = centre + unit * first, unit * np.sqrt(second - first**2)
        low, median, high = np.quantile(drawn.speed, [0.1, 0.5, 0.9], axis=(0, 1))
        tables = {
            "fitted": pd.DataFrame({"period": periods, "mean": mean, "sd": sd}),
            "warp": pd.DataFrame(
                {"period": periods[1:], "q10": low, "median": median, "q90": high}
            ),
        }
        return Forecast.univariate(
            centre + unit * drawn.value,
            centre + unit * drawn.location,
            unit * drawn.scale,
            window.y.size,
            traces=traces,
            tables=tables,
        )
