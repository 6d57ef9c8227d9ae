"""ARIMA by exact maximum likelihood, fitted by statsmodels."""

import warnings
from itertools import product
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from pydantic import Field

from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model, Table, Window

Order = Annotated[int, Field(ge=0, le=24)]
# An estimate this close to the unit circle sits on the boundary, where AICc means little.
SMALLEST_ROOT = 1.01


class Arima(Model):
    """ARIMA(p, d, q), with a mean when d = 0. Forecasts take the estimates as known."""

    libraries: ClassVar[tuple[str, ...]] = ("scipy", "statsmodels")

    type: Literal["arima"] = "arima"
    order: tuple[Order, Annotated[int, Field(ge=0, le=2)], Order] | Literal["auto"] = "auto"
    """[p, d, q], or auto for the p and q with the least AICc in each window."""
    differences: int = Field(0, ge=0, le=2)
    """d, when the order is auto."""
    max_order: int = Field(2, ge=0, le=6)
    """The largest p and q that auto tries."""

    @property
    def shortest_window(self) -> int:
        return 6 + (
            2 * self.max_order + self.differences if self.order == "auto" else sum(self.order)
        )

    @unhashed
    def nests_a_mean(self) -> bool:
        return (self.differences if self.order == "auto" else self.order[1]) == 0

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(0.3)

    @unhashed
    def tables(self) -> dict[str, Table]:
        columns = {"p": "Autoregressive lags.", "d": "Differences.", "q": "Moving-average lags."}
        return {"orders": Table("The orders of an ARIMA model.", columns)}

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        centre, unit = window.y.mean(), window.y.std(ddof=1)
        y = (window.y - centre) / unit  # the optimiser's tolerances assume this scale
        if self.order == "auto":
            lags = product(range(self.max_order + 1), repeat=2)
            fits = [_estimate(y, (p, self.differences, q)) for p, q in lags]
            best = min(fits, key=lambda fit: (not _is_sound(fit), fit.aicc))
        else:
            best = _estimate(y, self.order)
        means, paths, sds = _simulate(best, horizons, self.draws, rng)
        p, d, q = best.model.order
        return Forecast.univariate(
            centre + unit * paths,
            centre + unit * means,
            unit * sds,
            tables={"orders": pd.DataFrame({"p": [p], "d": d, "q": q})},
            warnings=[] if _converged(best) else ["the optimiser did not converge"],
        )


def _estimate(y: np.ndarray, order: tuple[int, int, int]) -> Any:
    from statsmodels.tsa.arima.model import ARIMA

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # starting values and convergence, which is checked
        model = ARIMA(y, order=order, concentrate_scale=any(order[::2]) or order[1] == 0)
        return model.fit(cov_type="none", method_kwargs={"maxiter": 500})


def _converged(fit: Any) -> bool:
    return bool(fit.mle_retvals["converged"])


def _is_sound(fit: Any) -> bool:
    roots = np.abs(np.concatenate([fit.arroots, fit.maroots]))
    return _converged(fit) and np.isfinite(fit.aicc) and bool(np.all(roots > SMALLEST_ROOT))


def _simulate(fit: Any, horizons: int, draws: int, rng: Generator) -> tuple[np.ndarray, ...]:
    """Means, paths and sds. All paths move through the state equation together."""
    prediction, system = fit.get_forecast(horizons), fit.filter_results
    transition, design = system.transition[..., 0], system.design[0, :, 0]
    shock = system.selection[:, 0, 0] * np.sqrt(system.state_cov[0, 0, 0])
    values, vectors = np.linalg.eigh(fit.predicted_state_cov[..., -1])
    root = (vectors * np.sqrt(values.clip(0))) @ vectors.T
    state = rng.standard_normal((draws, design.size)) @ root
    surprises = np.empty((draws, horizons))
    for step in range(horizons):
        surprises[:, step] = state @ design
        state = state @ transition.T + np.outer(rng.standard_normal(draws), shock)
    return prediction.predicted_mean, prediction.predicted_mean + surprises, prediction.se_mean
