"""One model's forecast under one scenario: its paths, its difference, and how unlikely it is."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import logsumexp

from rollcast.arrays import Floats
from rollcast.data.levels import extend_levels, quantity_of
from rollcast.models.base import Forecast
from rollcast.models.bounds import censored
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.conditioning.limits import Limits
from rollcast.models.conditioning.particles import systematic
from rollcast.models.conditioning.paths import limits_of, targets_of
from rollcast.models.conditioning.system import System
from rollcast.models.conditions import Condition
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.registry import Var
from rollcast.models.scales import typical_size, winsorised
from rollcast.planning.plan import Assumption
from rollcast.scenarios.assumptions import Refused, Stated, state
from rollcast.scenarios.difference import HALVES, difference
from rollcast.scenarios.simulation import (
    Simulated,
    learn_guide,
    log_chances,
    mirrored_pairs,
    particles,
)
from rollcast.scenarios.weights import Weights, weigh

PARTICLE_DRAWS, PARTICLES, PLAIN_PARTICLES = 400, 72, 20  # the last two for a draw, in each half
FEWEST_PATHS, FEWEST_EFFECTIVE_PATHS = 1000, 200
# A condition is out of reach if it is this many sds from its forecast, and of the series itself.
FORECAST_SDS, SERIES_SDS = 20, 5
MOST_MISSED = 0.01  # the share of paths that a bound may keep from a condition
DIFFERENCES = ["difference", "difference_q05", "difference_q95"]


class Conditional(NamedTuple):
    forecast: Forecast  # from the period after the window's data, as it would be published
    differences: pd.DataFrame  # variable, horizon and DIFFERENCES
    effective_paths: float
    tail_probability: float
    note: str


@dataclass(frozen=True)
class Baseline:
    """A fit from which scenarios depart."""

    model: Var
    posterior: Arrays
    information: Information
    origin: pd.Period  # that horizons count from
    quantities: dict[str, dict[str, str]]  # series and transform

    def under(self, assumptions: Sequence[Assumption], rng: Generator) -> Conditional:
        stated, notes = state(assumptions, self.information, self.origin)
        paths = max(self.model.stored_draws(), FEWEST_PATHS)
        draws = -(-paths // (2 * HALVES)) if self._is_linear else PARTICLE_DRAWS
        system = self.model.system(self.posterior, self.information, draws, rng)
        streams = rng.spawn(HALVES * -(-draws // system.draws))  # more, if it has too few draws
        plain = [self._simulated(system, (), None, deepcopy(stream)) for stream in streams]
        plain_paths = np.concatenate([run.paths for run in plain], axis=2)
        tail_probability = self._tail_probability(system, stated, plain_paths)

        assumed = tuple(one.shadow for one in stated)
        runs = [self._simulated(system, assumed, plain_paths, stream) for stream in streams]
        chances = log_chances(system, self._limits(system, assumed), self._limits(system, ()), rng)
        of_edge = logsumexp([run.log_chance for run in plain], axis=0)
        weights = weigh(np.array([chances + run.log_chance - of_edge for run in runs]))
        effective = min(weights.effective_paths(np.array([run.effective for run in runs])), paths)
        if effective < FEWEST_EFFECTIVE_PATHS:
            raise Refused(
                f"only {effective:.0f} effective paths meet it, and {FEWEST_EFFECTIVE_PATHS} are "
                "needed. Assume less, or widen values into ranges."
            )
        if weights.power < 1:
            notes.append(
                f"the weights of its draws are flattened, by a power of {weights.power:.2f}"
            )

        kept = _resampled(runs, weights, paths, rng)
        self._refuse_if_bounds_interfere(system, stated, kept)
        value = self._published(system, kept, self.information.window.targets)
        forecast = Forecast(value, value, np.full_like(value, np.nan), np.full_like(value, np.inf))
        under, without = (
            np.array([self._means(system, run.paths) for run in each]) for each in (runs, plain)
        )
        table = self._table(difference(under, without, weights, rng))
        note = f"{'; '.join(notes)}." if notes else ""
        return Conditional(forecast, table, round(effective), tail_probability, note)

    @property
    def horizons(self) -> int:
        end = self.information.window.data.index[-1] + self.information.horizons
        return int((end - self.origin).n)

    @property
    def _is_linear(self) -> bool:
        model = self.model
        return isinstance(model, BvarConjugate) or model.slopes(self.posterior) is not None

    def _limits(self, system: System, assumed: Sequence[Condition]) -> Limits:
        return limits_of(system, replace(self.information, assumed=tuple(assumed)))

    def _simulated(
        self, system: System, assumed: Sequence[Condition], plain: Floats | None, rng: Generator
    ) -> Simulated:
        limits, steps = self._limits(system, assumed), self.information.horizons
        if self._is_linear:
            return mirrored_pairs(system, limits, steps, rng)
        if plain is None:
            return particles(system, limits, steps, PLAIN_PARTICLES, None, rng)
        return particles(system, limits, steps, PARTICLES, learn_guide(limits, plain), rng)

    def _published(self, system: System, paths: Floats, names: Sequence[str]) -> Floats:
        """Those series in modelled units, within their bounds: (draw, path, series, period)."""
        window = replace(self.information.window, targets=tuple(names))
        chosen = targets_of(system, replace(self.information, window=window))
        value = np.moveaxis(system.centre[chosen] + system.unit[chosen] * paths[..., chosen], 0, -1)
        no_law = np.broadcast_to(np.nan, value.shape)
        return censored(Forecast(value, value, no_law, no_law), window).value

    def _sums(self, system: System, stated: list[Stated], paths: Floats) -> Floats:
        """What each condition is about, as it would be published: (path, condition)."""
        names = list(dict.fromkeys(one.published.series for one in stated))
        values = self._published(system, paths, names)
        sums = [
            values[:, :, names.index(series), : len(weights)] @ weights
            for series, weights, _, _ in (one.published for one in stated)
        ]
        return np.reshape(sums, (len(stated), -1)).T

    def _tail_probability(self, system: System, stated: list[Stated], plain: Floats) -> float:
        """The share of plain paths in the ranges or, if less, as far out as the values."""
        sums = self._sums(system, stated, plain)
        low, high = np.array([one.published[2:] for one in stated]).T
        centre = np.median(sums, axis=0)
        for one, column, middle in zip(stated, sums.T, centre, strict=True):
            series, weights, lowest, highest = one.published
            distance = abs(middle - np.clip(middle, lowest, highest))
            usual = self.information.window.data[series].std() * np.linalg.norm(weights)
            if distance > max(FORECAST_SDS * typical_size(column - middle), SERIES_SDS * usual):
                raise Refused(
                    f"{one.assumption.place} is over {FORECAST_SDS} standard deviations from the "
                    "forecast. Is it in the variable's unit?"
                )
        is_value = np.array([one.shadow.low == one.shadow.high for one in stated])
        chance = np.mean(_meets(sums, low, high)[:, ~is_value].all(axis=1))
        if is_value.any():
            sds = sums[:, is_value].std(axis=0).clip(np.finfo(float).tiny)
            errors = (np.vstack([low, sums]) - centre)[:, is_value] / sds
            precision = np.linalg.pinv(np.atleast_2d(np.cov(winsorised(errors[1:]).T)))
            distances = np.vecdot(errors @ precision, errors)  # Mahalanobis, squared
            chance = min(chance, np.mean(distances[1:] >= distances[0]))
        return float(chance)

    def _refuse_if_bounds_interfere(
        self, system: System, stated: list[Stated], paths: Floats
    ) -> None:
        low, high = np.array([one.published[2:] for one in stated]).T
        missed = 1 - _meets(self._sums(system, stated, paths), low, high).mean(axis=0)
        if missed.max() > MOST_MISSED:
            assumption = stated[missed.argmax()].assumption
            raise Refused(
                f"a bound on {assumption.series} keeps {missed.max():.0%} of the paths "
                f"from {assumption.place}. Model that series as a level, and assume its level."
            )

    @property
    def _variables(self) -> list[str]:
        targets = self.information.window.targets
        return [*targets, *(n for n, how in self.quantities.items() if how["series"] in targets)]

    def _means(self, system: System, paths: Floats) -> Floats:
        """Over each draw's paths: (variable, horizon, draw)."""
        window, means = self.information.window, []
        for variable in self._variables:
            how = self.quantities.get(variable)
            series = how["series"] if how else variable
            values = np.moveaxis(self._published(system, paths, [series])[:, :, 0], -1, 0)
            if how:
                (published, modelled), year = window.as_published(series), window.periods_per_year
                past = published.to_numpy(float)[-self.horizons - year - 1 :]
                levels = extend_levels(past, values, modelled, year)
                values = quantity_of(levels, self.horizons, how["transform"], modelled, year)
            # A horizon that the model was trained on is the same under any scenario.
            means.append(
                np.pad(values.mean(axis=-1), [(self.horizons, 0), (0, 0)])[-self.horizons :]
            )
        return np.array(means)

    def _table(self, difference: Floats) -> pd.DataFrame:
        rows = pd.MultiIndex.from_product(
            [self._variables, range(1, self.horizons + 1)], names=["variable", "horizon"]
        )
        return pd.DataFrame(difference.reshape(3, -1).T, rows, DIFFERENCES).reset_index()


def _meets(sums: Floats, low: Floats, high: Floats) -> np.ndarray:
    rounding = 1e-6 * (np.abs(sums).mean(axis=0) + 1e-300)
    return (low - rounding <= sums) & (sums <= high + rounding)


def _resampled(runs: list[Simulated], weights: Weights, count: int, rng: Generator) -> Floats:
    """That many paths of equal weight, as if of one draw."""
    paths = np.concatenate([run.paths for run in runs], axis=2)
    each = weights.shares.T.repeat(runs[0].paths.shape[2], axis=1)
    (chosen,) = systematic(each.reshape(1, -1) / each.sum(), count, rng)
    return paths.reshape(len(paths), 1, each.size, -1)[:, :, chosen]
