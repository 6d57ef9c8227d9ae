"""Whether a fit's independent chains tell the same story."""

from typing import Any

import numpy as np

from rollcast.models.base import Forecast
from rollcast.models.precision import monte_carlo_errors

# A fit is flagged past any of these. The errors are Monte Carlo standard errors, as shares of the
# predictive sd; at these sizes two seeds differ by about 0.1 sd in the mean, or 10% in the sd.
MAX_RHAT, MAX_MEAN_ERROR, MAX_SD_ERROR = 1.1, 0.05, 0.05
LARGEST_RHAT = 99.0  # that is reported: chains that are constant and differ give any huge number


def diagnose(forecast: Forecast, targets: list[str]) -> dict[str, Any]:
    """The worst of each diagnostic over the fit's targets, horizons and traces."""
    chains, draws = forecast.value.shape[:2]
    problems = list(forecast.warnings)
    found: dict[str, Any] = {"chains": chains, "draws": chains * draws, "rhat_of": ""}
    found |= dict.fromkeys(["rhat", "ess", "mean_error", "sd_error"], np.nan)
    if forecast.traces and (chains < 2 or draws < 8):
        problems.append("too few chains or draws to judge convergence")
    elif forecast.traces:
        found |= _mixing(forecast, targets)
        errors = monte_carlo_errors(forecast.location, forecast.scale)
        found["mean_error"], found["sd_error"] = errors
        if found["rhat"] > MAX_RHAT:
            problems.append("chains disagree on a parameter")
        if found["mean_error"] > MAX_MEAN_ERROR or found["sd_error"] > MAX_SD_ERROR:
            problems.append("the forecast depends on the seed")
    return found | {"problems": "; ".join(problems)}


def _mixing(forecast: Forecast, targets: list[str]) -> dict[str, Any]:
    from arviz_stats.base import array_stats  # a second to import, which simple models are spared

    next_means = np.moveaxis(forecast.location[..., 0], 2, 0)
    traces = forecast.traces | {
        f"next_mean[{t}]": x for t, x in zip(targets, next_means, strict=True)
    }
    with np.errstate(all="ignore"):  # a trace may be constant
        rhat = np.nan_to_num(
            array_stats.rhat(np.array(list(traces.values())), method="z_scale"), nan=1
        )
        ess = array_stats.ess(next_means, method="mean")
    return {
        "rhat": min(rhat.max(), LARGEST_RHAT),
        "rhat_of": list(traces)[rhat.argmax()],
        "ess": ess.min(),
    }
