"""The forecast of `nowcast`: given a posterior draw, smooth the last months and simulate on.

The information may hold values that the posterior never saw. They move the factors and the gaps,
while parameters and variances stay as drawn, as in the news of Banbura and Modugno (2014).

A draw's paths come in antithetic pairs. Their mean is then exact, and so is the change in it from
one information set to another.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy import sparse

from rollcast.arrays import Floats, Integers
from rollcast.models.base import Forecast
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.nowcast import Nowcast
from rollcast.models.nowcast.equations import Terms, presample_months
from rollcast.models.nowcast.grid import Grid, Layout, first_cells, new_grid
from rollcast.models.nowcast.sampler import REDRAWN_MONTHS, Draws
from rollcast.models.nowcast.smoother import (
    Smoother,
    factorise_unknowns,
    move_unknowns,
    new_smoother,
)
from rollcast.sampling.future import named, next_inflation, next_log_variance
from rollcast.sampling.jit import index, kernel, step


class Given(NamedTuple):
    """Of each posterior draw, over the months from a presample to the last horizon."""

    slopes: Floats  # (draws, terms)
    values: Floats  # (draws, columns, months), like the rest
    intercepts: Floats
    precisions: Floats


class Paths(NamedTuple):
    known_months: int
    lead_cells: Integers  # (unknowns,): whose normal each unknown takes
    wanted: Integers  # (targets, horizons, 2): a column and a month
    results: Floats  # (3, draws, paths, targets, horizons): value, location and scale
    cells: Floats  # (3, columns, months): the same of one path; scratch, like the next
    normals: Floats  # (months, columns)


def simulate_nowcast(
    model: Nowcast, posterior: Arrays, information: Information, rng: Generator
) -> Forecast:
    layout, window, horizons = Layout.of(posterior), information.window, information.horizons
    chains, draws = posterior["slopes"].shape[:2]
    flat = {name: np.concatenate(posterior[name]) for name in Draws._fields}
    presample = presample_months(model.lags)
    first_month = 3 * len(window.data) - REDRAWN_MONTHS - presample
    whole = new_grid(window, layout, horizons)
    grid, starts = _last_months(whole, first_month, presample, flat["values"])
    columns, months = grid.values.shape
    intercepts, precisions = _ahead(model, flat, posterior["floor"][0], layout, months, rng)

    terms = Terms(*(posterior[f"term_{name}"][0] for name in Terms._fields))
    targets = np.array([layout.quarterly_column(name) for name in window.targets])
    ends = presample + REDRAWN_MONTHS + 2 + 3 * np.arange(horizons)
    paths_a_draw = math.ceil(model.paths / draws)
    paths = Paths(
        known_months=grid.known_months,
        lead_cells=first_cells(grid.directions).astype(int),
        wanted=np.stack(np.broadcast_arrays(targets[:, None], ends), axis=-1),
        results=np.empty((3, chains * draws, paths_a_draw, targets.size, horizons)),
        cells=np.empty((3, columns, months)),
        normals=np.empty((months, columns)),
    )
    given = Given(flat["slopes"], starts, intercepts, precisions)
    _simulate(new_smoother(grid, terms, presample, layout.monthly), given, paths, rng)

    by_chain = paths.results.reshape(3, chains, -1, targets.size, horizons)[:, :, : model.paths]
    centre, unit = layout.centre[targets, None], layout.unit[targets, None]
    value, location, scale = unit * by_chain
    return Forecast(centre + value, centre + location, scale, np.full_like(scale, np.inf))


def _last_months(
    whole: Grid, first_month: int, presample: int, drawn: Floats
) -> tuple[Grid, Floats]:
    """The grid from that month on, and the values from which each posterior draw starts in it.

    Those are as near to the draw's own as the information allows. Unknowns that reach back into
    the presample stay there.
    """
    values, columns = whole.values[:, first_month:], len(whole.values)
    directions = whole.directions[first_month * columns :]
    seen = min(drawn.shape[2], values.shape[1])
    wanted = np.zeros((len(drawn), *values.shape))
    wanted[:, :, :seen] = drawn[:, :, :seen] - values[:, :seen]
    by_cell = wanted.transpose(2, 1, 0).reshape(values.size, -1)
    cells = np.unique(directions.indices)
    reaching = directions[cells][:, np.diff(directions.indptr) > 0].toarray()
    moves = np.zeros_like(by_cell)
    moves[cells] = reaching @ np.linalg.pinv(reaching) @ by_cell[cells]
    starts = values + moves.reshape(-1, columns, len(drawn)).transpose(2, 1, 0)
    is_redrawn = first_cells(whole.directions) >= (first_month + presample) * columns
    redrawn = sparse.csc_array(directions[:, is_redrawn])
    return Grid(values, redrawn, whole.known_months - first_month), np.ascontiguousarray(starts)


def _ahead(
    model: Nowcast, draws: Arrays, floor: Floats, layout: Layout, months: int, rng: Generator
) -> tuple[Floats, Floats]:
    """The intercepts and precisions: as drawn for the months that were seen, then simulated."""
    count, columns, seen = draws["intercepts"].shape
    intercepts, precisions = np.ones((2, count, columns, max(months, seen)))
    intercepts[:, :, :seen], precisions[:, :, :seen] = draws["intercepts"], draws["precisions"]
    volatility = named(draws["volatility"])
    h, intercept = volatility["last_log_variance"], draws["last_intercept"]
    for t in range(seen, months):
        moves = (np.arange(columns) < layout.monthly) | (t % 3 == 2)
        h = np.where(moves, next_log_variance(volatility, h, rng), h)
        intercept = intercept + moves * draws["drift"] * rng.standard_normal(h.shape)
        variance = floor + np.exp(h) * next_inflation(volatility, model.tails, rng)
        intercepts[:, :, t], precisions[:, :, t] = intercept, 1 / variance
    return intercepts[:, :, :months].copy(), precisions[:, :, :months].copy()


@kernel
def _simulate(smoother: Smoother, given: Given, paths: Paths, rng: Generator) -> None:
    (columns, months), wanted = smoother.values.shape, paths.wanted
    for draw in range(len(given.slopes)):
        for n in range(smoother.slopes.size):
            smoother.slopes[n] = given.slopes[draw, n]
        for i in range(columns):
            for t in range(months):
                smoother.values[i, t] = given.values[draw, i, t]
                smoother.intercepts[i, t] = given.intercepts[draw, i, t]
                smoother.precisions[i, t] = given.precisions[draw, i, t]
        factorise_unknowns(smoother)
        for path in range(paths.results.shape[2]):
            # Every cell gets a normal, known or not, so that information sets share them.
            for t in range(months):
                for i in range(columns):
                    paths.normals[t, i] = (
                        -paths.normals[t, i] if path % 2 else rng.standard_normal()
                    )
            _smooth(smoother, paths)
            _go_on(smoother, paths)
            for part in range(3):
                for j in range(wanted.shape[0]):
                    for h in range(wanted.shape[1]):
                        cell = paths.cells[part, wanted[j, h, 0], wanted[j, h, 1]]
                        paths.results[part, draw, path, j, h] = cell


@step
def _smooth(smoother: Smoother, paths: Paths) -> None:
    """An unknown's location and scale are given the later ones. A known cell has no scale."""
    value, location, scale = paths.cells[0], paths.cells[1], paths.cells[2]
    columns, months = value.shape
    for i in range(columns):
        for t in range(months):
            value[i, t] = smoother.values[i, t]
    for n, cell in enumerate(paths.lead_cells):
        smoother.change[n] = paths.normals[cell // columns, cell % columns]
    move_unknowns(smoother, value)
    for i in range(columns):
        for t in range(paths.known_months):
            location[i, t], scale[i, t] = value[i, t], np.nan
    for n, cell in enumerate(paths.lead_cells):
        t, i = cell // columns, cell % columns
        scale[i, t] = smoother.band[smoother.offset[n] + n]
        location[i, t] = value[i, t] - scale[i, t] * paths.normals[t, i]


@step
def _go_on(smoother: Smoother, paths: Paths) -> None:
    """Past the last known month, each equation in turn gives its own cell."""
    value, location, scale = paths.cells[0], paths.cells[1], paths.cells[2]
    terms, (columns, months) = smoother.terms, value.shape
    for t in range(paths.known_months, months):
        for i in range(columns if t % 3 == 2 else smoother.monthly):
            mean = smoother.intercepts[i, t]
            for n in range(terms.starts[i] + 1, terms.starts[i + 1]):
                mean -= smoother.slopes[n] * value[index(terms.column[n]), index(t - terms.lag[n])]
            location[i, t], scale[i, t] = mean, 1 / math.sqrt(smoother.precisions[i, t])
            value[i, t] = mean + scale[i, t] * paths.normals[t, i]
