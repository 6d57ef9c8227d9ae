"""Scores of one model's joint draws at one origin."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from rollcast.arrays import Floats
from rollcast.evaluation.forecasts import error_between_batches
from rollcast.evaluation.predictive import BATCHES, Predictive
from rollcast.evaluation.scores import energy_terms

MOST_DRAWS = 2000


def energy_scores(
    targets: dict[str, Predictive], actuals: dict[str, Floats], units: dict[str, float]
) -> Iterator[dict[str, Any]]:
    """Along each target's path; and across targets, if the model has all that have `units`."""
    size = min(MOST_DRAWS, *(draws.size for draws in targets.values())) // BATCHES * BATCHES
    if not size:
        return
    actual = np.array([actuals[name] for name in targets])
    thinned = [draws.thinned(size).value for draws in targets.values()]
    paths = np.reshape(thinned, (*actual.shape, size))
    where = {"variable": np.array(list(targets)), "horizon": np.zeros(len(targets), int)}
    yield {"over": "horizons", **where, **_score(paths.swapaxes(0, 1), actual.T)}
    if len(targets) == len(units) > 1:
        unit, horizons = np.array([[units[name]] for name in targets]), actual.shape[1]
        where = {"variable": np.full(horizons, ""), "horizon": np.arange(1, horizons + 1)}
        yield {"over": "variables", **where, **_score(paths / unit[..., None], actual / unit)}


def _score(draws: Floats, actual: Floats) -> dict[str, Floats]:
    """Of draws by (dimension, forecast, draw)."""
    terms = energy_terms(draws, actual)
    by_batch = terms.reshape(len(terms), BATCHES, -1).mean(axis=-1)
    return {"energy": by_batch.mean(axis=-1), "energy_mc": error_between_batches(by_batch)}
