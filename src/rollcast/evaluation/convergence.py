"""How well a fit's independent chains agree."""

from typing import Any

import numpy as np
lazy from arviz_stats.base import array_stats

from rollcast.arrays import Floats
from rollcast.models.base import Forecast
from rollcast.models.precision import FEWEST_DRAWS, monte_carlo_errors, standard_error

LARGEST_ERROR = 0.1  # in predictive sds
LARGEST_RHAT = 99.0  # that is reported: chains that are constant and differ give any huge number


def diagnose(forecast: Forecast, targets: list[str], was_driven: bool = True) -> dict[str, Any]:
    """The worst of each diagnostic over the fit's targets, horizons and traces.

    The driver flags what it runs. A user's sampler, or a fit kept from format 1, is judged here.
    """
    (chains, draws), problems = forecast.value.shape[:2], list(forecast.warnings)
    found: dict[str, Any] = {"chains": chains, "draws": chains * draws, "rhat_of": ""}
    found |= dict.fromkeys(["rhat", "ess", "mean_error", "sd_error"], np.nan)
    if forecast.traces and chains > 1 and draws >= FEWEST_DRAWS:
        found |= _mixing(forecast, targets)
        errors = monte_carlo_errors(forecast.location, forecast.scale)
        found["mean_error"], found["sd_error"] = errors
        if not was_driven and max(errors) > LARGEST_ERROR:
            problems.append("the forecast is unreliable, since it depends on the seed")
    return found | {"problems": "; ".join(problems)}


def _mixing(forecast: Forecast, targets: list[str]) -> dict[str, Any]:
    next_means = forecast.location[..., 0].astype(float)
    traces = forecast.traces | {
        f"next_mean[{target}]": next_means[..., number] for number, target in enumerate(targets)
    }
    with np.errstate(all="ignore"):  # a trace may be constant
        # The larger of the rank-normalised R-hat and its folded half (Vehtari and others 2021).
        rhat = array_stats.rhat(np.array(list(traces.values())), method="rank")
        ess = _effective_sizes(next_means)
    rhat = np.nan_to_num(rhat, nan=1)
    return {
        "rhat": min(rhat.max(), LARGEST_RHAT),
        "rhat_of": list(traces)[rhat.argmax()],
        "ess": ess.min(),
    }


def _effective_sizes(draws: Floats) -> Floats:
    """Of (chain, draw, target), from the standard error that the chains' agreement shows.

    Autocorrelations would miss what resampled particles share, since those are in no order.
    """
    sizes = draws.var(axis=(0, 1), ddof=1) / standard_error(draws) ** 2
    return np.fmin(sizes, draws[..., 0].size)
