"""From the chains' draws to forecasts and tables, in the series' own units."""

import math

import numpy as np
import pandas as pd
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.errors import InputError
from rollcast.models.base import Forecast
from rollcast.models.deep_gp import DeepGp
from rollcast.models.deep_gp.particles import Particles, every_nth, joined
from rollcast.models.deep_gp.prediction import prediction
from rollcast.models.deep_gp.sampler import centre_and_unit, posterior_of
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.regimes import regime_table
from rollcast.models.scales import ROUNDING, typical_size
from rollcast.models.window import Window

TABLE_DRAWS = 1000  # at most: a band needs no more, and a long series has no room for all


def forecast(model: DeepGp, drawn: Arrays, information: Information, rng: Generator) -> Forecast:
    """From every known period since the window began. One that is new counts as no outlier."""
    data, horizons = information.window.data, information.horizons
    periods = data.index[-1].ordinal - int(drawn["first_period"].flat[0]) + 1
    periods = max(periods, model.shortest_window)
    if len(data) < periods:
        raise InputError(f"this forecast needs the last {periods} periods.")
    y, was_known = information.window.y[-periods:], drawn["is_known"][0]
    posterior, particles = posterior_of(model, y), _all_particles(drawn)
    inflation = np.ones((len(particles.hyper), max(periods, was_known.size)))
    inflation[:, np.flatnonzero(was_known)] = particles.inflation
    particles = particles._replace(inflation=inflation.take(posterior.rows, axis=1))
    found = prediction(posterior, particles, was_known.size, horizons, rng)
    centre, unit = centre_and_unit(model, y)

    shape = (len(drawn["hyper"]), -1, horizons)
    return Forecast.univariate(
        value=centre + unit * found.value.reshape(shape),
        location=centre + unit * found.location.reshape(shape),
        scale=unit * found.scale.reshape(shape),
        dof=posterior.y.size,
    )


def summaries(
    model: DeepGp, drawn: Arrays, window: Window, horizons: int
) -> dict[str, pd.DataFrame]:
    # The outer layer is drawn only to be averaged, so any stream will do.
    rng, y, particles = np.random.default_rng(0), window.y, _all_particles(drawn)
    some = every_nth(particles, math.ceil(len(particles.hyper) / TABLE_DRAWS))
    found = prediction(posterior_of(model, y), some, y.size, horizons, rng, with_layers=True)
    centre, unit = centre_and_unit(model, y)
    signal, periods = centre + unit * found.signal, window.data.index.astype(str)
    variance = signal.var(axis=0) + unit**2 * found.noise_variance.mean()
    fitted = {"mean": signal.mean(axis=0)[: y.size], "sd": np.sqrt(variance[: y.size])}
    return {
        "fitted": pd.DataFrame({"period": periods} | fitted),
        "warp": _speeds(found.warp[:, : y.size], periods),
        "regimes": _regimes(signal, window, model.low_regime_below),
    }


def _speeds(warp: Floats, periods: pd.Index) -> pd.DataFrame:
    speed = np.abs(np.diff(warp))
    low, median, high = np.quantile(speed, [0.1, 0.5, 0.9], axis=0)
    is_fast = speed > (1 + ROUNDING) * speed.mean(axis=1, keepdims=True)
    quantiles = {"q10": low, "median": median, "q90": high}
    return pd.DataFrame({"period": periods[1:], **quantiles, "fast_regime": is_fast.mean(axis=0)})


def _regimes(signal: Floats, window: Window, threshold: float | None) -> pd.DataFrame:
    """As Markov switching gives them. Only at the origin is a smoothed chance a filtered one."""
    if threshold is None:
        median = float(np.median(window.known_y))
        threshold = median - typical_size(window.known_y - median)
    past, ahead = np.split(np.mean(signal < threshold, axis=0), [window.y.size])
    return regime_table(window.data.index[-1], past[-1:], past, ahead)


def _all_particles(drawn: Arrays) -> Particles:
    by_chain = zip(*(drawn[name] for name in Particles._fields), strict=True)
    return joined([Particles._make(arrays) for arrays in by_chain])
