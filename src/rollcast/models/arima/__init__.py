"""ARIMA by exact maximum likelihood, with any missing cells integrated out."""

from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.errors import InputError
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table
from rollcast.models.bounds import censored
from rollcast.models.unknowns import guess_and_directions
from rollcast.models.window import Window
lazy from rollcast.models.arima.estimation import estimate, unknowns_given
lazy from rollcast.models.arima.likelihood import LEAST_VARIANCE
lazy from rollcast.models.arima.orders import best_arma, differences_needed

MOST_DIFFERENCES = 2
MOST_MISSING = 200  # values in a window: the likelihood's cost grows as their square
Order = Annotated[int, Field(ge=0, le=24)]
Differences = Annotated[int, Field(ge=0, le=MOST_DIFFERENCES)]
NOT_CONVERGED = "the forecast is unreliable, since the optimiser did not converge: change `order`"


class Arima(Model):
    """ARIMA(p, d, q), with a mean when d = 0. Forecasts take the estimates as known."""

    libraries: ClassVar[tuple[str, ...]] = ("numba", "scipy")

    type: Literal["arima"] = "arima"
    order: tuple[Order, Differences, Order] | Literal["auto"] = "auto"
    """The orders as [p, d, q]. With auto, AICc chooses p, q and any drift in each window."""
    differences: Differences | Literal["auto"] = "auto"
    """The d of an automatic order. auto differences until a KPSS test accepts stationarity."""
    max_order: int = Field(2, ge=0, le=6)
    """The largest p and q that an automatic order tries."""

    @property
    def shortest_window(self) -> int:
        if self.order != "auto":
            return 6 + sum(self.order)
        return 6 + 2 * self.max_order + (0 if self.differences == "auto" else self.differences)

    @property
    def takes_gaps(self) -> bool:
        return True

    @unhashed
    def nests_a_mean(self) -> bool:
        """With an automatic d, scoring also looks at the orders that were chosen."""
        return (self.differences if self.order == "auto" else self.order[1]) in (0, "auto")

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.03)

    @unhashed
    def tables(self) -> dict[str, Table]:
        columns = {
            "p": "Autoregressive lags.",
            "d": "Differences.",
            "q": "Moving-average lags.",
            "constant": "Whether the differenced series has a mean: with d = 1, a drift.",
        }
        return {"orders": Table("The orders of an ARIMA model.", columns)}

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        d = self.differences if self.order == "auto" else self.order[1]
        d = differences_needed(window.known_y) if d == "auto" else d
        y, directions = guess_and_directions(window)
        if (missing := directions.shape[1]) > MOST_MISSING:
            raise InputError(
                f"the window lacks {missing} values, and arima takes at most {MOST_MISSING}. "
                "Shorten it, or use ar_sv."
            )
        # The optimiser's tolerances assume a scale of one. Centring changes would add a drift.
        centre = y.mean() if d == 0 else 0.0
        unit = np.diff(y, d).std() or np.abs(y).max()
        columns = np.vstack([y - centre, unit * directions.T])
        changes = np.diff(columns, d) / unit
        if self.order == "auto":
            best = best_arma(changes, d, self.max_order)
        else:
            best = estimate(changes, self.order[0], self.order[2], has_mean=d == 0)

        # The future is so many more missing cells, guessed at the last value.
        columns = np.pad(columns, (0, horizons))
        columns[0, -horizons:] = y[-1] - centre
        columns[-horizons:, -horizons:] = unit * np.eye(horizons)
        unknowns = unknowns_given(best, np.diff(columns, d) / unit)
        sd = unit * np.sqrt(unknowns.squares / unknowns.dof + LEAST_VARIANCE)
        means = y[-1] + unit * unknowns.mean[-horizons:]
        loadings = sd * unknowns.root[-horizons:, -horizons:]  # the root is upper triangular
        orders = {"p": [best.p], "d": d, "q": best.q, "constant": best.has_mean}
        forecast = Forecast.univariate(
            means + rng.standard_normal((self.draws, horizons)) @ loadings.T,
            means,
            np.linalg.norm(loadings, axis=1),
            tables={"orders": pd.DataFrame(orders)},
            warnings=[] if best.converged else [NOT_CONVERGED],
        )
        return censored(forecast, window)
