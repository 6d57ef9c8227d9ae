"""The Gibbs sampler of y_t = sum of parts(lags of y) + factor errors."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays, stacked
from rollcast.models.scales import least_variance, typical_size, winsorised
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.cells import UnknownCells
from rollcast.models.var.design import Design, new_design, new_scaling, own_residuals
from rollcast.models.var.unknowns import find_moves
from rollcast.models.window import Window
from rollcast.sampling.factors import Errors, new_errors, update_errors
from rollcast.sampling.floors import Floors, new_floors
from rollcast.sampling.future import RECORDED, record_volatility
from rollcast.sampling.residuals import Residuals
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import VolatilityPrior, new_volatility

# The share of a window's periods that must be predicted better than a floor for it to give way.
FLOOR_EVIDENCE = 0.1
VOLATILITY_PRIORS = {
    "gradual": VolatilityPrior(persistence_a=20.0, shock_scale=0.3),
    "stochastic": VolatilityPrior(),
    "constant": VolatilityPrior(stochastic=False),
}


class Part(Protocol):
    """One additive part of the conditional mean."""

    def update(self, residuals: Residuals, rng: Generator) -> None:
        """Draw it, and keep the residuals in step. It starts at zero."""

    def constants(self) -> Arrays:
        """What its predictions need besides the draws."""

    def draw(self) -> Arrays:
        """A copy of its state, as the posterior keeps it."""


class Curve(Part, Protocol):
    """What a part that is not linear must add, for a window whose cells are not all known."""

    def predict(self, predictors: Floats) -> Floats:
        """By its present draw, from (point, predictor) to (point, equation)."""

    def follow(self, periods: Integers) -> None:
        """Bring its fit up to date, since the design's predictors changed in these periods."""


class VarSampler:
    def __init__(self, model: VectorAutoregression, window: Window, rng: Generator) -> None:
        self.scaling = new_scaling(window)
        self.values, moves = find_moves(window, self.scaling)
        self.lags, self.is_drawn = model.lags, np.zeros(self.values.shape, bool)
        for move in moves:
            self.is_drawn[move.rows, move.series] = True
        self.design = new_design(self.values, model.lags, self.scaling.targets)._replace(
            periods_per_year=window.periods_per_year,
            is_drawn=self.is_drawn if moves else None,
            long_run=model.stated_means(window, self.scaling),
        )
        self.errors = start_errors(model, self.design, window.periods_per_year, rng)
        self.parts = model.new_parts(self.design)
        self.cells = UnknownCells(self.values, moves, self.design, self.parts) if moves else None
        self.ends_unknown = self.is_drawn[-self.lags :].any()

    def constants(self) -> Arrays:
        constants = self.scaling._asdict()
        if self.ends_unknown:
            constants["is_drawn"] = self.is_drawn[-self.lags :]
        for part in self.parts:
            constants |= part.constants()
        return constants | {"constants": np.array(list(constants))}  # these have no axis of draws

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        draws = []
        for gap in gaps:
            for _ in range(gap):
                sweep(self.parts, self.errors, rng)
                if self.cells:
                    self.cells.update(self.errors.residuals, rng)
            draws.append(self._draw())
        return stacked(draws)

    def _draw(self) -> Arrays:
        volatility = np.empty((self.errors.volatility.level.size, len(RECORDED)))
        record_volatility(self.errors.volatility, volatility)
        draw: Arrays = {
            "volatility": volatility,
            "loadings": self.errors.loadings.copy(),
            "floor": self.errors.floors.variance.copy(),
        }
        if self.ends_unknown:
            draw["recent"] = self.values[-self.lags :].copy()
        for part in self.parts:
            draw |= part.draw()
        return draw


def start_errors(
    model: VectorAutoregression, design: Design, periods_per_year: int, rng: Generator
) -> Errors:
    series, periods = design.y.shape
    rows = series + min(model.factors, series - 1)
    tails = new_tails(model.tails, rows, periods, periods_per_year)
    volatility = new_volatility(VOLATILITY_PRIORS[model.volatility], tails, series)
    # Outliers start out as such, or the first draws would bend everything else to fit them.
    volatility.precision[:series] = 1 / (1 + (design.y - winsorised(design.y.T).T) ** 2)
    if model.tails != "normal":
        tails.inflation[:] = 1 / volatility.precision
    return new_errors(design.y, volatility, _floors(design, model.noise_floor), rng)


def _floors(design: Design, noise_floor: float) -> Floors:
    """Without one, trees and factors can explain a series exactly, and the sampler then freezes."""
    series, periods = design.y.shape
    if noise_floor == 0:
        return new_floors(np.zeros(series), np.zeros(series))
    lowest = np.array(
        [least_variance(design.known(number), noise_floor) for number in range(series)]
    )
    typical = np.array([typical_size(own_residuals(design, number)) for number in range(series)])
    return new_floors(lowest, (noise_floor * typical) ** 2, FLOOR_EVIDENCE * periods)


def sweep(parts: Sequence[Part], errors: Errors, rng: Generator) -> None:
    for part in parts:
        part.update(errors.residuals, rng)
    update_errors(errors, rng)
