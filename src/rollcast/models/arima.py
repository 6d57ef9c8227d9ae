"""ARIMA by exact maximum likelihood, fitted by statsmodels.

Automatic orders follow Hyndman and Khandakar (2008): d by KPSS tests, then the rest by AICc.
"""

import warnings
from itertools import product
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.arrays import Floats
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table
from rollcast.models.bounds import censored
from rollcast.models.window import Window

MOST_DIFFERENCES = 2
Order = Annotated[int, Field(ge=0, le=24)]
Differences = Annotated[int, Field(ge=0, le=MOST_DIFFERENCES)]
# A root this close to the unit circle is often an artefact, so such a fit must win by a clear
# margin of AICc. It is not ruled out, since a persistent series has no other kind of good fit.
SMALLEST_ROOT, CLEAR_MARGIN = 1.01, 10
ON_THE_CIRCLE = 1e-5
NOT_CONVERGED = "the forecast is unreliable, since the optimiser did not converge: change `order`"


class Arima(Model):
    """ARIMA(p, d, q), with a mean when d = 0. Forecasts take the estimates as known."""

    libraries: ClassVar[tuple[str, ...]] = ("scipy", "statsmodels")

    type: Literal["arima"] = "arima"
    order: tuple[Order, Differences, Order] | Literal["auto"] = "auto"
    """[p, d, q]; or auto, to choose p, q and, if d = 1, a drift by AICc in each window."""
    differences: Differences | Literal["auto"] = "auto"
    """The d of an automatic order. auto differences until a KPSS test accepts stationarity."""
    max_order: int = Field(2, ge=0, le=6)
    """The largest p and q that an automatic order tries."""

    @property
    def shortest_window(self) -> int:
        if self.order != "auto":
            return 6 + sum(self.order)
        return 6 + 2 * self.max_order + (0 if self.differences == "auto" else self.differences)

    @unhashed
    def nests_a_mean(self) -> bool:
        """With an automatic d, scoring also looks at the orders that were chosen."""
        return (self.differences if self.order == "auto" else self.order[1]) in (0, "auto")

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.3)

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
        d = differences_needed(window.y) if d == "auto" else d
        changes = np.diff(window.y, d)
        # The optimiser's tolerances assume a scale of one. Centring would add a drift.
        centre = changes.mean() if d == 0 else 0.0
        unit = changes.std() or np.abs(window.y).max()
        best = self._best_arma((changes - centre) / unit, d)

        means = centre + unit * best.forecast(horizons)
        loadings = unit * _error_loadings(best, horizons)
        for differences in reversed(range(d)):
            means = np.diff(window.y, differences)[-1] + means.cumsum()
            loadings = loadings.cumsum(axis=0)
        paths = means + rng.standard_normal((self.draws, loadings.shape[1])) @ loadings.T
        (p, _, q), constant = best.model.order, best.model.trend == "c"
        forecast = Forecast.univariate(
            paths,
            means,
            np.linalg.norm(loadings, axis=1),
            tables={"orders": pd.DataFrame({"p": [p], "d": d, "q": q, "constant": constant})},
            warnings=[] if _converged(best) else [NOT_CONVERGED],
        )
        return censored(forecast, window)

    def _best_arma(self, changes: Floats, d: int) -> Any:
        if self.order != "auto":
            return _estimate(changes, self.order[0], self.order[2], constant=d == 0)
        lags = product(range(self.max_order + 1), repeat=2)
        best = min((_estimate(changes, p, q, constant=d < 2) for p, q in lags), key=_criterion)
        if d != 1:
            return best
        p, _, q = best.model.order
        return min(best, _estimate(changes, p, q, constant=False), key=_criterion)


def differences_needed(y: Floats) -> int:
    from statsmodels.tsa.stattools import kpss

    for d in range(MOST_DIFFERENCES):
        changes = np.diff(y, d)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of a p-value beyond its table, which is not used
            lags = int(3 * np.sqrt(changes.size) / 13)
            statistic, _, _, critical = kpss(changes - changes.mean(), nlags=lags)
        is_exact_trend = np.ptp(np.diff(changes)) <= 1e-10 * np.ptp(changes)  # no noise to fit
        if statistic <= critical["5%"] or is_exact_trend:
            return d
    return MOST_DIFFERENCES


def _estimate(y: Floats, p: int, q: int, constant: bool) -> Any:
    from statsmodels.tsa.arima.model import ARIMA

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # starting values and convergence, which is checked
        trend = "c" if constant else "n"
        model = ARIMA(y, order=(p, 0, q), trend=trend, concentrate_scale=bool(p or q))
        return model.fit(cov_type="none", method_kwargs={"maxiter": 500})


def _converged(fit: Any) -> bool:
    return bool(fit.mle_retvals["converged"])


def _criterion(fit: Any) -> float:
    roots = np.abs(np.concatenate([fit.arroots, fit.maroots]))
    is_sound = _converged(fit) and np.all(roots > SMALLEST_ROOT)
    # On the circle itself the filter's first variances are not defined, nor is the likelihood.
    if not np.isfinite(fit.aicc) or np.any(np.abs(fit.arroots) < 1 + ON_THE_CIRCLE):
        return np.inf
    return float(fit.aicc if is_sound else fit.aicc + CLEAR_MARGIN)


def _error_loadings(fit: Any, horizons: int) -> Floats:
    """Each horizon's error as weights on standard normals: the next state's, then later shocks."""
    system = fit.filter_results
    transition, design = system.transition[..., 0], system.design[0, :, 0]
    shock = system.selection[:, 0, 0] * np.sqrt(system.state_cov[0, 0, 0])
    values, vectors = np.linalg.eigh(fit.predicted_state_cov[..., -1])
    state = np.zeros((design.size, design.size + horizons))
    state[:, : design.size] = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    loadings = np.empty((horizons, state.shape[1]))
    for step in range(horizons):
        loadings[step] = design @ state
        state = transition @ state
        state[:, design.size + step] = shock
    return loadings
