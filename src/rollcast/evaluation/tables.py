"""All of a run's tables."""

import pandas as pd

from rollcast.evaluation.accuracy import (
    SCORES,
    average,
    average_scores,
    common_sample,
    in_sample_scores,
    regime_scores,
    relative_scores,
    samples,
)
from rollcast.evaluation.collect import (
    RECORD,
    Reader,
    Tables,
    collect,
    concatenated,
    joined,
    with_as_of,
)
from rollcast.evaluation.comparisons import compare
from rollcast.evaluation.forecasts import LOSSES, QUANTILES
from rollcast.evaluation.outcomes import Outcomes
from rollcast.planning.plan import WHOLE, Plan
from rollcast.planning.units import unit_of

CELL = ["model", "variable", "horizon"]
IN_A_VARIABLES_UNIT = {"forecasts", "current", "scenarios", "events", "fitted", "in_sample_scores"}
IN_A_VARIABLES_UNIT |= {"scores", "subsample_scores", "scores_by_origin", "comparisons"}
IN_A_VARIABLES_UNIT |= {"loss_differences"}


def evaluate(plan: Plan, outcomes: Outcomes, read: Reader) -> Tables:
    return summarise(plan, outcomes, joined(plan, [collect(plan, outcomes, read, plan.origins)]))


def summarise(plan: Plan, outcomes: Outcomes, collected: Tables) -> Tables:
    tables = {name: table for name, table in collected.items() if name != RECORD}
    # An imported file may lack horizons.
    forecasts = tables["forecasts"] = tables["forecasts"].dropna(subset="mean")
    tables |= concatenated([
        with_as_of(_averages(plan, outcomes, tables, as_of), as_of)
        for as_of in plan.by_as_of
    ])  # fmt: skip
    tables["forecasts"] = forecasts.drop(
        columns=[f"{name}_mc" for name in LOSSES if name != "crps"]
    )
    tables["current"] = _current(plan, forecasts)
    units = {variable: unit_of(plan, variable) for variable in plan.variables}
    for name in IN_A_VARIABLES_UNIT & tables.keys():
        tables[name] = tables[name].assign(unit=tables[name]["variable"].map(units).astype("str"))
    settings = pd.DataFrame([model.grid | {"model": label} for label, model in plan.models.items()])
    return {name: _annotated(table, settings, plan.data_kind) for name, table in tables.items()}


def _of_month(table: pd.DataFrame, as_of: int) -> pd.DataFrame:
    return table[table["as_of"] == as_of] if as_of else table


def _current(plan: Plan, forecasts: pd.DataFrame) -> pd.DataFrame:
    fit = plan.current_fits[0]
    rows = _of_month(forecasts[forecasts["origin"] == fit.origin], fit.as_of)
    summary = rows.loc[:, "model" : list(QUANTILES)[-1]]
    return summary.join(rows.filter(["known", "as_of"]))


def _averages(plan: Plan, outcomes: Outcomes, all_months: Tables, as_of: int) -> Tables:
    """Scores and tests, from the rows of one month."""
    collected = {name: _of_month(table, as_of) for name, table in all_months.items()}
    scored = common_sample(collected["forecasts"])
    tables = _score_tables(plan, scored) | compare(plan, scored, _nested(plan, outcomes, collected))
    if "energy" in collected:
        joint = common_sample(collected["energy"], known="energy")
        tables["energy"] = average(joint, ["model", "over", "variable", "horizon"], ["energy"])
    if "fitted" in collected and not plan.real_time:
        data = pd.DataFrame({name: outcomes.history(name) for name in plan.targets})
        tables["in_sample_scores"] = in_sample_scores(collected["fitted"], data)
    if "regimes" in collected and (recessions := plan.scoring.recessions):
        tables["regime_scores"] = regime_scores(collected["regimes"], recessions, plan.frequency)
    return tables


def _nested(plan: Plan, outcomes: Outcomes, tables: Tables) -> dict[str, set[str]]:
    """By variable. A model that differenced its series at any origin does not nest a mean."""
    differenced = set()
    if "orders" in tables and plan.scoring.baselines[0] in plan.historical_means:
        orders = tables["orders"].query("d > 0")
        differenced = set(zip(orders["model"], orders["variable"], strict=True))
    return {
        variable: {model for model in plan.scoring.nested if (model, series) not in differenced}
        for variable, series in outcomes.sources.items()
    }


def _score_tables(plan: Plan, scored: pd.DataFrame) -> Tables:
    baselines, by_sample = plan.scoring.baselines, {}
    for name, rows in samples(scored, plan.scoring):
        scores = average_scores(rows, CELL)
        scores["naive_crps"] = rows.groupby(CELL, sort=False)["naive_crps"].mean(skipna=False).array
        by_sample[name] = scores.join(relative_scores(scores, baselines[0]))
    scores = by_sample.pop(WHOLE)
    tables = {
        "scores": scores,
        "scores_by_origin": average_scores(scored, ["model", "variable", "origin"])[
            ["model", "variable", "origin", "n", *SCORES]
        ],
        "relative_scores": pd.concat(
            scores[[*CELL, "n"]].assign(baseline=baseline).join(relative_scores(scores, baseline))
            for baseline in baselines
        ),
    }
    if by_sample:
        tables["subsample_scores"] = pd.concat(by_sample, names=["sample"]).reset_index("sample")
    return tables


def _annotated(table: pd.DataFrame, settings: pd.DataFrame, data: str) -> pd.DataFrame:
    """A table that travels alone still says what its models are, and on what kind of data."""
    if settings.shape[1] > 1:
        table = table.merge(settings, on="model", how="left", suffixes=("", "_setting"))
    return table.reset_index(drop=True).assign(data=data)
