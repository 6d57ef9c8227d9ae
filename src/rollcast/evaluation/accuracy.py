"""Average scores, always on a sample that all models share."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.evaluation.forecasts import LOSSES
from rollcast.evaluation.scores import gaussian_crps
from rollcast.planning.plan import WHOLE, Scoring

SCORES = ["rmse", "mae", "crps"]  # those that have ratios to a baseline


def common_sample(rows: pd.DataFrame, known: str = "actual") -> pd.DataFrame:
    """The forecasts with an outcome that every model of their variable and horizon has made."""
    rows = rows[rows[known].notna()]
    rivals = rows.groupby(["variable", "horizon"])["model"].transform("nunique")
    present = rows.groupby(["variable", "horizon", "origin"])["model"].transform("size")
    return rows[present == rivals]


def samples(scored: pd.DataFrame, scoring: Scoring) -> Iterator[tuple[str, pd.DataFrame]]:
    """The whole sample, then each sub-sample. They go by the period that is forecast."""
    yield WHOLE, scored
    for name, rule in scoring.subsamples.items():
        inside = scored["target"].between(rule["first"] or "0", rule["last"] or "9999")
        if rule["recessions"] is not None:
            inside &= scored["target"].map(scoring.recessions) == rule["recessions"]
        yield name, scored[inside]


def average(rows: pd.DataFrame, by: list[str], losses: list[str]) -> pd.DataFrame:
    """A loss that any row lacks is absent. Origins are independent runs: errors add in squares."""
    noise = [f"{name}_mc" for name in losses]
    groups = rows[by + losses].join(rows[noise] ** 2).groupby(by, sort=False)
    found, size = groups.mean(skipna=False), groups.size()
    found[noise] = np.sqrt(found[noise].div(size, axis=0))
    return pd.concat([size.rename("n"), found], axis=1).reset_index()


def average_scores(scored: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Errors are those of the predictive mean. RMSE pools the squares, then takes the root."""
    found = average(scored, by, LOSSES)
    for loss, score in [("squared_error", "rmse"), ("absolute_error", "mae")]:
        found.columns = found.columns.str.replace(loss, score)
    found["rmse"] = np.sqrt(found["rmse"])
    found["rmse_mc"] /= 2 * found["rmse"]
    return found[list(dict.fromkeys([*by, "n", *SCORES, *found]))]


def relative_scores(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Ratios to the baseline's scores, NaN for a variable that it does not forecast."""
    keys = ["variable", "horizon"]
    theirs = scores[keys].merge(scores[scores["model"] == baseline], on=keys, how="left")
    return (scores[SCORES] / theirs[SCORES]).add_suffix("_ratio")


def in_sample_scores(fitted: pd.DataFrame, data: pd.DataFrame) -> pd.DataFrame:
    """Of each fit on its own window, with the predictive taken as normal."""
    known = data.set_axis(data.index.astype(str)).stack()
    actual = known.reindex(pd.MultiIndex.from_frame(fitted[["period", "variable"]])).to_numpy()
    error = np.abs(actual - fitted["mean"])
    crps = gaussian_crps(fitted["mean"].to_numpy(), fitted["sd"].to_numpy(), actual)
    losses = fitted.assign(rmse=error**2, mae=error, crps=crps)[~np.isnan(actual)]
    groups = losses.groupby(["model", "origin", "variable"], sort=False)
    found = groups[SCORES].mean(skipna=False)
    return found.assign(rmse=np.sqrt(found["rmse"]), n=groups.size()).reset_index()


def regime_scores(
    regimes: pd.DataFrame, recessions: dict[str, bool], frequency: str
) -> pd.DataFrame:
    """Brier scores of the low regime as a recession call, from each origin's own fit.

    Horizon 0 is the origin itself. The benchmark is the share of recessions up to the origin.
    """
    indicator = pd.Series(recessions, dtype=float)
    calls = regimes[(regimes["kind"] != "smoothed") & (regimes["period"] >= regimes["origin"])]
    period, origin = (pd.PeriodIndex(calls[name], freq=frequency) for name in ("period", "origin"))
    actual = calls["period"].map(indicator)
    losses = calls.assign(
        horizon=period.asi8 - origin.asi8,
        brier=(calls["low_regime"] - actual) ** 2,
        brier_of_past_share=(calls["origin"].map(indicator.expanding().mean()) - actual) ** 2,
    ).dropna(subset=["brier", "brier_of_past_share"])
    groups = losses.groupby(["model", "variable", "horizon"], sort=False)
    return groups[["brier", "brier_of_past_share"]].mean().assign(n=groups.size()).reset_index()
