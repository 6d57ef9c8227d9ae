"""statsforecast's cross-validation of three simple models, with 90% intervals."""

import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import HistoricAverage, Naive, RandomWalkWithDrift

data = pd.read_csv("data.csv")[["y"]].assign(unique_id="y").rename_axis("ds").reset_index()
models = StatsForecast([HistoricAverage(), Naive(), RandomWalkWithDrift()], freq=1)
models.cross_validation(df=data, h=12, n_windows=152, level=[90]).to_csv("forecasts.csv")
