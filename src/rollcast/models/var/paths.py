"""A VAR's forecast: joint paths from its posterior draws, a period at a time."""

import math

import numpy as np
from numpy.random import Generator

from rollcast.models.base import Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.design import Scaling
from rollcast.sampling.future import named, next_inflation, next_log_variance


def simulate_var(
    model: VectorAutoregression, posterior: Arrays, information: Information, rng: Generator
) -> Forecast:
    """Arrays here are (chain, posterior draw, its path, ...), in standardised units."""
    scaling = Scaling(*(posterior[name][0] for name in Scaling._fields))
    past, horizons = information.past(model.lags), information.horizons
    loadings, floor = posterior["loadings"], posterior["floor"][:, :, None]
    (chains, draws, _, series), paths = loadings.shape, model.paths
    paths_a_draw = math.ceil(paths / draws)
    predictors = np.tile(scaling.standardised(past)[::-1].ravel(), (chains, draws, paths_a_draw, 1))
    volatility = named(posterior["volatility"][:, :, None].repeat(paths_a_draw, axis=2))
    h, steps = volatility["last_log_variance"], []
    for _ in range(horizons):
        h = next_log_variance(volatility, h, rng)
        variances = np.exp(h) * next_inflation(volatility, model.tails, rng)
        own, of_factors = variances[..., :series] + floor, variances[..., series:]
        location = model.conditional_mean(posterior, predictors)
        value = location + np.sqrt(own) * rng.standard_normal(own.shape)
        value += np.sqrt(of_factors) * rng.standard_normal(of_factors.shape) @ loadings
        scale = np.sqrt(own + of_factors @ loadings**2)
        steps.append([array[..., scaling.targets] for array in (value, location, scale)])
        predictors = np.concatenate([value, predictors[..., :-series]], axis=-1)
    by_path = np.stack(steps, axis=-1).reshape(3, chains, draws * paths_a_draw, -1, horizons)
    centre, unit = scaling.centre[scaling.targets, None], scaling.unit[scaling.targets, None]
    value, location, scale = unit * by_path[:, :, :paths]
    return Forecast(centre + value, centre + location, scale, np.full_like(scale, np.inf))
