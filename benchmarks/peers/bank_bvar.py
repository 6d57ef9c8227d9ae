"""The Bank of England's `bvar` on a file of levels: its CPU time, and its forecast's moments."""

import json
import sys
import time

import bvar
import pandas as pd

path, lags, horizons, draws, method = sys.argv[1], *map(int, sys.argv[2:5]), sys.argv[5]
data = pd.read_csv(path, index_col=0)
data.index = pd.PeriodIndex(data.index, freq="Q")
for _ in range(2):  # the first loads its code
    started = time.process_time()
    model = bvar.BVAR(lags, bvar.NaturalConjugate(), False, method, random_state=1)
    model.optimise_hyperparameters(data)
    model.sample(data, N_draws=draws, progressbar=False)
    model.forecast(horizons, N_draws=draws)
    seconds = time.process_time() - started
paths = model.forecast_unconditional[:, -horizons:]
moments = {"mean": paths.mean(axis=0).tolist(), "sd": paths.std(axis=0).tolist()}
print(json.dumps({"seconds": seconds, **moments}))
