"""How `ar_sv`'s defaults were chosen: by CRPS on ten series, none of them GNP or GDP."""

import numpy as np
import pandas as pd

from benchmarks.support import QUARTERLY, data_file
from rollcast.data.panel import read_panel
from rollcast.data.transforms import transformed
from rollcast.evaluation.scores import crps
from rollcast.models.ar_sv import ArSv
from rollcast.models.window import Window

SERIES = ["INDPRO", "PCECC96", "PAYEMS", "DPIC96", "CPIAUCSL", "FPIx", "OPHNFB", "EXPGSC1", "GCEC1"]
SERIES += ["M2REAL"]
CANDIDATES = [{"lags": lags, "drift": drift} for lags in (1, 2, 4) for drift in (0, 0.02, 0.1)]
CANDIDATES += [{"tails": "normal"}, {"tails": "outliers"}, {"persistence_prior": (5, 1.5)}]


def compare():
    levels = read_panel(data_file(QUARTERLY)).values
    data = transformed(levels, dict.fromkeys(SERIES, "growth")).loc["1960Q1":]

    def score(settings, name, origin):
        model = ArSv(**settings, chains=1, warmup=300, draws=1000, thin=1)
        window, rng = Window(data.loc[:origin], (name,)), np.random.default_rng(origin.ordinal)
        paths = model.fit(window, 12, rng).value[0, :, 0]
        return crps(np.sort(paths.T), data.loc[origin + 1 : origin + 12, name].to_numpy()).mean()

    origins = pd.period_range("1984Q4", "2021Q4", freq="Q")[::5]
    scores = np.array([
        [np.mean([score(settings, name, origin) for origin in origins]) for name in SERIES]
        for settings in CANDIDATES
    ])  # fmt: skip
    for settings, ratios in zip(CANDIDATES, scores / scores.mean(axis=0), strict=True):
        yield {"settings": settings, "CRPS, % above the average": 100 * (ratios.mean() - 1)}
