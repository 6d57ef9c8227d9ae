"""`nowcast`: its record on US GDP in real time, and its cost beside statsmodels'."""

import resource
from dataclasses import replace

import numpy as np

from benchmarks.support import MONTHLY, QUARTERLY, cpu_seconds, data_file, run_study, shipped_study
from rollcast.data.panel import read_panel
from rollcast.data.transforms import transformed
from rollcast.models.nowcast import Nowcast
from rollcast.models.window import Window

GROWTH = "W875RX1 DPCERA3M086SBEA CMRMTSPLx RETAILx INDPRO IPMANSICS CE16OV CLAIMSx PAYEMS USGOOD"
GROWTH += " HOUST PERMIT AMDMNOx ANDENOx BUSINVx CPIAUCSL PCEPI IPBUSEQ"
CHANGES = "CUMFNS UNRATE AWHMAN ISRATIOx FEDFUNDS TB3MS GS10"
TRANSFORMS = dict.fromkeys(GROWTH.split(), "growth") | dict.fromkeys(CHANGES.split(), "diff")
HORIZONS, SEEDS = 4, 3
SURVEY = {
    "type": "imported",
    "sheet": "RGDP",
    "columns": ["drgdp2", "drgdp3"],
    "dated": "first_target",
    "as_of": 2,
    "units": "annualised_compound",
}


def real_time():
    """The table of docs/nowcasting.md: the shipped study, with the survey, at horizon 1."""
    study = shipped_study("nowcast-gdp")
    files = ["vintages/routputMvQd.xlsx", "vintages/fred-md-vintages.zip"]
    study["data"]["vintages"] = [str(data_file(name)) for name in files]
    study["models"]["survey"] = SURVEY | {"path": str(data_file("vintages/medianGrowth.xlsx"))}
    rows = run_study(study).table("forecasts").query("horizon == 1").dropna(subset="actual")
    rows["square"] = (rows["mean"] - rows["actual"]) ** 2
    for first, last in [("2002Q1", "2019Q4"), ("2020Q1", "2020Q4"), ("2021Q1", "2025Q4")]:
        sample = rows[rows["target"].astype(str).between(first, last)]
        for (model, month), own in sample.groupby(["model", "as_of"], observed=True):
            yield {
                "quarters": f"{first} to {last}",
                "model": model,
                "month": month,
                "n": len(own),
                "RMSE": np.sqrt(own["square"].mean()),
                "% in the 90% band": 100 * own["coverage_90"].mean(),
            }


def beside_statsmodels():
    """On 25 monthly series and GDP from 1985."""
    months = read_panel(data_file(MONTHLY)).values[list(TRANSFORMS)]
    gdp = transformed(read_panel(data_file(QUARTERLY)).values, {"GDPC1": "annualised"})
    whole = Window(
        gdp.loc["1985Q1":"2025Q3"],
        ("GDPC1",),
        monthly=transformed(months, TRANSFORMS).loc["1985-01":"2025-11"],
        monthly_published=months.loc[:"2025-11"],
        transforms=TRANSFORMS,
    )
    earlier = replace(
        whole,
        data=whole.data.loc[:"2019Q3"],
        monthly=whole.monthly.loc[:"2019-11"],
        monthly_published=months.loc[:"2019-11"],
    )
    Nowcast().quickest().fit(whole, 1, np.random.default_rng(0))  # to load its kernels
    ours = [_mean_seconds(window) for window in (earlier, whole)]
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000

    from statsmodels.tsa.statespace.dynamic_factor_mq import DynamicFactorMQ

    for window, seconds in zip((earlier, whole), ours, strict=True):
        peer = DynamicFactorMQ(window.monthly, endog_quarterly=window.data, factor_orders=2)
        theirs = cpu_seconds(peer.fit)
        yield {
            "last month": str(window.monthly.index[-1]),
            "seconds": seconds,
            "theirs": theirs,
            "ratio": theirs / seconds,
            "peak MB": megabytes,
        }


def _mean_seconds(window):
    streams = np.random.default_rng(1).spawn(SEEDS)
    return cpu_seconds(lambda: [Nowcast().fit(window, HORIZONS, rng) for rng in streams]) / SEEDS
