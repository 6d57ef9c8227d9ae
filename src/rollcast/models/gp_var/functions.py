"""The Gaussian processes of `gp_var`, as a part of the VAR's mean.

A process is cut down to the leading eigenfunctions of its kernel at the knots (Williams and Seeger
2001), whose coefficients are independent N(0, amplitude^2). It is then a small regression, whatever
the errors' volatility. Its length scale and amplitude are drawn with those coefficients integrated
out, and the coefficients after them.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats, Integers
from rollcast.models.driver import Arrays
from rollcast.models.gp_var import GpVar
from rollcast.models.gp_var.kernels import distances, functions_at
from rollcast.models.scales import winsorised
from rollcast.models.var.design import Design
from rollcast.models.var.persistence import error_sds
from rollcast.sampling.jit import kernel, step
from rollcast.sampling.lanes import aligned_zeros
from rollcast.sampling.linalg import (
    PANEL,
    Gram,
    combine_columns,
    combine_rows,
    factorise,
    log_determinant,
    new_gram,
    solve_backward,
    solve_forward,
)
from rollcast.sampling.metropolis import accept
from rollcast.sampling.residuals import Residuals, close_equation, open_equation

# Equally likely length scales, as multiples of the median distance between knots.
LENGTHS = np.array([0.25, 0.5, 1.0, 2.0])
SMALLEST_EIGENVALUE = 1e-10  # as a share of the largest; smaller ones are rounding
AMPLITUDE_STEP = 0.7  # of a proposal for its log


class State(NamedTuple):
    """Arrays are (equations, own or others', ...)."""

    gram: Gram  # lends its scratch space to each of the next
    panels: Floats  # (..., lengths, a Gram's panels): the eigenfunctions in each period
    amplitude_scale: Floats  # (equations,): an amplitude is |N(0, this^2)|
    amplitudes: Floats
    lengths: Integers  # places in LENGTHS
    coefficients: Floats  # (..., rank)
    fit: Floats  # (..., periods)
    ridge: Floats  # (rank,): scratch, like the next
    weighted: Floats  # (periods,)


class Functions:
    def __init__(self, model: GpVar, design: Design) -> None:
        self.design, (series, periods) = design, design.y.shape
        rows = np.linspace(0, periods - 1, min(model.knots, periods)).round().astype(int)
        self.knots, rank = winsorised(design.predictors)[rows], min(model.rank, rows.size)
        between_knots = np.array(list(distances(self.knots, self.knots, series)))
        self.rates = 0.5 / (_median_distances(between_knots)[..., None] * LENGTHS**2)
        self.bases = _bases(between_knots, self.rates, rank)
        scale, gram = model.amplitude * error_sds(design), new_gram(np.zeros((periods, rank)))
        self.state = State(
            gram=gram,
            panels=aligned_zeros((*self.rates.shape, *gram.panels.shape)),
            amplitude_scale=scale,
            amplitudes=np.column_stack([scale, scale]) / 2,
            lengths=np.full((series, 2), LENGTHS.size // 2),
            coefficients=np.zeros((series, 2, rank)),
            fit=np.zeros((series, 2, periods)),
            ridge=np.zeros(rank),
            weighted=np.zeros(periods),
        )
        self.follow(np.arange(periods))

    def update(self, residuals: Residuals, rng: Generator) -> None:
        _update(self.state, residuals, rng)

    def constants(self) -> Arrays:
        return {"knots": self.knots}

    def draw(self) -> Arrays:
        bases = self._chosen(self.bases)
        return {
            "rates": self._chosen(self.rates),
            "knot_weights": np.einsum("efkr,efr->efk", bases, self.state.coefficients),
            "amplitudes": self.state.amplitudes.copy(),
        }

    def predict(self, predictors: Floats) -> Floats:
        draw = self.draw()
        rates, weights = draw["rates"][None], draw["knot_weights"][None]
        return functions_at(predictors[None], self.knots, rates, weights)[0]

    def follow(self, periods: Integers) -> None:
        state, rank = self.state, self.state.ridge.size
        points, padded = self.design.predictors[periods], len(state.gram.panels) * PANEL
        for i, distance in enumerate(distances(points, self.knots, len(self.rates))):
            features = np.zeros((2, LENGTHS.size, periods.size, padded))
            kernels = np.exp(-self.rates[i, :, :, None, None] * distance[:, None])
            features[..., :rank] = kernels @ self.bases[i]
            by_panel = features.reshape(2, LENGTHS.size, periods.size, -1, PANEL).swapaxes(2, 3)
            state.panels[i][:, :, :, periods] = by_panel
            chosen = features[[0, 1], state.lengths[i], :, :rank]
            state.fit[i][:, periods] = np.einsum("fpr,fr->fp", chosen, state.coefficients[i])

    def _chosen(self, by_length: Floats) -> Floats:
        """Each function's entry for its present length scale."""
        equation, function = np.indices(self.state.lengths.shape)
        return by_length[equation, function, self.state.lengths]


def _median_distances(between_knots: Floats) -> Floats:
    """Of those that are not zero, as a peg's are. A VAR of one series has none on the others."""
    apart = np.ma.masked_less(between_knots.reshape(*between_knots.shape[:2], -1), 1e-10)
    return np.ma.filled(np.ma.median(apart, axis=-1), 1.0)


def _bases(between_knots: Floats, rates: Floats, rank: int) -> Floats:
    """The eigenfunctions, times their prior sds, as weights on the knots: (..., knot, rank)."""
    values, vectors = np.linalg.eigh(np.exp(-rates[..., None, None] * between_knots[:, :, None]))
    values = np.where(values > SMALLEST_EIGENVALUE * values[..., -1:], values, np.inf)
    return vectors[..., -rank:] / np.sqrt(values[..., None, -rank:])


@kernel
def _update(state: State, residuals: Residuals, rng: Generator) -> None:
    for i in range(len(state.fit)):
        for function in range(2):
            open_equation(residuals, i, state.fit[i, function])
            _draw_function(state, i, function, residuals, rng)
            close_equation(residuals, i, state.fit[i, function])


@step
def _draw_function(state: State, i: int, function: int, data: Residuals, rng: Generator) -> None:
    panels, drawn = state.panels[i, function], state.coefficients[i, function]
    length, amplitude = state.lengths[i, function], state.amplitudes[i, function]
    new_length = min(max(length + int(3 * rng.random()) - 1, 0), len(panels) - 1)
    move = AMPLITUDE_STEP * rng.standard_normal()
    new_amplitude = amplitude * math.exp(move)
    gain = move - (new_amplitude**2 - amplitude**2) / (2 * state.amplitude_scale[i] ** 2)
    gain -= _log_evidence(state, panels[length], amplitude, data, drawn)
    gain += _log_evidence(state, panels[new_length], new_amplitude, data, drawn)
    if accept(gain, rng):
        state.lengths[i, function], state.amplitudes[i, function] = new_length, new_amplitude
    else:
        _log_evidence(state, panels[length], amplitude, data, drawn)

    gram = _gram(state, panels[state.lengths[i, function]])
    for j in range(drawn.size):
        drawn[j] += rng.standard_normal()
    solve_backward(gram, drawn)
    combine_columns(gram, drawn, state.fit[i, function])


@step
def _log_evidence(
    state: State, panels: Floats, amplitude: float, data: Residuals, score: Floats
) -> float:
    """Less a constant. It factorises the coefficients' precision, and whitens their score."""
    gram = _gram(state, panels)
    for j in range(score.size):
        state.ridge[j] = amplitude**-2
    for t in range(data.y.size):
        state.weighted[t] = data.precision[t] * data.y[t]
    factorise(gram, data.precision, state.ridge)
    combine_rows(gram, state.weighted, score)
    solve_forward(gram, score)
    explained = 0.0
    for entry in score:
        explained += entry * entry
    return (explained - log_determinant(gram, score.size)) / 2 - score.size * math.log(amplitude)


@step
def _gram(state: State, panels: Floats) -> Gram:
    return Gram(state.gram.rows, panels, state.gram.strip, state.gram.vector)
