"""One row for each forecast: its summary, its outcome and its scores."""

import numpy as np
import pandas as pd

from rollcast.evaluation.scores import crps, moments
from rollcast.store.draws import MEASURES, StoredFit

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}


def summarise_forecast(stored: StoredFit, outcomes: pd.DataFrame) -> dict[str, np.ndarray]:
    """Columns by (variable, horizon). Scores are NaN where the outcome is not known yet."""
    variables, first = stored.lineage["targets"], stored.lineage["first_horizon"]
    *_, steps = shape = stored.forecast.value.shape
    value, location, scale, dof = (
        getattr(stored.forecast, name).reshape(shape[0] * shape[1], -1).astype(float)
        for name in MEASURES
    )
    origin = pd.Period(stored.lineage["origin"], outcomes.index.freq)
    targets = pd.period_range(origin + first, periods=steps)
    actual = outcomes.reindex(index=targets, columns=variables).to_numpy().T.ravel()
    mean, sd = moments(location, scale, dof)
    value.sort(axis=0)
    return {
        "variable": np.repeat(variables, steps),
        "horizon": np.tile(np.arange(first, first + steps), len(variables)),
        "target": np.tile(targets.astype(str), len(variables)),
        "mean": mean,
        "sd": sd,
        **dict(zip(QUANTILES, np.quantile(value, list(QUANTILES.values()), axis=0), strict=True)),
        "actual": actual,
        "crps": crps(value, actual),
    }
