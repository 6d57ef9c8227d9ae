"""Draws of a VAR's unknown cells, given its parameters.

A cell enters its own period's error, and through the lags the next few. With the factors
integrated out, the size of a move is Gaussian under the linear part of the mean, and cut off where
a shadow value would cross its bound. If the mean is linear, that is a Gibbs step. If not, it is
the proposal of a Metropolis step. A cell among the first `lags` rows has no error of its own, and
a standard normal prior instead.
"""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple, cast

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.var.design import Design
from rollcast.models.var.linear import Linear
from rollcast.models.var.unknowns import Move, batches
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.metropolis import accept
from rollcast.sampling.residuals import Residuals, integrate_factors, precision_product
from rollcast.sampling.truncated import log_mass_below, truncated_normal
lazy from rollcast.models.var.gibbs import Curve, Part

BATCHES_A_SWEEP = 2  # if the mean is not linear: each costs a prediction, so they take turns


class Batch(NamedTuple):
    """Moves, with their cells laid end to end."""

    series: Integers  # (moves,)
    starts: Integers  # (moves + 1,): of each move's cells
    rows: Integers  # (cells,), like the next two
    weights: Floats
    limits: Floats
    periods: Integers  # those whose errors they change
    size: Floats  # (moves,): as proposed, like the rest
    precision: Floats  # of a size
    log_proposal: Floats  # its density, less a constant


class Cells(NamedTuple):
    values: Floats  # (lags + periods, series)
    slopes: Floats  # (series, lags * series): of the linear part
    response: Floats  # (series, periods): of the errors to a move, under the linear part
    change: Floats  # (series, periods): in the errors; first, that from the other parts alone


class UnknownCells:
    """It keeps `values`, the design, the parts and the residuals in step."""

    def __init__(
        self, values: Floats, moves: list[Move], design: Design, parts: Sequence[Part]
    ) -> None:
        self.design, self.lags = design, len(values) - len(design.predictors)
        self.parts = cast("Sequence[Curve]", parts)
        self.lines = [part for part in parts if isinstance(part, Linear)]
        self.curves = [part for part in self.parts if not isinstance(part, Linear)]
        slopes = np.zeros((len(design.y), design.lag.size))
        self.cells = Cells(values, slopes, np.zeros(design.y.shape), np.zeros(design.y.shape))
        self.everything = self._packed(moves)
        groups = batches(moves, self.lags) if self.curves else []
        self.turns = cycle([self._packed(group) for group in groups])

    def update(self, residuals: Residuals, rng: Generator) -> None:
        self.cells.slopes[:] = sum(line.slopes() for line in self.lines)
        if self.curves:
            for batch in islice(self.turns, BATCHES_A_SWEEP):
                before = self._predictors(batch.periods)
                _propose_batch(self.cells, batch, residuals, rng)
                both = np.concatenate([before, self._predictors(batch.periods)])
                old, new = np.split(np.sum([part.predict(both) for part in self.curves], 0), 2)
                self.cells.change[:, batch.periods] = (old - new).T
                _settle_batch(self.cells, batch, residuals, rng)
        else:
            _draw_batch(self.cells, self.everything, residuals, rng)
        periods = self.everything.periods
        self.design.predictors[periods] = self._predictors(periods)
        self.design.y[:, periods] = self.cells.values[periods + self.lags].T
        for part in self.parts:
            part.follow(periods)
        integrate_factors(residuals)

    def _predictors(self, periods: Integers) -> Floats:
        rows = periods[:, None] + np.arange(self.lags)[::-1]
        return self.cells.values[rows].reshape(periods.size, -1)

    def _packed(self, moves: list[Move]) -> Batch:
        series, rows, weights, limits = zip(*moves, strict=True)
        is_reached = np.zeros(len(self.design.predictors), bool)
        for own in rows:
            is_reached[max(own[0] - self.lags, 0) : own[-1] + 1] = True
        return Batch(
            series=np.array(series),
            starts=np.cumsum([0, *map(len, rows)]),
            rows=np.concatenate(rows),
            weights=np.concatenate(weights),
            limits=np.concatenate(limits),
            periods=np.flatnonzero(is_reached),
            size=np.zeros(len(moves)),
            precision=np.zeros(len(moves)),
            log_proposal=np.zeros(len(moves)),
        )


@kernel
def _draw_batch(cells: Cells, batch: Batch, residuals: Residuals, rng: Generator) -> None:
    """Gibbs steps, one move after another."""
    for move in range(batch.series.size):
        _propose(cells, batch, move, residuals, rng)
        first, end = _reach(cells, batch, move)
        for i in range(len(cells.response)):
            for t in range(first, end):
                residuals.values[i, t] += batch.size[move] * cells.response[i, t]


@kernel
def _propose_batch(cells: Cells, batch: Batch, residuals: Residuals, rng: Generator) -> None:
    for move in range(batch.series.size):
        _propose(cells, batch, move, residuals, rng)


