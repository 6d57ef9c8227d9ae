"""A system's joint paths to the last horizon, under all that the information holds."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.base import Forecast
from rollcast.models.conditioning.gaussian import Solution, flat, responses, solve
from rollcast.models.conditioning.limits import Limits, new_limits
from rollcast.models.conditioning.particles import Particles, run_filter
from rollcast.models.conditioning.system import State, System
from rollcast.models.information import Information

EDGE_PARTICLES = 16  # for each path
KERNEL_SHARE = 0.5  # of a cell's variance that is given to each particle's law


def simulate(
    system: System, information: Information, chains: int, paths: int, rng: Generator
) -> Forecast:
    """That many paths for each chain, which the system's draws share in order.

    Whatever the conditions, `rng` is used alike. So two forecasts from one stream share their
    luck, and their difference has little noise.
    """
    limits, targets = limits_of(system, information), targets_of(system, information)
    paths_a_draw = -(-paths * chains // system.draws)
    own_stream = rng.spawn(1)[0]
    state = system.origin(paths_a_draw)
    laws: Floats = np.empty((3, 0, system.draws, paths_a_draw, targets.size))
    if limits.periods:
        scales, normals = system.noise(limits.periods, paths_a_draw, rng)
        if system.slopes is not None or limits.periods == 1:
            solution = solve(system, limits, scales, own_stream)
            laws, state = _gaussian_laws(system, solution, normals, targets)
        else:
            cloud = run_filter(system, limits, EDGE_PARTICLES * paths_a_draw, own_stream)
            cloud = a_few(cloud, paths_a_draw, own_stream)
            laws, state = _smoothed_laws(cloud.values[..., targets]), cloud.state
    later = free_laws(system, state, range(limits.periods, information.horizons), targets, rng)
    laws = np.moveaxis(np.concatenate([laws, later], axis=1), 1, -1)
    value, location, scale = laws.reshape(3, chains, -1, *laws.shape[3:])[:, :, :paths]
    centre, unit = system.centre[targets, None], system.unit[targets, None]
    dof = np.full_like(scale, np.inf)
    forecast = Forecast(centre + unit * value, centre + unit * location, unit * scale, dof)
    return _with_known_values(forecast, information)


def limits_of(system: System, information: Information) -> Limits:
    return new_limits(information.conditions, _names(system, information), system)


def targets_of(system: System, information: Information) -> Integers:
    return np.array([_names(system, information).index(n) for n in information.window.targets])


def free_laws(
    system: System, state: State, periods: range, targets: Integers, rng: Generator
) -> Floats:
    """Where no condition is left, values, locations and scales: (3, period, draw, path, target)."""
    paths = state.walk.shape[1]
    laws = np.empty((3, len(periods), system.draws, paths, targets.size))
    for step, period in enumerate(periods):
        scales = system.volatility.step(state.log_variance, period, rng)
        location, variance = system.location(state), system.volatility.variance(scales)
        state = system.advanced(state, location, np.sqrt(variance) * system.normals(paths, rng))
        state = state._replace(log_variance=scales.log_variance)
        laws[0, step], laws[1, step] = state.predictors[..., targets], location[..., targets]
        laws[2, step] = np.sqrt(variance @ system.impact[..., targets] ** 2)
    return laws


def a_few(cloud: Particles, paths: int, rng: Generator) -> Particles:
    """Evenly spaced, since neighbours are close relatives."""
    draws, size = cloud.ancestors.shape
    places = (np.arange(paths) + rng.random((draws, 1))) * size / paths
    return cloud.taken(places.astype(int))


def _names(system: System, information: Information) -> list[str]:
    return information.window.data.columns[system.columns].tolist()


def _gaussian_laws(
    system: System, solution: Solution, normals: Floats, targets: Integers
) -> tuple[Floats, State]:
    """A cell's law here is given its draw's parameters, volatilities and conditions alone."""
    periods, shocks = len(normals), solution.shocks(normals)
    values, state = system.follow(shocks)
    cells = np.eye(periods * system.series).reshape(periods, system.series, periods, -1)
    to_shocks = responses(system, cells[:, targets].reshape(-1, periods, system.series))
    by_sum = flat(shocks - solution.shocks(np.zeros_like(normals))) @ to_shocks.mT
    luck, scale = (
        np.moveaxis(array.reshape(*array.shape[:2], periods, -1), 2, 0)
        for array in (by_sum, solution.sds(to_shocks))
    )
    value = values[..., targets]
    laws = np.stack(np.broadcast_arrays(value, value - luck, scale))
    return laws, state._replace(log_variance=solution.scales.log_variance[-1])


def _smoothed_laws(value: Floats) -> Floats:
    """Particles have no law in closed form. A kernel keeps their mean and variance (West 1993)."""
    mean, sd = value.mean(axis=(1, 2), keepdims=True), value.std(axis=(1, 2), keepdims=True)
    location = mean + np.sqrt(1 - KERNEL_SHARE) * (value - mean)
    scale = np.where(sd > 1e-9, np.sqrt(KERNEL_SHARE) * sd, np.nan)
    return np.stack(np.broadcast_arrays(value, location, scale))


def _with_known_values(forecast: Forecast, information: Information) -> Forecast:
    """Exactly as they were published, rather than to within rounding or as shadow values."""
    if information.window.edge.empty:
        return forecast
    known = information.future[list(information.window.targets)].to_numpy().T
    is_free = np.isnan(known)
    return replace(
        forecast,
        value=np.where(is_free, forecast.value, known),
        location=np.where(is_free, forecast.location, known),
        scale=np.where(is_free, forecast.scale, np.nan),
    )
