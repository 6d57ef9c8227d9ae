"""Average scores, always on a sample that all models share."""

import numpy as np
import pandas as pd

from rollcast.evaluation.scores import gaussian_crps

SCORES = ["rmse", "mae", "crps"]


def common_sample(forecasts: pd.DataFrame) -> pd.DataFrame:
    """The forecasts with an outcome that every model of their variable has made."""
    known = forecasts[forecasts["actual"].notna()]
    rivals = known.groupby("variable")["model"].transform("nunique")
    return known[
        known.groupby(["variable", "origin", "horizon"])["model"].transform("size") == rivals
    ]


def average_scores(forecasts: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Errors are those of the predictive mean. RMSE pools the squares, then takes the root."""
    error = forecasts["actual"] - forecasts["mean"]
    groups = forecasts.assign(rmse=error**2, mae=error.abs()).groupby(by, sort=False)
    scores = groups[SCORES].mean().assign(rmse=lambda table: np.sqrt(table["rmse"]))
    scores.insert(0, "n", groups.size())
    return scores.reset_index()


def relative_scores(scores: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Ratios to the baseline's scores, NaN for a variable that it does not forecast."""
    keys = ["variable", "horizon"]
    theirs = scores[keys].merge(scores[scores["model"] == baseline], on=keys, how="left")
    return (scores[SCORES] / theirs[SCORES]).add_suffix("_ratio")


def in_sample_scores(fitted: pd.DataFrame, outcomes: pd.DataFrame) -> pd.DataFrame:
    """Of each fit on its own window, with the predictive taken as normal."""
    known = outcomes.set_axis(outcomes.index.astype(str)).stack()
    actual = known.reindex(pd.MultiIndex.from_frame(fitted[["period", "variable"]])).to_numpy()
    crps = gaussian_crps(fitted["mean"].to_numpy(), fitted["sd"].to_numpy(), actual)
    return average_scores(fitted.assign(actual=actual, crps=crps), ["model", "origin", "variable"])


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
