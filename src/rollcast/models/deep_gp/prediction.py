"""What particles say of the series: its forecast, its fit and its warp, in standardised units."""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import chdtrc, chdtri

from rollcast.arrays import Floats
from rollcast.models.deep_gp.kalman import Kalman, draw_knots, new_kalman, predict
from rollcast.models.deep_gp.layers import (
    CAPACITY,
    Layers,
    new_layers,
    per_length_scale,
    place,
    propagate,
)
from rollcast.models.deep_gp.noise import Noise, new_noise, observations, regress_outer
from rollcast.models.deep_gp.particles import Particles, unpack
from rollcast.models.deep_gp.posterior import Posterior
from rollcast.sampling.jit import kernel, step


class Prediction(NamedTuple):
    value: Floats  # (draws, horizons), like the next two
    location: Floats  # given the latent layers and the inflations, a value is Student's t
    scale: Floats
    # These two are filled only when there is no horizon.
    fitted: Floats  # (2, points): the mean over draws of a new observation, and of its square
    speed: Floats  # (draws, points - 1): outer length scales from one period to the next


def prediction(
    posterior: Posterior, particles: Particles, horizons: int, rng: Generator
) -> Prediction:
    """`posterior.y` may be revised, or end elsewhere than the window that the particles fitted."""
    (draws, window), points = particles.inflation.shape, posterior.y.size
    depth = posterior.outer_layer + 1
    state = new_layers(depth, posterior.is_monotone, window, max(window, points + horizons))
    value, location, scale = np.zeros((3, draws, horizons))
    speed = np.zeros((0 if horizons else draws, points - 1))
    found = Prediction(value, location, scale, np.zeros((2, points)), speed)
    inflations = stratified_inflations(posterior.dof, draws)
    future_inflation = rng.permuted(np.outer(inflations, np.ones(horizons)), axis=0)
    kalman, noise = new_kalman(posterior.filter, points, CAPACITY), new_noise(posterior)
    _predict_each(posterior, particles, future_inflation, state, kalman, noise, found, rng)
    return found


def stratified_inflations(dof: float, count: int) -> Floats:
    """The mean of each of `count` equally likely strata of dof / chi-square(dof).

    Random draws have so long a tail that a single one could decide the forecast's sd.
    """
    if dof == math.inf:
        return np.ones(count)
    edges = chdtri(dof, np.linspace(0, 1, count + 1))
    return count * dof / (dof - 2) * np.diff(chdtrc(dof - 2, edges))


@kernel
def _predict_each(
    posterior: Posterior,
    particles: Particles,
    future_inflation: Floats,
    state: Layers,
    kalman: Kalman,
    noise: Noise,
    found: Prediction,
    rng: Generator,
) -> None:
    filter, points, outer = posterior.filter, posterior.y.size, posterior.outer_layer
    draws, horizons = found.value.shape
    for draw in range(draws):
        unpack(posterior, particles, draw, state, CAPACITY, rng)
        for i in range(min(points, state.window)):
            noise.inflation[i] = particles.inflation[draw, i]
        place(filter, state, outer, CAPACITY)
        data, g = observations(posterior, noise, state), math.exp(state.hyper[-1])
        squares, _ = regress_outer(posterior, kalman, data)
        for ahead in range(horizons):
            mean, variance = predict(filter, kalman, data, state.positions[outer, points + ahead])
            variance += g * future_inflation[draw, ahead]
            found.location[draw, ahead] = mean
            found.scale[draw, ahead] = math.sqrt(squares / points * variance)

        # A joint path needs what was integrated out: tau and the outer layer.
        tau = math.sqrt(squares / (2 * rng.standard_gamma(points / 2)))
        draw_knots(filter, kalman, data, tau, state.knots[outer], state.span[outer], rng)
        propagate(filter, state, outer, outer + 1, CAPACITY, rng)
        for ahead in range(horizons):
            error = math.sqrt(g * future_inflation[draw, ahead]) * rng.standard_normal()
            found.value[draw, ahead] = tau * (state.values[-1, points + ahead] + error)
        if not horizons:
            _add_fit(posterior, state, tau, found, draw)


@step
def _add_fit(posterior: Posterior, state: Layers, tau: float, found: Prediction, draw: int) -> None:
    draws, points = len(found.value), posterior.y.size
    noise_variance = math.exp(state.hyper[-1]) / (1 - 2 / posterior.dof)
    for i in range(points):
        found.fitted[0, i] += tau * state.values[-1, i] / draws
        found.fitted[1, i] += tau**2 * (state.values[-1, i] ** 2 + noise_variance) / draws
    warp, scale = state.values[-2], per_length_scale(state, posterior.outer_layer)
    for i in range(points - 1):
        found.speed[draw, i] = scale * abs(warp[i + 1] - warp[i])
