"""statsforecast's cross-validation of three simple models, or also ARIMA, with 90% intervals."""

import sys

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA, HistoricAverage, Naive, RandomWalkWithDrift

data = pd.read_csv("data.csv")[["y"]].assign(unique_id="y").rename_axis("ds").reset_index()
more = [AutoARIMA(max_p=2, max_q=2)] if "arima" in sys.argv else []
models = StatsForecast([HistoricAverage(), Naive(), RandomWalkWithDrift(), *more], freq=1)
models.cross_validation(df=data, h=12, n_windows=152, level=[90]).to_csv("forecasts.csv")
