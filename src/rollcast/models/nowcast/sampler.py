"""The Gibbs sampler of `nowcast`."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.nowcast import Nowcast
from rollcast.models.nowcast.equations import new_equations, presample_months
from rollcast.models.nowcast.grid import Layout, new_grid, new_layout, observed_cells
from rollcast.models.nowcast.regressions import (
    DRIFT,
    FIRST_PREDICTOR,
    Block,
    Roles,
    mark_outliers,
    new_block,
    new_terms,
    update_means,
    update_variances,
)
from rollcast.models.nowcast.smoother import Smoother, draw_unknowns, new_smoother
from rollcast.models.window import Window
from rollcast.sampling.future import RECORDED, record_volatility
from rollcast.sampling.jit import kernel, step

# A forecast draws the factors and gaps of the window's last months again, so that it answers to
# revisions there. A posterior draw holds those months, a presample before them, and the edge.
REDRAWN_MONTHS = 6


class State(NamedTuple):
    smoother: Smoother
    roles: Roles
    factors: Block
    indicators: Block
    quarterly: Block
    sweeps: Integers  # (1,): so far


class Draws(NamedTuple):
    slopes: Floats  # (draws, terms)
    values: Floats  # (draws, columns, last months), like the next two
    intercepts: Floats
    precisions: Floats
    last_intercept: Floats  # (draws, columns), like the next
    drift: Floats
    volatility: Floats  # (draws, columns, RECORDED)
    bridge: Floats  # (draws, quarterly series, indicators)


def new_state(model: Nowcast, window: Window, layout: Layout, rng: Generator) -> State:
    grid, presample = new_grid(window, layout), presample_months(model.lags)
    grid = grid._replace(values=grid.values[:, : grid.known_months])
    observed = observed_cells(window, layout)[:, : grid.known_months]
    equations = new_equations(model, layout, observed, window.transforms)
    terms, roles = new_terms(equations)
    smoother = new_smoother(grid, terms, presample, layout.monthly)
    months = np.arange(presample, grid.known_months)
    blocks = [
        new_block(model, equations, columns, own_months, observed)
        for columns, own_months in [
            (range(layout.factors), months),
            (range(layout.factors, layout.monthly), months),
            (range(layout.monthly, len(equations)), months[2::3].copy()),
        ]
    ]
    # Gaps start as noise of the right size: a smooth guess would look like a calm spell.
    smoother.slopes[:] = np.where(roles.predictor < 0, roles.weight, 0)
    smoother.precisions[:, presample:] = [[equation.size**-2] for equation in equations]
    draw_unknowns(smoother, rng)
    indicators = slice(layout.factors, layout.monthly)
    smoother.values[: layout.factors] = _components(observed[indicators], layout.factors)
    for block in blocks:
        mark_outliers(block, smoother.values)
    return State(smoother, roles, blocks[0], blocks[1], blocks[2], sweeps=np.zeros(1, int))


def _components(indicators: Floats, factors: int) -> Floats:
    """Principal components with an sd of 1, in whose choice outliers have little say."""
    filled = np.nan_to_num(indicators)
    clipped = filled.clip(-4, 4)
    weights = np.linalg.eigh(clipped @ clipped.T)[1].T[::-1][:factors]
    return weights @ filled / np.std(weights @ clipped, axis=1, keepdims=True).clip(1e-6)


class NowcastSampler:
    def __init__(self, model: Nowcast, window: Window, rng: Generator) -> None:
        self.layout = new_layout(window, model.factors)
        self.state = new_state(model, window, self.layout, rng)
        smoother = self.state.smoother
        edge_months = smoother.values.shape[1] - 3 * len(window.data)
        self.last_months = smoother.presample + REDRAWN_MONTHS + edge_months

    def constants(self) -> Arrays:
        state = self.state
        floors = [one.floors.variance for one in (state.factors, state.indicators, state.quarterly)]
        terms = {f"term_{name}": array for name, array in state.smoother.terms._asdict().items()}
        layout = {name: np.asarray(value) for name, value in self.layout._asdict().items()}
        return layout | terms | {"floor": np.concatenate(floors)}

    def sample(self, gaps: Integers, rng: Generator) -> Arrays:
        layout, count, columns = self.layout, gaps.size, self.layout.names.size
        draws = Draws(
            slopes=np.empty((count, self.state.smoother.slopes.size)),
            values=np.empty((count, columns, self.last_months)),
            intercepts=np.empty((count, columns, self.last_months)),
            precisions=np.empty((count, columns, self.last_months)),
            last_intercept=np.empty((count, columns)),
            drift=np.empty((count, columns)),
            volatility=np.empty((count, columns, len(RECORDED))),
            bridge=np.empty((count, columns - layout.monthly, layout.monthly - layout.factors)),
        )
        _sample(self.state, gaps, draws, rng)
        return draws._asdict()


@kernel
def _sample(state: State, gaps: Integers, draws: Draws, rng: Generator) -> None:
    for draw, gap in enumerate(gaps):
        for _ in range(gap):
            _sweep(state, rng)
        _record(state, draws, draw)


@step
def _sweep(state: State, rng: Generator) -> None:
    """The indicators' drifts and volatilities cost most and matter least, so they take turns."""
    is_even = state.sweeps[0] % 2 == 0
    for number, block in enumerate((state.factors, state.indicators, state.quarterly)):
        takes_turns = number == 1
        update_means(block, state.roles, state.smoother, not (takes_turns and is_even), rng)
        if is_even or not takes_turns:
            update_variances(block, state.smoother, rng)
    draw_unknowns(state.smoother, rng)
    state.sweeps[0] += 1


@step
def _record(state: State, draws: Draws, draw: int) -> None:
    smoother, (_, columns, months) = state.smoother, draws.values.shape
    for n in range(smoother.slopes.size):
        draws.slopes[draw, n] = smoother.slopes[n]
    for i in range(columns):
        for t in range(months):
            draws.values[draw, i, t] = smoother.values[i, t - months]
            draws.intercepts[draw, i, t] = smoother.intercepts[i, t - months]
            draws.precisions[draw, i, t] = smoother.precisions[i, t - months]
    for block in (state.factors, state.indicators, state.quarterly):
        first, coefficients = block.first_column, block.regression.coefficients
        record_volatility(
            block.volatility, draws.volatility[draw][first : first + len(block.walks)]
        )
        for row in range(len(coefficients)):
            last = smoother.intercepts[first + row, block.months[-1]]
            draws.last_intercept[draw, first + row] = last
            draws.drift[draw, first + row] = coefficients[row, DRIFT]
    for row, effects in enumerate(draws.bridge[draw]):
        for j in range(effects.size):
            effects[j] = state.quarterly.regression.coefficients[row, FIRST_PREDICTOR + j]
