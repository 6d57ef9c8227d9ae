"""The Bank of England's `bvar` at its defaults: paths of levels from each origin, in one file."""

import sys

import bvar
import numpy as np
import pandas as pd

path, out, lags, horizons, *origins = sys.argv[1:]
data = pd.read_csv(path, index_col=0)
data.index = pd.PeriodIndex(data.index, freq="Q")
paths = {}
for origin in origins:
    model = bvar.BVAR(int(lags), bvar.NaturalConjugate(), False, random_state=1)
    model.optimise_hyperparameters(data.loc[:origin])
    model.sample(data.loc[:origin], N_draws=2000, progressbar=False)
    model.forecast(int(horizons), N_draws=2000)
    paths[origin] = model.forecast_unconditional[:, -int(horizons) :]
np.savez(out, **paths)
