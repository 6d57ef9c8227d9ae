"""The Gibbs sampler of y_t = sum of parts(lags of y) + factor errors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.base import Window
from rollcast.models.driver import Arrays, stacked
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.design import Design, new_design, new_scaling, own_residuals
from rollcast.sampling.factors import Errors, new_errors, update_errors
from rollcast.sampling.future import RECORDED, record_volatility
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import VolatilityPrior, new_volatility

NORMAL_QUARTILE = 0.6745


class Part(Protocol):
    """One additive part of the conditional mean."""

    @property
    def fit(self) -> Floats:
        """Its value in the window, (series, periods)."""

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        """Draw it, given what the other parts leave of y."""

    def constants(self) -> Arrays:
        """What its predictions need besides the draws."""

    def draw(self) -> Arrays:
        """A copy of its state, as the posterior keeps it."""


class VarSampler:
    def __init__(self, model: VectorAutoregression, window: Window, rng: Generator) -> None:
        self.scaling = new_scaling(window)
        standardised = self.scaling.standardised(window.data.to_numpy())
        self.design = new_design(standardised, model.lags, self.scaling.targets)
        self.errors = start_errors(model, self.design, window.periods_per_year, rng)
        self.parts = model.new_parts(self.design)

    def constants(self) -> Arrays:
        constants = self.scaling._asdict() | {"floor": self.errors.floor}
        for part in self.parts:
            constants |= part.constants()
        return constants

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        draws = []
        for gap in gaps:
            for _ in range(gap):
                sweep(self.design.y, self.parts, self.errors, rng)
            draws.append(self._draw())
        return stacked(draws)

    def _draw(self) -> Arrays:
        volatility = np.empty((self.errors.volatility.level.size, len(RECORDED)))
        record_volatility(self.errors.volatility, volatility)
        draw: Arrays = {"volatility": volatility, "loadings": self.errors.loadings.copy()}
        for part in self.parts:
            draw |= part.draw()
        return draw


def start_errors(
    model: VectorAutoregression, design: Design, periods_per_year: int, rng: Generator
) -> Errors:
    series, periods = design.y.shape
    rows = series + min(model.factors, series - 1)
    tails = new_tails(model.tails, rows, periods, periods_per_year)
    prior = VolatilityPrior(stochastic=model.volatility == "stochastic")
    # Without a floor, trees and factors explain a series exactly, and the sampler then freezes.
    residuals = [own_residuals(design, number) for number in range(series)]
    typical = np.median(np.abs(residuals), axis=1) / NORMAL_QUARTILE
    return new_errors(new_volatility(prior, tails, series), (model.noise_floor * typical) ** 2, rng)


def sweep(y: Floats, parts: Sequence[Part], errors: Errors, rng: Generator) -> None:
    """Given the factors, the equations are independent weighted regressions."""
    unexplained = y - errors.common
    for part in parts:
        unexplained -= part.fit
    for part in parts:
        unexplained += part.fit
        part.update(unexplained, errors.weights, rng)
        unexplained -= part.fit
    update_errors(errors, unexplained + errors.common, rng)
