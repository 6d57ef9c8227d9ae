"""statsforecast's automatic ARIMA on each column of a file: its d, and its means and sds."""

import sys

import pandas as pd
from statsforecast.models import AutoARIMA

data, horizons = pd.read_csv(sys.argv[1]), int(sys.argv[2])
found = []
for name in data:
    model = AutoARIMA(max_p=2, max_q=2).fit(data[name].to_numpy())
    forecast = model.predict(horizons, level=[90])
    sd = (forecast["hi-90"] - forecast["mean"]) / 1.644854
    columns = {"series": name, "d": model.model_["arma"][5], "mean": forecast["mean"], "sd": sd}
    found.append(pd.DataFrame(columns))
pd.concat(found).to_csv(sys.stdout, index=False)
