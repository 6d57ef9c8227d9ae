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
    copy,
    new_layers,
    per_length_scale,
    place,
    propagate,
)
from rollcast.models.deep_gp.noise import Noise, new_noise, observations, regress_outer
from rollcast.models.deep_gp.particles import Particles, unpack
from rollcast.models.deep_gp.posterior import Posterior
from rollcast.sampling.jit import kernel


class Prediction(NamedTuple):
    value: Floats  # (draws, horizons), like the next two
    location: Floats  # given the latent layers and the inflations, a value is Student's t
    scale: Floats
    # These have rows only if the layers were asked for.
    signal: Floats  # (draws, periods + horizons): the outer layer, without the noise
    warp: Floats  # like the signal: its input, in its length scales
    noise_variance: Floats  # (draws,)


def prediction(
    posterior: Posterior,
    particles: Particles,
    window: int,
    horizons: int,
    rng: Generator,
    with_layers: bool = False,
) -> Prediction:
    """`posterior.y` may be revised, or end elsewhere than the particles' own `window`."""
    draws, periods = len(particles.hyper), posterior.periods + horizons
    state = new_layers(
        posterior.outer_layer + 1, posterior.is_monotone, window, max(window, periods)
    )
    value, location, scale = np.zeros((3, draws, horizons))
    signal, warp = np.zeros((2, draws if with_layers else 0, periods))
    found = Prediction(value, location, scale, signal, warp, np.zeros(len(signal)))
    inflations = stratified_inflations(posterior.dof, draws)
    future_inflation = rng.permuted(np.outer(inflations, np.ones(horizons)), axis=0)
    kalman, noise = new_kalman(posterior.filter, posterior.y.size, CAPACITY), new_noise(posterior)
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
    (draws, horizons), periods = found.value.shape, posterior.periods
    for draw in range(draws):
        unpack(posterior, particles, draw, state, CAPACITY, rng)
        copy(particles.inflation[draw], noise.inflation)
        place(filter, state, outer, CAPACITY)
        data, g = observations(posterior, noise, state), math.exp(state.hyper[-1])
        squares, _ = regress_outer(posterior, kalman, data)
        for ahead in range(horizons):
            mean, variance = predict(filter, kalman, data, state.positions[outer, periods + ahead])
            variance += g * future_inflation[draw, ahead]
            found.location[draw, ahead] = mean
            found.scale[draw, ahead] = math.sqrt(squares / points * variance)

        # A joint path needs what was integrated out: tau and the outer layer.
        tau = math.sqrt(squares / (2 * rng.standard_gamma(points / 2)))
        draw_knots(filter, kalman, data, tau, state.knots[outer], state.span[outer], rng)
        propagate(filter, state, outer, outer + 1, CAPACITY, rng)
        for ahead in range(horizons):
            error = math.sqrt(g * future_inflation[draw, ahead]) * rng.standard_normal()
            found.value[draw, ahead] = tau * (state.values[-1, periods + ahead] + error)
        if len(found.signal):
            found.noise_variance[draw] = tau**2 * g / (1 - 2 / posterior.dof)
            length_scales = per_length_scale(state, outer)
            for t in range(periods + horizons):
                found.signal[draw, t] = tau * state.values[-1, t]
                found.warp[draw, t] = length_scales * state.values[-2, t]
