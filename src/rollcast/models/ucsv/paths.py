"""The forecast of `ucsv`. Given the variances, the trend is integrated out of each draw's law."""

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.base import Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.latent import recent_values
from rollcast.models.ucsv import RECENT, Ucsv
from rollcast.sampling.future import named, next_inflation, next_log_variance


def simulate_ucsv(
    model: Ucsv, posterior: Arrays, information: Information, rng: Generator
) -> Forecast:
    """Arrays here are (chain, path), in standardised units."""
    centre, unit, floor = (posterior[name][0] for name in ("centre", "unit", "floor"))
    mean, variance = map(model.for_each_path, _last_trend(posterior, information))
    of_noise = named(model.for_each_path(posterior["noise_volatility"]))
    of_trend = named(model.for_each_path(posterior["trend_volatility"]))
    noise_h, trend_h = of_noise["last_log_variance"], of_trend["last_log_variance"]
    trend, steps = rng.normal(mean, np.sqrt(variance)), []
    for _ in range(information.horizons):
        noise_h = next_log_variance(of_noise, noise_h, rng)
        trend_h = next_log_variance(of_trend, trend_h, rng)
        noise_variance = np.exp(noise_h) * next_inflation(of_noise, model.tails, rng)
        step_variance = floor + np.exp(trend_h)
        trend, variance = rng.normal(trend, np.sqrt(step_variance)), variance + step_variance
        value = rng.normal(trend, np.sqrt(noise_variance))
        steps.append([value, mean, np.sqrt(variance + noise_variance)])
    value, location, scale = unit * np.stack(steps, axis=-1)
    return Forecast.univariate(centre + value, centre + location, scale)


def _last_trend(posterior: Arrays, information: Information) -> tuple[Floats, Floats]:
    """Its mean and variance, by a Kalman filter through the recent periods."""
    y, mean = recent_values(posterior, information), posterior["earlier_trend"]
    variance = np.zeros_like(mean)
    for t in range(RECENT):
        noise_variance = posterior["noise_variance"][..., t]
        variance = variance + posterior["trend_variance"][..., t]
        gain = variance / (variance + noise_variance)
        mean, variance = mean + gain * (y[..., t] - mean), gain * noise_variance
    return mean, variance