@kernel
def _settle_batch(cells: Cells, batch: Batch, residuals: Residuals, rng: Generator) -> None:
    """Keep or undo each move, now that `change` has the effect of the other parts."""
    errors, change = residuals.values, cells.change
    for move, size in enumerate(batch.size):
        first, end = _reach(cells, batch, move)
        for i in range(len(errors)):
            for t in range(first, end):
                change[i, t] += size * cells.response[i, t]
                errors[i, t] += change[i, t]
        # Each square is a^2 - b^2 = 2 a (a - b) - (a - b)^2, for the new a and the old b.
        prior_precision, prior_score = _initial_prior(cells, batch, move)
        gain = precision_product(residuals, change, change, first, end) / 2
        gain -= precision_product(residuals, change, errors, first, end)
        gain += size * prior_score + size**2 * prior_precision / 2

        sd, mean = batch.precision[move] ** -0.5, _mean_size(cells, batch, move, residuals)
        way_back = _log_proposal(-size, mean, sd, _room(cells, batch, move))
        if not accept(gain + way_back - batch.log_proposal[move], rng):
            _shift(cells, batch, move, -size)
            for i in range(len(errors)):
                for t in range(first, end):
                    errors[i, t] -= change[i, t]


@step
def _propose(cells: Cells, batch: Batch, move: int, residuals: Residuals, rng: Generator) -> None:
    """Draw a move's size and shift its cells, but leave the residuals as they were."""
    first, end = _reach(cells, batch, move)
    _find_response(cells, batch, move)
    batch.precision[move] = _initial_prior(cells, batch, move)[0]
    batch.precision[move] += precision_product(
        residuals, cells.response, cells.response, first, end
    )
    sd, mean = batch.precision[move] ** -0.5, _mean_size(cells, batch, move, residuals)
    room = _room(cells, batch, move)
    size = batch.size[move] = truncated_normal(mean, sd, -math.inf, room, rng)
    batch.log_proposal[move] = _log_proposal(size, mean, sd, room)
    _shift(cells, batch, move, size)


@step
def _find_response(cells: Cells, batch: Batch, move: int) -> None:
    (series, periods), moved = cells.response.shape, batch.series[move]
    lags, (first, end) = len(cells.values) - periods, _reach(cells, batch, move)
    for i in range(series):
        for t in range(first, end):
            cells.response[i, t] = 0.0
    for cell in range(batch.starts[move], batch.starts[move + 1]):
        own, weight = batch.rows[cell] - lags, batch.weights[cell]
        if own >= 0:
            cells.response[moved, own] += weight
        for t in range(max(own + 1, 0), min(own + lags + 1, periods)):
            predictor = (t - own - 1) * series + moved
            for i in range(series):
                cells.response[i, t] -= weight * cells.slopes[i, predictor]


@step
def _mean_size(cells: Cells, batch: Batch, move: int, residuals: Residuals) -> float:
    first, end = _reach(cells, batch, move)
    score = -precision_product(residuals, cells.response, residuals.values, first, end)
    return float((score + _initial_prior(cells, batch, move)[1]) / batch.precision[move])


@step
def _initial_prior(cells: Cells, batch: Batch, move: int) -> tuple[float, float]:
    """The precision and score that a move's size has from cells in the first `lags` rows."""
    lags, precision, score = len(cells.values) - cells.response.shape[1], 0.0, 0.0
    for cell in range(batch.starts[move], batch.starts[move + 1]):
        if batch.rows[cell] < lags:
            precision += batch.weights[cell] ** 2
            score -= batch.weights[cell] * cells.values[batch.rows[cell], batch.series[move]]
    return precision, score


@step
def _log_proposal(size: float, mean: float, sd: float, room: float) -> float:
    return -(((size - mean) / sd) ** 2) / 2 - log_mass_below((room - mean) / sd)


@step
def _reach(cells: Cells, batch: Batch, move: int) -> tuple[int, int]:
    """The half-open range of periods whose errors a move changes."""
    periods = cells.response.shape[1]
    first, last = batch.rows[batch.starts[move]], batch.rows[batch.starts[move + 1] - 1]
    return max(first - len(cells.values) + periods, 0), min(last + 1, periods)


@step
def _room(cells: Cells, batch: Batch, move: int) -> float:
    """The largest size that keeps every cell within its limit."""
    room = math.inf
    for cell in range(batch.starts[move], batch.starts[move + 1]):
        value = cells.values[batch.rows[cell], batch.series[move]]
        room = min(room, (batch.limits[cell] - value) / batch.weights[cell])
    return room


@step
def _shift(cells: Cells, batch: Batch, move: int, size: float) -> None:
    for cell in range(batch.starts[move], batch.starts[move + 1]):
        cells.values[batch.rows[cell], batch.series[move]] += size * batch.weights[cell]
