from itertools import product

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from support import AGREES, standard_error, window_of

from rollcast.models.gp_var import GpVar
from rollcast.models.gp_var.functions import LENGTHS, Functions
from rollcast.models.var.design import new_design
from rollcast.sampling.residuals import new_residuals


def exact_posterior(design, points, variances, scale):
    """Of the first equation, by the textbook's formulas and a grid over all four parameters.

    Gives the means of its two amplitudes and log lengths, and of its values at the points.
    """
    amplitudes = scale * (np.arange(14) + 0.5) / 14 * 3.5
    every, periods = np.vstack([design.predictors, points]) / design.lag, len(variances)
    kernels = []
    for x in (every[:, design.source == 0], every[:, design.source == 1]):
        median = np.median(pdist(x[:periods], "sqeuclidean"))
        distance = cdist(x, x[:periods], "sqeuclidean")
        kernels.append([np.exp(-distance / (2 * median * length**2)) for length in LENGTHS])
    logs, found, y = [], [], design.y[0]
    for own, others, a, b in product(*[range(LENGTHS.size)] * 2, amplitudes, amplitudes):
        kernel = a**2 * kernels[0][own] + b**2 * kernels[1][others]
        covariance = kernel[:periods] + np.diag(variances)
        solved = np.linalg.solve(covariance, y)
        logs.append(-(y @ solved + np.linalg.slogdet(covariance)[1] + (a**2 + b**2) / scale**2) / 2)
        found.append([a, b, *np.log(LENGTHS[[own, others]]), *kernel[periods:] @ solved])
    return np.average(found, axis=0, weights=np.exp(logs - np.max(logs)))


def test_the_sampler_agrees_with_quadrature(rng):
    design = new_design(rng.uniform(-2, 2, (18, 2)), 2, [0])
    weights = rng.uniform(2, 10, design.y.shape)
    design.y[0] = np.sin(2 * design.predictors[:, 1]) + rng.normal(0, weights[0] ** -0.5)
    part, points = Functions(GpVar(amplitude=1), design), rng.normal(size=(3, 4))
    residuals = new_residuals(design.y.copy(), weights, np.zeros((0, 2)), np.zeros((0, 16)))
    visited = []
    for _ in range(8000):
        part.update(residuals, rng)
        lengths = np.log(LENGTHS[part.state.lengths[0]])
        visited.append([*part.state.amplitudes[0], *lengths, *part.predict(points)[:, 0]])
    exact = exact_posterior(design, points, 1 / weights[0], part.state.amplitude_scale[0])
    assert np.abs((np.mean(visited, axis=0) - exact) / standard_error(visited)).max() < AGREES
    assert residuals.values == pytest.approx(design.y - part.predict(design.predictors).T, abs=1e-6)

    design.predictors[[3, 9]] += 1
    part.follow(np.array([3, 9]))
    assert part.state.fit.sum(axis=1) == pytest.approx(part.predict(design.predictors).T, abs=1e-6)


@pytest.mark.parametrize("gaps", [[], [50, 51, 120]], ids=["whole", "with gaps"])
def test_it_finds_a_curve_that_no_line_does(gaps, rng):
    x = np.append(rng.normal(size=160), -1.0)
    values = np.column_stack([rng.normal(np.cos(2 * x[:-1]), 0.1), x[1:]])
    values[gaps, 1] = np.nan
    forecast = GpVar(lags=1, chains=2).fit(window_of(values, ["a"]), 2, rng)
    low, median, high = np.quantile(forecast.value[:, :, 0], [0.05, 0.5, 0.95], axis=(0, 1))
    assert median[0] == pytest.approx(np.cos(2), abs=0.1) and 0.08 < (high - low)[0] / 3.29 < 0.2
    assert (high - low)[1] == pytest.approx(2, abs=0.4) and not forecast.warnings


def test_one_series_one_lag_and_one_horizon(rng):
    forecast = GpVar(lags=1).fit(window_of(rng.normal(5, 1, 60)), 1, rng)
    assert forecast.value.mean() == pytest.approx(5, abs=0.7)
