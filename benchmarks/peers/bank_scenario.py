"""The Bank of England's `bvar` under a path for one series: its CPU time, and its moments."""

import json
import sys
import time

import bvar
import numpy as np
import pandas as pd

path, lags, draws, series, values = sys.argv[1], *map(int, sys.argv[2:4]), *sys.argv[4:6]
data = pd.read_csv(path, index_col=0)
data.index = pd.PeriodIndex(data.index, freq="Q")
assumed = pd.DataFrame({series: json.loads(values)}).reindex(columns=data.columns).to_numpy(float)
model = bvar.BVAR(lags, bvar.NaturalConjugate(), False, "none", random_state=1)
model.optimise_hyperparameters(data)
model.sample(data, N_draws=draws, progressbar=False)
for size in (10, draws):  # the first loads its code
    started = time.process_time()
    model.forecast(len(assumed), constraint_mean=assumed, N_draws=size, N_burn=0)
    seconds = time.process_time() - started
paths = np.asarray(model.forecast_conditional)[:, -len(assumed) :]
moments = {"mean": paths.mean(axis=0).tolist(), "sd": paths.std(axis=0).tolist()}
print(json.dumps({"seconds": seconds, "paths": len(paths), **moments}))
