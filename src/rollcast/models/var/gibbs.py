"""The Gibbs sampler of y_t = sum of parts(lags of y) + factor errors, and its forecasts."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.base import Forecast, Window
from rollcast.models.streams import each_chain
from rollcast.models.var import VectorAutoregression
from rollcast.sampling.factors import Errors, new_errors, simulate_error_variances, update_errors
from rollcast.sampling.tails import new_tails
from rollcast.sampling.volatility import VolatilityPrior, new_volatility

NORMAL_QUARTILE = 0.6745


class Design(NamedTuple):
    """A window, standardised and lagged. Predictors run through all series, lag by lag."""

    y: Floats  # (series, periods)
    predictors: Floats  # (periods, lags * series)
    latest: Floats  # (lags * series,): the predictors of the first forecast
    lag: Integers  # (lags * series,): of each predictor
    source: Integers  # (lags * series,): each predictor's series
    targets: Integers  # the equations whose results are kept


class Part(Protocol):
    """One additive part of the conditional mean."""

    @property
    def fit(self) -> Floats:
        """Its value in the window, (series, periods)."""

    def update(self, y: Floats, precision: Floats, rng: Generator) -> None:
        """Draw it, given what the other parts leave of y."""

    def predict(self, predictors: Floats) -> Floats:
        """Its value in each equation."""

    def record(self) -> dict[str, Floats]:
        """Note a kept draw, and give what is worth tracing, by equation."""


def new_design(standardised: Floats, lags: int, targets: Sequence[int]) -> Design:
    periods, series = standardised.shape
    lagged = np.hstack([standardised[lags - lag : periods + 1 - lag] for lag in range(1, lags + 1)])
    lag, source = np.divmod(np.arange(lags * series), series)
    y = np.ascontiguousarray(standardised[lags:].T)
    return Design(y, lagged[:-1], lagged[-1], lag + 1, source, np.array(targets))


def own_residuals(design: Design, series: int) -> Floats:
    """Of a series' autoregression, scaled up for the coefficients that it spends."""
    y = design.y[series]
    own = np.column_stack([design.predictors[:, design.source == series], np.ones(y.size)])
    return (y - own @ np.linalg.lstsq(own, y)[0]) * np.sqrt(y.size / max(y.size - own.shape[1], 1))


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


def simulate(
    latest: Floats, parts: Sequence[Part], errors: Errors, horizons: int, rng: Generator
) -> Floats:
    """One path with its conditional means and sds, (3, series, horizons)."""
    series = errors.common.shape[0]
    variances = np.empty((2, errors.volatility.level.size, horizons))
    simulate_error_variances(errors, variances, rng)
    inflated = variances[1]
    inflated[:series] += errors.floor[:, None]
    shocks = np.sqrt(inflated) * rng.standard_normal(inflated.shape)
    path = np.empty((3, series, horizons))
    path[0] = shocks[:series] + errors.loadings.T @ shocks[series:]
    path[2] = np.sqrt(inflated[:series] + errors.loadings.T**2 @ inflated[series:])
    for step in range(horizons):
        path[1, :, step] = sum(part.predict(latest) for part in parts)
        path[0, :, step] += path[1, :, step]
        latest = np.concatenate([path[0, :, step], latest[:-series]])
    return path


class Chain(NamedTuple):
    paths: Floats  # (3, draws, targets, horizons), as `simulate` gives them
    traces: dict[str, Floats]  # each (draws, targets)


def run_chain(
    model: VectorAutoregression,
    design: Design,
    parts: Sequence[Part],
    errors: Errors,
    horizons: int,
    rng: Generator,
) -> Chain:
    kept = design.targets
    traces: dict[str, Floats] = defaultdict(lambda: np.empty((model.draws, kept.size)))
    paths = np.empty((3, model.draws, kept.size, horizons))
    for _ in range(model.warmup):
        sweep(design.y, parts, errors, rng)
    for draw in range(model.draws):
        for _ in range(model.thin):
            sweep(design.y, parts, errors, rng)
        paths[:, draw] = simulate(design.latest, parts, errors, horizons, rng)[:, kept]
        for part in parts:
            for name, values in part.record().items():
                traces[name][draw] = values[kept]
    return Chain(paths, traces)


def sample_var(
    model: VectorAutoregression,
    new_parts: Callable[[Design, int], Sequence[Part]],
    window: Window,
    horizons: int,
    rng: Generator,
) -> Forecast:
    """`new_parts` is given the design, and the chain's number."""
    data = window.data.to_numpy()
    centre, unit = data.mean(axis=0), data.std(axis=0, ddof=1)
    targets = window.data.columns.get_indexer(window.targets)
    design = new_design((data - centre) / unit, model.lags, targets)

    def run(number: int, stream: Generator) -> Chain:
        errors = start_errors(model, design, window.periods_per_year, stream)
        return run_chain(model, design, new_parts(design, number), errors, horizons, stream)

    chains = each_chain(run, model.chains, rng)
    value, location, scale = np.stack([chain.paths for chain in chains], 1) * unit[targets, None]
    traces = {
        f"{name}[{target}]": np.array([chain.traces[name][:, number] for chain in chains])
        for name in chains[0].traces
        for number, target in enumerate(window.targets)
    }
    shift = centre[targets, None]
    return Forecast(value + shift, location + shift, scale, np.full_like(scale, np.inf), traces)
