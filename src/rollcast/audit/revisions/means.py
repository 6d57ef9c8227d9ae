"""The mean forecasts that two rounds share, from any paths, with their Monte Carlo errors."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.audit.revisions.versions import Paths
from rollcast.data.frequencies import frequency_of
from rollcast.data.transforms import transformed
from rollcast.evaluation.outlook import calendar_years
from rollcast.evaluation.predictive import Predictive, derived, predictives
from rollcast.models.precision import standard_error
from rollcast.planning.task import levels_kept, with_known
from rollcast.store.draws import StoredFit

ROUNDING = 1e-6  # of draws that are stored in single precision
NOISE_ERRORS = 3  # a change within this many standard errors cannot be told from noise
YEAR_LABELS = {"annual": "{}", "year_end": "{} year end"}


@dataclass(frozen=True)
class Means:
    targets: list[str]
    quantities: dict[str, dict[str, str]]  # of those targets: series and transform
    periods: pd.PeriodIndex
    with_years: bool

    def of(self, paths: Paths) -> pd.DataFrame:
        """By variable and target: the mean, its error, and the draws that it is the mean of."""
        draws, year = self._draws(paths), paths.window.periods_per_year
        transforms, rows = paths.window.transforms, dict[tuple[str, str], Floats]()
        for name in [*self.targets, *self.quantities]:
            how = self.quantities.get(name)
            source = draws[how["series"] if how else name]
            own = (
                derived(source, how["transform"], transforms[how["series"]], year)
                if how
                else source
            )
            # Paths may go on past the periods that both rounds have.
            rows |= {(name, str(p)): x for p, x in zip(self.periods, own.location, strict=False)}
            if self.with_years and not how and year > 1:
                rows |= self._years(name, source, transforms[name], year)
        found = [(by_batch.mean(), error_of(by_batch), by_batch) for by_batch in rows.values()]
        means = pd.DataFrame(found, columns=["mean", "error", "draws"])
        return means.set_axis(pd.MultiIndex.from_tuples(rows, names=["variable", "target"]))

    def _years(
        self, name: str, draws: Predictive, transform: str, year: int
    ) -> dict[tuple[str, str], Floats]:
        levels = draws.levels[: len(draws.levels) - len(draws.value) + len(self.periods)]
        return {
            (name, YEAR_LABELS[found.table].format(found.year)): found.values.reshape(
                levels.shape[1:]
            )
            for found in calendar_years(
                levels.reshape(len(levels), -1), self.periods[-1], transform, year
            )
            if found.year >= self.periods[0].year
        }

    def _draws(self, paths: Paths) -> dict[str, Predictive]:
        """From the first of the periods. In those that were already out, they hold the data."""
        window, first = paths.window, min(paths.first, self.periods[0])
        frequency, targets = frequency_of(self.periods), list(window.targets)
        end = paths.first + paths.forecast.value.shape[-1] - 1
        published = window.published.reindex(pd.period_range(first - levels_kept(frequency), end))
        values = transformed(published, {name: window.transforms[name] for name in targets})
        forecast = with_known(
            paths.forecast, values.loc[first:].to_numpy(), (paths.first - first).n
        )
        lineage = {
            "targets": targets,
            "frequency": frequency,
            "first_horizon": 1 - (self.periods[0] - first).n,
            "transforms": window.transforms,
            "last_levels": published.loc[: first - 1],
        }
        return predictives(StoredFit(forecast, lineage), with_levels=True)


def error_of(by_batch: Floats) -> float:
    """Of a mean: at least that of independent draws, since its estimate from batches is noisy."""
    return float(np.fmax(standard_error(by_batch), by_batch.std() / np.sqrt(by_batch.size)))


def is_within_noise(one: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Whether two sets of means differ by no more than their luck could explain."""
    errors = np.hypot(one["error"], other["error"]).to_numpy(copy=True)
    # Draws from one stream may share their luck, which then cancels.
    for row, (first, second) in enumerate(zip(one["draws"], other["draws"], strict=True)):
        if np.ndim(first) and np.shape(first) == np.shape(second):
            errors[row] = error_of(second - first)
    rounding = ROUNDING * one["mean"].abs().groupby("variable").transform("max")
    return (other["mean"] - one["mean"]).abs() <= NOISE_ERRORS * errors + rounding
