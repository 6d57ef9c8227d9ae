"""Friedman's function: five predictors that matter, among many."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.random import Generator

from rollcast.arrays import Floats
from rollcast.models.tree_var import TreeVar
from rollcast.models.tree_var.trees import Trees
from rollcast.models.var.design import Design
from rollcast.models.var.gibbs import start_errors, sweep

ROWS, TEST_ROWS = 100, 200
WARMUP, DRAWS, THIN = 2000, 100, 20


class Friedman(NamedTuple):
    x: Floats
    y: Floats
    test_x: Floats
    test_mean: Floats


def friedman_data(predictors: int, rng: Generator) -> Friedman:
    x = rng.random((ROWS + TEST_ROWS, predictors))
    mean = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + x[:, 3:5] @ [10, 5]
    return Friedman(x[:ROWS], rng.normal(mean[:ROWS]), x[ROWS:], mean[ROWS:])


def regression_error(data: Friedman, prior: Literal["uniform", "dart"], rng: Generator) -> float:
    """The RMSE of one chain's posterior mean against the true function, on new rows."""
    model = TreeVar(
        split_prior=prior,
        linear=False,
        volatility="constant",
        tails="normal",
        noise_floor=0,
        warmup=WARMUP,
    )
    centre, unit, size = data.y.mean(), data.y.std(ddof=1), data.x.shape[1]
    y, alone = (data.y[None] - centre) / unit, np.zeros(1, int)
    design = Design(y, data.x, np.ones(size, int), np.arange(size), alone)
    trees, errors = Trees(model, design), start_errors(model, design, 1, rng)
    total = np.zeros(TEST_ROWS)
    for sweeps in range(1 - WARMUP, 1 + DRAWS * THIN):
        sweep([trees], errors, rng)
        if sweeps > 0 and sweeps % THIN == 0:
            total += trees.predict(data.test_x)[:, 0]
    return float(np.sqrt(np.mean((centre + unit * total / DRAWS - data.test_mean) ** 2)))
