"""The Gaussian kernels of `gp_var`, and its functions at new points.

    k(x, z) = exp(-rate * distance(x, z)),    distance = sum over predictors of ((x - z) / lag)^2

An equation has one kernel on its own series' lags, and one on all the others'. A function is a
weighted sum of its kernel at the knots.
"""

from collections.abc import Iterator

import numpy as np

from rollcast.arrays import Floats
from rollcast.models.driver import Arrays


def distances(points: Floats, knots: Floats, series: int) -> Iterator[Floats]:
    """Equation by equation: (own or others', point, knot)."""
    lag = np.arange(knots.shape[1]) // series + 1
    points, knots = points / lag, knots / lag
    total = _squared_distances(points, knots)
    for i in range(series):
        own = _squared_distances(points[:, i::series], knots[:, i::series])
        yield np.stack([own, np.maximum(total - own, 0)])


def _squared_distances(points: Floats, knots: Floats) -> Floats:
    squares = np.sum(points**2, axis=1)[:, None] + np.sum(knots**2, axis=1)
    return np.maximum(squares - 2 * points @ knots.T, 0)


def functions_at(points: Floats, knots: Floats, rates: Floats, weights: Floats) -> Floats:
    """From (draw, point, predictor) to (draw, point, equation).

    `rates` is (draw, equation, own or others'), and `weights` has the knots besides.
    """
    (draws, count, predictors), series = points.shape, rates.shape[1]
    sums = np.empty((draws, count, series))
    for i, distance in enumerate(distances(points.reshape(-1, predictors), knots, series)):
        kernel = distance.reshape(2, draws, count, -1)
        kernel *= -rates[:, i].T[:, :, None, None]
        sums[:, :, i] = np.einsum("fdpk,dfk->dp", np.exp(kernel, out=kernel), weights[:, i])
    return sums


def sum_of_functions(posterior: Arrays, predictors: Floats) -> Floats:
    """From (chain, draw, path, predictor) to (chain, draw, path, equation)."""
    by_chain = zip(
        predictors, posterior["knots"], posterior["rates"], posterior["knot_weights"], strict=True
    )
    return np.stack([functions_at(*arrays) for arrays in by_chain])
