"""All of a run's tables, from one pass over its fits."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
import pandas as pd

from rollcast.evaluation.accuracy import (
    average_scores,
    common_sample,
    in_sample_scores,
    regime_scores,
    relative_scores,
)
from rollcast.evaluation.convergence import diagnose
from rollcast.evaluation.forecasts import summarise_forecast
from rollcast.store.draws import StoredFit
from rollcast.study.plan import Fit, Plan

Tables = dict[str, pd.DataFrame]


def evaluate(plan: Plan, outcomes: pd.DataFrame, fits: Iterable[tuple[Fit, StoredFit]]) -> Tables:
    """Only one fit's draws are held at a time."""
    tables = _collect(fits, outcomes)
    scored = common_sample(tables["forecasts"])
    scores = average_scores(scored, ["model", "variable", "horizon"])
    ratios = {baseline: relative_scores(scores, baseline) for baseline in plan.baselines}
    tables["scores"] = scores.join(ratios[plan.baselines[0]])
    tables["relative_scores"] = pd.concat(
        scores[["model", "variable", "horizon", "n"]].assign(baseline=baseline).join(ratio)
        for baseline, ratio in ratios.items()
    )
    tables["scores_by_origin"] = average_scores(scored, ["model", "variable", "origin"])
    if "fitted" in tables:
        tables["in_sample_scores"] = in_sample_scores(tables["fitted"], outcomes)
    if "regimes" in tables and plan.recessions:
        tables["regime_scores"] = regime_scores(tables["regimes"], plan.recessions, plan.frequency)
    return tables


def _collect(fits: Iterable[tuple[Fit, StoredFit]], outcomes: pd.DataFrame) -> Tables:
    """Stack each fit's forecasts, its diagnostics and whatever tables its model gave."""
    pieces = defaultdict(list)
    for fit, stored in fits:
        forecast, names = stored.forecast, {"model": fit.model, "origin": fit.origin}
        summary = summarise_forecast(stored, outcomes)
        pieces["forecasts"].append(
            names | {"vintage": fit.vintage or ""} | summary | {"key": fit.key}
        )
        diagnostics = diagnose(forecast, stored.lineage["targets"])
        pieces["convergence"].append(names | {"variable": fit.variable or ""} | diagnostics)
        names |= {"variable": fit.variable} if fit.variable else {}
        for name, table in forecast.tables.items():
            pieces[name].append(names | {column: table[column].to_numpy() for column in table})
    return {name: _stack(parts) for name, parts in pieces.items()}


def _stack(parts: list[dict[str, object]]) -> pd.DataFrame:
    """Join columns, repeating scalars. A data frame for each fit would cost more than scoring."""
    sizes = [max(map(np.size, part.values())) for part in parts]
    columns = {}
    for name in parts[0]:
        values = [part[name] for part in parts]
        if np.ndim(values[0]):
            columns[name] = pd.Series(np.concatenate(values))
        else:
            columns[name] = pd.Series(values).repeat(sizes).reset_index(drop=True)
    return pd.DataFrame(columns)
