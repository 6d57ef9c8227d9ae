"""What a default `gp_var` costs on seven US series, and how much it depends on the seed."""

from dataclasses import replace

import numpy as np

from benchmarks.support import seven_series_study, timed_fit
from rollcast.models.gp_var import GpVar


def two_seeds():
    whole = seven_series_study()
    for origin in ("1994Q4", "2008Q3", "2025Q3"):
        window = replace(whole, data=whole.data.loc[:origin])
        fits = [timed_fit(GpVar(), window, 8, seed) for seed in (1, 2)]
        (low, one, high), (_, other, _) = (
            np.quantile(fit.forecast.value, [0.16, 0.5, 0.84], axis=(0, 1)) for fit in fits
        )
        yield {
            "origin": origin,
            "seconds": np.mean([fit.seconds for fit in fits]),
            "sweeps": max(fit.sweeps for fit in fits),
            "flagged": sum(bool(fit.forecast.warnings) for fit in fits),
            "largest gap of medians, sds": np.max(np.abs(one - other) / ((high - low) / 2)),
        }
