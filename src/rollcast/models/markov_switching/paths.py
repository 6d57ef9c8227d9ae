"""The forecast of `markov_switching`: paths from the filtered state.

If one of the last lags is missing, paths start from the last period that had them all. A particle
filter takes them from there to the window's end, and draws the missing cells on its way.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from rollcast.arrays import Floats, Integers
from rollcast.models.markov_switching.hamilton import Parameters, histories
from rollcast.models.unknowns import guess_and_directions
from rollcast.models.window import Window

ROUNDING = 1e-9


class Paths(NamedTuple):
    regime: Integers  # (draws,)
    deviations: Floats  # (draws, order): of the last values from their regimes' means, newest first

    def extended(self, regime: Integers, deviation: Floats) -> Paths:
        return Paths(regime, np.column_stack([deviation, self.deviations])[:, :-1])


def last_states(
    window: Window, parameters: Parameters, filtered: Floats, draws: int, rng: Generator
) -> Paths:
    """At the window's end. `filtered` starts after the first `order` periods."""
    (y, directions), order = guess_and_directions(window), parameters.lags.size
    end = y.size
    while np.isnan(window.y[end - order - 1 : end]).any():
        end -= 1
    chances = filtered[end - order - 1]
    past = histories(parameters.means.size, order)[rng.choice(chances.size, draws, p=chances)]
    paths = Paths(past[:, 0], y[:end][::-1][:order] - parameters.means[past[:, :-1]])
    return _filter_particles(paths, y[end:], directions[end:], parameters, rng)


def _filter_particles(
    paths: Paths, guess: Floats, directions: Floats, parameters: Parameters, rng: Generator
) -> Paths:
    means, sds, lags, transition = parameters
    draws = paths.regime.size
    values = np.tile(guess, (draws, 1))
    for t in range(guess.size):
        if np.any(np.abs(directions[t]) > ROUNDING):
            # The cell is free. Drawing it fixes one unknown, and so moves any cell that shares it.
            paths, (value, _, _) = _next_period(paths, parameters, rng)
            unknown = np.abs(directions[t]).argmax()
            direction = directions[:, unknown] / directions[t, unknown]
            values += np.outer(value - values[:, t], direction)
            directions = directions - np.outer(direction, directions[t])
        else:
            surprises = (values[:, t] - paths.deviations @ lags)[:, None] - means
            log_weights = np.log(transition[paths.regime] / sds) - (surprises / sds) ** 2 / 2
            chosen = rng.choice(surprises.size, draws, p=softmax(log_weights.ravel()))
            parents, regime = np.divmod(chosen, means.size)
            values, paths = values[parents], Paths(regime, paths.deviations[parents])
            paths = paths.extended(regime, values[:, t] - means[regime])
    return paths


def simulate(paths: Paths, parameters: Parameters, horizons: int, rng: Generator) -> Floats:
    """Values, locations and scales: (3, draws, horizons)."""
    steps = []
    for _ in range(horizons):
        paths, step = _next_period(paths, parameters, rng)
        steps.append(step)
    return np.stack(steps, axis=-1)


def _next_period(paths: Paths, parameters: Parameters, rng: Generator) -> tuple[Paths, Floats]:
    means, sds, lags, transition = parameters
    edges = transition.cumsum(axis=1)[paths.regime, :-1]
    regime = np.sum(rng.random((len(edges), 1)) > edges, axis=1)
    location = means[regime] + paths.deviations @ lags
    value = rng.normal(location, sds[regime])
    return paths.extended(regime, value - means[regime]), np.array([value, location, sds[regime]])
