"""`nowcast` beside statsmodels' DynamicFactorMQ, on 25 monthly series and GDP from 1985."""

import resource
from dataclasses import replace

import numpy as np

from benchmarks.support import MONTHLY, QUARTERLY, cpu_seconds, data_file
from rollcast.data.panel import read_panel
from rollcast.data.transforms import transformed
from rollcast.models.nowcast import Nowcast
from rollcast.models.window import Window

GROWTH = "W875RX1 DPCERA3M086SBEA CMRMTSPLx RETAILx INDPRO IPMANSICS CE16OV CLAIMSx PAYEMS USGOOD"
GROWTH += " HOUST PERMIT AMDMNOx ANDENOx BUSINVx CPIAUCSL PCEPI IPBUSEQ"
CHANGES = "CUMFNS UNRATE AWHMAN ISRATIOx FEDFUNDS TB3MS GS10"
TRANSFORMS = dict.fromkeys(GROWTH.split(), "growth") | dict.fromkeys(CHANGES.split(), "diff")
HORIZONS, SEEDS = 4, 3


def beside_statsmodels():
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
