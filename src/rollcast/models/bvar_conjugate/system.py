"""A conjugate VAR with its coefficients drawn outright, as conditions on later periods require."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.bvar_conjugate.paths import Entry
from rollcast.models.bvar_conjugate.regression import sigma_roots
from rollcast.models.conditioning.system import Scales, System
from rollcast.models.driver import Arrays

MOST_COEFFICIENTS = 20_000_000  # in all draws; past this, paths share them
FEWEST_DRAWS = 50


@dataclass(frozen=True)
class KnownVolatility:
    """One factor on every shock's sd, for each period ahead."""

    ahead: Floats  # (period, draw, one path, one shock)
    series: int
    is_fixed = True
    starts = 1

    @property
    def last_log_variance(self) -> Floats:
        return np.zeros(self.ahead.shape[1:])

    def step(self, log_variance: Floats, period: int, rng: Generator) -> Scales:
        log_variance = np.broadcast_to(2 * np.log(self.ahead[period]), log_variance.shape)
        return Scales(log_variance, np.ones(log_variance.shape))

    def variance(self, scales: Scales) -> Floats:
        return np.exp(scales.log_variance[..., :1, :]).repeat(self.series, axis=-1)

    def updated(self, scales: Scales, shocks: Floats, rng: Generator) -> Scales:
        return scales


def new_system(posterior: Arrays, entries: list[Entry], most_draws: int, rng: Generator) -> System:
    """A draw of B is its mean + (a root of its covariance) Z (a root of Sigma)."""
    predictors, series = entries[0].posterior.mean.shape
    draws = min(most_draws, max(MOST_COEFFICIENTS // (predictors * series), FEWEST_DRAWS))
    each = -(-draws // len(entries))
    coefficients = np.empty((len(entries), each, series, predictors))
    impact = np.empty((len(entries), each, series, series))
    for number, entry in enumerate(entries):
        variances, directions = np.linalg.eigh(entry.posterior.covariance)
        root = (directions * np.sqrt(variances.clip(0))) @ directions.T
        impact[number] = sigma_roots(entry.posterior.squares, entry.posterior.dof, each, rng)
        noise = impact[number].mT @ rng.standard_normal((each, series, predictors))
        np.matmul(
            noise.reshape(-1, predictors), root, out=coefficients[number].reshape(-1, predictors)
        )
        coefficients[number] += entry.posterior.mean.T
    slopes, intercepts = np.split(coefficients.reshape(-1, series, predictors), [-1], axis=-1)
    ahead = np.stack([entry.ahead for entry in entries], axis=1).repeat(each, axis=1)
    return System(
        columns=posterior["columns"][0],
        centre=posterior["centre"][0],
        unit=posterior["unit"][0],
        start=np.stack([entry.next_x[:-1] for entry in entries]).repeat(each, axis=0),
        mean=lambda predictors: predictors @ slopes.mT + intercepts.mT,
        slopes=slopes,
        impact=impact.reshape(-1, series, series),
        volatility=KnownVolatility(ahead[..., None, None], series),
    )
