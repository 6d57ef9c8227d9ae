"""The forecast of `ar_sv`: paths from its posterior draws, a period at a time."""

import numpy as np
from numpy.random import Generator

from rollcast.models.ar_sv import ArSv
from rollcast.models.base import Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.latent import recent_values
from rollcast.models.scales import NEGLIGIBLE_VARIANCE
from rollcast.sampling.future import named, next_inflation, next_log_variance


def simulate_ar(
    model: ArSv, posterior: Arrays, information: Information, rng: Generator
) -> Forecast:
    """Arrays here are (chain, path, ...), in standardised units."""
    centre, unit, floor = (posterior[name][0] for name in ("centre", "unit", "floor"))
    slopes, intercept, drift, records = (
        model.for_each_path(posterior[name])
        for name in ("slopes", "last_intercept", "drift", "volatility")
    )
    lagged = model.for_each_path(recent_values(posterior, information))[..., ::-1]
    volatility = named(records)
    # Without a floor, a t shock has a law of its own, so its inflation need not be taken as given.
    is_student = model.tails == "student" and floor == NEGLIGIBLE_VARIANCE
    dof = volatility["dof"] if is_student else np.full(intercept.shape, np.inf)
    h, steps = volatility["last_log_variance"], []
    for _ in range(information.horizons):
        h = next_log_variance(volatility, h, rng)
        variance = floor + np.exp(h) * next_inflation(volatility, model.tails, rng)
        intercept = intercept + drift * rng.standard_normal(h.shape)
        location = intercept + np.sum(slopes * lagged, axis=-1)
        value = location + np.sqrt(variance) * rng.standard_normal(h.shape)
        scale = np.sqrt(floor + np.exp(h) * (1 - 2 / dof) if is_student else variance)
        steps.append([value, location, scale])
        lagged = np.concatenate([value[..., None], lagged], axis=-1)[..., :-1]
    value, location, scale = unit * np.stack(steps, axis=-1)
    return Forecast.univariate(centre + value, centre + location, scale, dof[..., None])
