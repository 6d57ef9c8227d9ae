"""One simulated data set under one split prior."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from rollcast.models.tree_var import TreeVar
from rollcast.models.window import Window
from rollcast.simulations.cases import CASES, PRIORS, Case
from rollcast.simulations.friedman import friedman_data, regression_error
from rollcast.store.atomic import atomically

PERIODS, BURN_IN = 200, 200
# On each series' own lags. The slides' formula for B does not decay, though their text says so.
SLOPES = {
    "a": [0.5],
    "b": [0.65, -0.4225, 0.4225, -0.4225, 0.4225],
    "b_decaying": [-((-0.65) ** lag) for lag in range(1, 6)],
}


def run_case(name: str, path: Path) -> None:
    case = CASES[name]
    data_rng, rng = np.random.default_rng([case.seed, case.size]), np.random.default_rng(case.seed)
    if case.experiment == "friedman":
        prior = PRIORS[case.prior]["split_prior"]
        table = pd.DataFrame(
            {"rmse": [regression_error(friedman_data(case.size, data_rng), prior, rng)]}
        )
    else:
        table = _inclusion(case, data_rng, rng)
    with atomically(path) as scratch:
        table.assign(**case._asdict()).to_parquet(scratch)


def simulated_series(experiment: str, size: int, rng: np.random.Generator) -> pd.DataFrame:
    """Independent autoregressions, y1 to y<size>."""
    shocks = rng.standard_normal((BURN_IN + PERIODS, size))
    values = lfilter([1], np.append(1, np.negative(SLOPES[experiment])), shocks, axis=0)[BURN_IN:]
    periods = pd.period_range("1950Q1", periods=PERIODS, freq="Q")
    return pd.DataFrame(values, periods, [f"y{number + 1}" for number in range(size)])


def _inclusion(case: Case, data_rng: np.random.Generator, rng: np.random.Generator) -> pd.DataFrame:
    """In the first equation. The errors are independent, so the model has no factors."""
    data, lags = (
        simulated_series(case.experiment, case.size, data_rng),
        len(SLOPES[case.experiment]),
    )
    as_the_slides: dict[str, Any] = {"linear": False, "volatility": "stochastic", "factors": 0}
    model = TreeVar(lags=lags, chains=2, warmup=500, thin=1, **as_the_slides, **PRIORS[case.prior])
    return model.fit(Window(data, ("y1",)), 1, rng).tables["pip"]
