"""A sampled VAR's posterior as a system, from which paths are simulated."""

import numpy as np

from rollcast.arrays import Floats
from rollcast.models.conditioning.system import System, first_predictors
from rollcast.models.driver import Arrays
from rollcast.models.information import Information
from rollcast.models.var import VectorAutoregression
from rollcast.models.var.shocks import FactorVolatility
from rollcast.sampling.future import named


def new_system(model: VectorAutoregression, posterior: Arrays, information: Information) -> System:
    """Its draws are the first chain's, then the second's, and so on."""
    chains, draws, factors, series = posterior["loadings"].shape

    def joined(by_chain: Floats) -> Floats:
        shape = by_chain.shape[2:]
        return np.broadcast_to(by_chain, (chains, draws, *shape)).reshape(chains * draws, *shape)

    def mean(predictors: Floats) -> Floats:
        by_chain = predictors.reshape(chains, draws, *predictors.shape[1:])
        return joined(model.conditional_mean(posterior, by_chain))

    own = np.broadcast_to(np.eye(series), (chains * draws, series, series))
    drift = joined(posterior.get("drift", np.zeros((1, 1, 0))))
    slopes = model.slopes(posterior)
    return System(
        columns=posterior["columns"][0],
        centre=posterior["centre"][0],
        unit=posterior["unit"][0],
        start=joined(first_predictors(posterior, information, model.lags)),
        mean=mean,
        slopes=None if slopes is None else joined(slopes),
        impact=np.hstack([own, joined(posterior["loadings"]), own[:, : drift.shape[1]]]),
        volatility=FactorVolatility(
            records=named(joined(posterior["volatility"])[:, None]),
            floor=np.pad(joined(posterior["floor"]), [(0, 0), (0, factors)])[:, None],
            walk_variance=drift[:, None] ** 2,
            tails=model.tails,
        ),
        drifts=drift.size > 0,
    )


def thinned(posterior: Arrays, most_draws: int) -> Arrays:
    """About that many draws in all, evenly spaced along each chain."""
    chains, draws = posterior["loadings"].shape[:2]
    each = -(-most_draws // chains)
    if draws <= each:
        return posterior
    kept, constants = np.arange(each) * draws // each, {*posterior["constants"][0], "constants"}
    return {
        name: array if name in constants or array.ndim == 1 else array.take(kept, axis=1)
        for name, array in posterior.items()
    }
