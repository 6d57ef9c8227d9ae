"""From the chains' draws to forecasts and tables, in the series' own units."""

import math

import numpy as np
import pandas as pd
from numpy.random import Generator

from rollcast.models.base import Forecast
from rollcast.models.deep_gp import DeepGp
from rollcast.models.deep_gp.particles import Particles, every_nth, joined
from rollcast.models.deep_gp.prediction import prediction
from rollcast.models.deep_gp.sampler import centre_and_unit, posterior_of
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.window import Window

TABLE_DRAWS = 1000  # at most: a band needs no more, and a long series has no room for all


def forecast(model: DeepGp, drawn: Arrays, information: Information, rng: Generator) -> Forecast:
    """From every known period since the window began. One that is new counts as no outlier."""
    periods = information.window.data.index[-1].ordinal - int(drawn["first_period"].flat[0]) + 1
    past, horizons = information.past(max(periods, model.shortest_window)), information.horizons
    y = past[:, 0]
    found = prediction(posterior_of(model, y), _all_particles(drawn), horizons, rng)
    centre, unit = centre_and_unit(model, y)

    shape = (len(drawn["hyper"]), -1, horizons)
    return Forecast.univariate(
        value=centre + unit * found.value.reshape(shape),
        location=centre + unit * found.location.reshape(shape),
        scale=unit * found.scale.reshape(shape),
        dof=y.size,
    )


def fit_and_warp(model: DeepGp, drawn: Arrays, window: Window) -> dict[str, pd.DataFrame]:
    # The outer layer is drawn only to be averaged, so any stream will do.
    rng = np.random.default_rng(0)
    particles = _all_particles(drawn)
    some = every_nth(particles, math.ceil(len(particles.hyper) / TABLE_DRAWS))
    found = prediction(posterior_of(model, window.y), some, 0, rng)
    centre, unit = centre_and_unit(model, window.y)
    periods, (mean, mean_square) = window.data.index.astype(str), found.fitted
    fitted = {"mean": centre + unit * mean, "sd": unit * np.sqrt(mean_square - mean**2)}
    low, median, high = np.quantile(found.speed, [0.1, 0.5, 0.9], axis=0)
    return {
        "fitted": pd.DataFrame({"period": periods} | fitted),
        "warp": pd.DataFrame({"period": periods[1:], "q10": low, "median": median, "q90": high}),
    }


def _all_particles(drawn: Arrays) -> Particles:
    by_chain = zip(*(drawn[name] for name in Particles._fields), strict=True)
    return joined([Particles._make(arrays) for arrays in by_chain])
