"""The mixed-frequency factor model of Banbura and Modugno (2014), fitted by statsmodels."""

import warnings
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.random import Generator
from pydantic import Field
lazy from statsmodels.tsa.statespace.dynamic_factor_mq import DynamicFactorMQ

from rollcast.arrays import Floats, Integers
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model
from rollcast.models.bounds import censored
from rollcast.models.mixed import by_month, usable_series
from rollcast.models.scales import centre_and_unit
from rollcast.models.window import Window

# McCracken and Ng's outliers are this many interquartile ranges from the median. They would
# dominate the likelihood, so estimation leaves them out. The forecast still sees them.
OUTLIER_RANGES = 10
NOT_CONVERGED = "the forecast is unreliable, since EM did not converge: raise `max_iterations`"


class DynamicFactor(Model):
    """The usual central-bank nowcaster, by maximum likelihood. It takes its estimates as known."""

    libraries: ClassVar[tuple[str, ...]] = ("scipy", "statsmodels")

    type: Literal["dynamic_factor"] = "dynamic_factor"
    factors: int = Field(1, ge=1, le=8)
    """Common factors of all series. With m monthly indicators at most m are used."""
    lags: int = Field(2, ge=1, le=12)
    """Months of their own past in the factors' VAR. Each series' own error is an AR(1)."""
    max_iterations: int = Field(500, ge=1, le=100_000)
    """The most steps that the EM algorithm takes. A fit that needs more is flagged."""

    @property
    def is_multivariate(self) -> bool:
        return True

    @property
    def takes_gaps(self) -> bool:
        return True

    @property
    def takes_months(self) -> bool:
        return True

    @property
    def shortest_window(self) -> int:
        return 16

    @unhashed
    def nests_a_mean(self) -> bool:
        return True

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.5 + 4e-5 * periods * series**2, 200)

    @unhashed
    def quickest(self) -> Self:
        return self.model_copy(update={"max_iterations": 1})

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        indicators, quarterly = usable_series(window, self.type)
        table = by_month(window, indicators.columns, quarterly.columns, horizons)
        centre, unit = np.transpose([centre_and_unit(x[~np.isnan(x)]) for x in table.T])
        table = (table - centre) / unit
        state_space = self._state_space(_without_outliers(table), indicators.shape[1])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # starting values and convergence, which is checked
            estimated = state_space.fit_em(maxiter=self.max_iterations)
        targets = indicators.shape[1] + quarterly.columns.get_indexer(window.targets)
        ends = 3 * (len(window.data) + np.arange(horizons)) + 2
        cells = np.tile(ends, targets.size), targets.repeat(horizons)
        mean, covariance = self._law_of(cells, table, indicators.shape[1], estimated.params)

        shocks = rng.multivariate_normal(0 * mean, covariance, self.draws, check_valid="ignore")
        sd = np.where(np.isnan(table[cells]), np.sqrt(covariance.diagonal()), np.nan)
        centre, unit = centre[cells[1]], unit[cells[1]]
        laws = centre + unit * (mean + shocks), centre + unit * mean, unit * sd, np.inf
        value, location, scale, dof = (
            array.reshape(1, self.draws, targets.size, horizons)
            for array in np.broadcast_arrays(*laws)
        )
        flags = () if estimated.mle_retvals["iter"] < self.max_iterations else (NOT_CONVERGED,)
        return censored(Forecast(value, location, scale, dof, warnings=flags), window)

    def _state_space(self, table: Floats, indicators: int) -> Any:
        return DynamicFactorMQ(
            table,
            k_endog_monthly=indicators,
            factor_multiplicities=min(self.factors, indicators),
            factor_orders=self.lags,
            standardize=False,
        )

    def _law_of(
        self, cells: tuple[Integers, Integers], table: Floats, indicators: int, parameters: Floats
    ) -> tuple[Floats, Floats]:
        """The cells' mean and covariance, given the table.

        The smoother gives no covariances between distant months. But if a cell came out one above
        its mean, the others' means would move by their covariances with it, over its variance.
        """

        def smoothed(values: Floats) -> tuple[Floats, Floats]:
            results = self._state_space(values, indicators).smooth(parameters, return_ssm=True)
            months, design = cells[0], results.design[cells[1], :, 0]
            states, spreads = results.smoothed_state, results.smoothed_state_cov
            variance = np.einsum("ci,ijc,cj->c", design, spreads[..., months], design)
            return np.einsum("ci,ic->c", design, states[:, months]), variance

        is_unknown, (mean, variance) = np.isnan(table[cells]), smoothed(table)
        covariance = np.zeros((mean.size, mean.size))
        for number in np.flatnonzero(is_unknown):
            surprised = table.copy()
            surprised[cells[0][number], cells[1][number]] = mean[number] + 1
            covariance[number] = is_unknown * variance[number] * (smoothed(surprised)[0] - mean)
        return np.where(is_unknown, mean, table[cells]), (covariance + covariance.T) / 2


def _without_outliers(table: Floats) -> Floats:
    low, median, high = np.nanquantile(table, [0.25, 0.5, 0.75], axis=0)
    is_outlier = (np.abs(table - median) > OUTLIER_RANGES * (high - low)) & (high > low)
    return np.where(is_outlier, np.nan, table)
