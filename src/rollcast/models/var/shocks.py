"""The variances of a VAR's future shocks: each series' own, the factors', and the walk's steps."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.conditioning.system import Scales
from rollcast.sampling.future import next_inflation, next_log_variance
from rollcast.sampling.tails import LARGEST_OUTLIER

KEPT_SHARE = 0.6  # of a path of log variances, in the next proposal for it


@dataclass(frozen=True)
class FactorVolatility:
    """Arrays are (draw, one path, shock). Scales cover own shocks and factors, but not the walk."""

    records: dict[str, Floats]  # as sampling/future.py names them
    floor: Floats  # added to a variance; zero for a factor
    walk_variance: Floats  # with no shocks at all if the mean does not drift
    tails: str

    @property
    def is_fixed(self) -> bool:
        return self.tails == "normal" and not self.records["shock_sd"].any()

    @property
    def starts(self) -> int:
        """Outliers come and go too seldom for a short chain to find them all."""
        return 60 if self.tails == "outliers" else 1

    @property
    def last_log_variance(self) -> Floats:
        return self.records["last_log_variance"]

    def step(self, log_variance: Floats, period: int, rng: Generator) -> Scales:
        records = {name: np.broadcast_to(x, log_variance.shape) for name, x in self.records.items()}
        log_variance = next_log_variance(records, log_variance, rng)
        return Scales(log_variance, next_inflation(records, self.tails, rng))

    def variance(self, scales: Scales) -> Floats:
        variance = np.exp(scales.log_variance) * scales.inflation + self.floor
        of_walk = np.broadcast_to(
            self.walk_variance, (*variance.shape[:-1], self.walk_variance.shape[-1])
        )
        return np.concatenate([variance, of_walk], axis=-1)

    def updated(self, scales: Scales, shocks: Floats, rng: Generator) -> Scales:
        """A shock is split into the floor's part and the rest, which alone tells of the scales."""
        usual = np.exp(scales.log_variance)
        share = 1 - self.floor / (usual * scales.inflation + self.floor)
        rest = share * shocks[..., : usual.shape[-1]]
        rest += np.sqrt(share * self.floor) * rng.standard_normal(rest.shape)
        inflation = self._new_inflation(scales.inflation, rest**2 / usual, rng)
        return Scales(
            self._new_log_variance(scales.log_variance, rest**2 / inflation, rng), inflation
        )

    def _new_inflation(self, inflation: Floats, squares: Floats, rng: Generator) -> Floats:
        dof, chance = self.records["dof"], self.records["outlier_chance"]
        if self.tails == "student":
            return (dof - 2 + squares) / rng.chisquare(dof + 1, squares.shape)
        if self.tails == "normal":
            return inflation

        def log_weight(inflation: Floats) -> Floats:
            prior = np.where(inflation > 1, chance, 1 - chance)
            return np.log(prior) - (np.log(inflation) + squares / inflation) / 2

        # Half of all proposals are outliers, or a large shock would wait long for one.
        sizes = rng.integers(2, LARGEST_OUTLIER, squares.shape, endpoint=True)
        proposed = np.where(rng.random(squares.shape) < 0.5, sizes**2, 1.0)
        gain = log_weight(proposed) - log_weight(inflation)
        return np.where(gain > -rng.standard_exponential(gain.shape), proposed, inflation)

    def _new_log_variance(self, present: Floats, squares: Floats, rng: Generator) -> Floats:
        """A preconditioned Crank-Nicolson step for each shock's path, which spares its prior."""
        level, persistence = self.records["level"], self.records["persistence"]
        noise = self.records["shock_sd"] * rng.standard_normal(present.shape)
        proposed, mean = np.empty_like(present), self.last_log_variance
        for period in range(len(present)):
            mean = level + persistence * (mean - level)
            if period:
                noise[period] += persistence * noise[period - 1]
            proposed[period] = mean + KEPT_SHARE * (present[period] - mean)
        proposed += np.sqrt(1 - KEPT_SHARE**2) * noise
        gain = present - proposed + squares * (np.exp(-present) - np.exp(-proposed))
        is_accepted = gain.sum(axis=0) / 2 > -rng.standard_exponential(gain.shape[1:])
        return np.where(is_accepted, proposed, present)
