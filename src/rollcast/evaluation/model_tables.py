"""The tables that models return with their forecasts, as parts of a run's."""

from typing import Any

import pandas as pd

from rollcast.planning.plan import Fit, Plan

# Those that scoring writes, and those of built-in models that it or the report goes on to use.
TAKEN = {"forecasts", "scores", "subsample_scores", "relative_scores", "scores_by_origin"}
TAKEN |= {"comparisons", "loss_differences", "energy", "current", "annual", "year_end", "events"}
TAKEN |= {"pool_weights", "convergence", "in_sample_scores", "regime_scores"}
TAKEN |= {"scenarios", "scenario_checks"}
TAKEN |= {"pip", "fitted", "warp", "regimes", "orders"}


def table_parts(plan: Plan, fit: Fit, tables: dict[str, pd.DataFrame]) -> dict[str, dict[str, Any]]:
    """Each table's columns, after those that name the fit. A user's model displaces no name."""
    names = {"model": fit.model, "origin": fit.origin}
    if fit.variable:
        names["variable"] = fit.variable
    is_own, parts = bool(plan.models[fit.model].own_code), {}
    for name, table in tables.items():
        columns = {column: table[column].to_numpy() for column in table}
        if is_own:
            name = f"own_{name}" if name.casefold() in TAKEN else name
            taken = {*names, "data", *(["as_of"] if fit.as_of else [])}
            columns = {f"own_{key}" if key in taken else key: x for key, x in columns.items()}
        parts[name] = names | columns
    return parts
