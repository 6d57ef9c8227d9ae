"""One row for each forecast: its summary, its outcome, and its losses with their noise."""

import numpy as np

from rollcast.arrays import Floats
from rollcast.evaluation import scores
from rollcast.evaluation.predictive import Predictive
from rollcast.models.window import Bounds

QUANTILES = {"q05": 0.05, "q25": 0.25, "median": 0.5, "q75": 0.75, "q95": 0.95}
POINT_LOSSES = ["bias", "squared_error", "absolute_error"]
DENSITY_LOSSES = ["crps", "tail_crps", "log_score", "quantile_05", "quantile_95"]
DENSITY_LOSSES += ["coverage_50", "coverage_90", "width_50", "width_90"]
LOSSES = POINT_LOSSES + DENSITY_LOSSES
Columns = dict[str, Floats]
UNBOUNDED = Bounds()


def score_forecast(draws: Predictive, actual: Floats, bounds: Bounds = UNBOUNDED) -> Columns:
    """By horizon. A loss is NaN if the outcome is not known, or the forecast cannot have it.

    For coverage and the PIT, a value beyond `bounds` counts as at them, as it does in estimation.
    A funds rate of 0.08 would otherwise miss every band that starts at a floor of 0.1.
    """
    absent, (horizons, batches, _) = np.full(actual.size, np.nan), draws.value.shape
    value, location, scale, dof = (array.reshape(horizons, -1) for array in draws[:4])
    mean, sd = scores.moments(location, scale, dof)
    found = dict.fromkeys(["mean", "sd", *QUANTILES, "actual", "pit", *LOSSES], absent)
    found |= {f"{name}_mc": absent for name in LOSSES}
    found |= {"mean": mean, "actual": actual} | _point_losses(mean, actual)
    if draws.size == 1:
        return found | {f"{name}_mc": np.zeros(horizons) for name in POINT_LOSSES}
    ordered, outcome = np.sort(value), actual[:, None]
    densities = scores.log_score(draws.location, draws.scale, draws.dof, outcome)
    found |= {name: scores.quantile(ordered, level) for name, level in QUANTILES.items()}
    found |= _density_losses(ordered, actual, bounds) | {
        "sd": sd,
        "log_score": scores.log_mean_exp(densities),
    }
    found["pit"] = np.mean(np.sign(outcome.clip(*bounds) - value.clip(*bounds)) + 1, axis=1) / 2
    if batches > 1:
        each = _point_losses(draws.location.mean(axis=2), outcome) | {"log_score": densities}
        each |= _density_losses(np.sort(draws.value), outcome, bounds)
        found |= {f"{name}_mc": error_between_batches(losses) for name, losses in each.items()}
    return found


def _point_losses(mean: Floats, actual: Floats) -> Columns:
    error = mean - actual
    return {"bias": error, "squared_error": error**2, "absolute_error": np.abs(error)}


def _density_losses(ordered: Floats, actual: Floats, bounds: Bounds) -> Columns:
    at = {level: scores.quantile(ordered, level / 100) for level in (5, 25, 75, 95)}
    found = {"crps": scores.crps(ordered, actual), "tail_crps": scores.tail_crps(ordered, actual)}
    for level in (5, 95):
        found[f"quantile_{level:02}"] = scores.quantile_score(at[level], level / 100, actual)
    held = actual.clip(*bounds)
    for low, high in [(25, 75), (5, 95)]:
        inside = (at[low].clip(*bounds) <= held) & (held <= at[high].clip(*bounds))
        found[f"coverage_{high - low}"] = np.where(np.isnan(actual), np.nan, inside)
        found[f"width_{high - low}"] = at[high] - at[low]
    return found


def error_between_batches(by_batch: Floats) -> Floats:
    return by_batch.std(axis=-1, ddof=1) / np.sqrt(by_batch.shape[-1])
