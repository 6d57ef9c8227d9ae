"""What each table and column means. Every run stores this beside its tables."""

from collections.abc import Mapping

import pandas as pd

from rollcast.planning.plan import Plan

TABLES = {
    "forecasts": "Every forecast, with its outcome and losses.",
    "scores": "Mean losses on the origins that all models share.",
    "subsample_scores": "The same for each sub-sample.",
    "relative_scores": "Ratios to each baseline.",
    "scores_by_origin": "Mean losses over each origin's horizons.",
    "comparisons": "Tests against the first baseline, and the Model Confidence Set.",
    "loss_differences": "Losses less the first baseline's, over time.",
    "energy": "Energy scores along paths, and across targets in units of their first window's sd.",
    "current": "The forecasts from the latest origin.",
    "annual": "Those forecasts as calendar years' averages.",
    "year_end": "Those forecasts at each year's last period, such as growth from Q4 to Q4.",
    "scenarios": "Those forecasts under each scenario, from each model that could take it.",
    "scenario_checks": "Whether each model could take each scenario, and how unlikely it finds it.",
    "events": "Chances of events, from those forecasts' joint paths.",
    "pool_weights": "Each pool's weights at each origin. An empty variable means all targets.",
    "convergence": "Diagnostics of every fit.",
    "in_sample_scores": "Scores of that fit.",
    "regime_scores": "Those chances as recession calls.",
}
COLUMNS = {
    "model": "The label of a model or pool.",
    "origin": "The period that horizons count from.",
    "vintage": "The date of the data trained on; empty for revised data.",
    "data": "real-time or revised.",
    "variable": "A target series after its transform, or a quantity derived from one.",
    "unit": "The variable's unit, which its forecasts and scores share.",
    "horizon": "Periods after the origin. In comparisons and energy scores, 0 is all horizons.",
    "target": "The period forecast.",
    "as_of": "The month after the origin, at whose end the forecast was made.",
    "known": "Whether the value was already published, and so is no forecast and is not scored.",
    "key": "Names the draw file behind the row; empty for a pool.",
    "sample": "all, or a sub-sample's name.",
    "baseline": "The model that ratios are relative to.",
    "n": "How many losses were averaged.",
    "mean": "The predictive mean; in comparisons, the mean loss.",
    "sd": "The predictive standard deviation. Heavy tails make it noisy: prefer quantiles.",
    "q05 q10 q25 median q75 q90 q95": "Quantiles.",
    "actual": "The outcome, if it is known.",
    "pit": "The share of draws below the outcome.",
    "bias": "The predictive mean less the outcome.",
    "squared_error absolute_error": "Of the predictive mean.",
    "rmse": "The root of the mean squared error.",
    "mae": "The mean absolute error of the predictive mean.",
    "crps": "The continuous ranked probability score. Lower is better.",
    "naive_crps": "The CRPS of a normal with the mean and sd of all data up to the origin.",
    "tail_crps": "CRPS with quantile p weighted by (2p - 1)^2.",
    "log_score": "The log predictive density at the outcome. Higher is better.",
    "quantile_05 quantile_95": "The pinball loss of that quantile.",
    "coverage_50 coverage_90": "Whether the central interval holds the outcome.",
    "width_50 width_90": "That interval's width.",
    "energy": "The energy score: CRPS for a vector.",
    "over": "What that vector runs over.",
    "loss": "The loss that is compared.",
    "ratio rmse_ratio mae_ratio crps_ratio": "Over the baseline's. Below 1 is better.",
    "dm dm_p": "Diebold-Mariano: the statistic, negative if better, and its two-sided p-value.",
    "cw cw_p": "Clark-West: the statistic, positive if better, and its one-sided p-value.",
    "mcs_p": "The model is in the 90% Model Confidence Set if this is at least 0.1.",
    "fluctuation": "Giacomini-Rossi's statistic, or its largest size. The 5% limit is 3.012.",
    "cumulative": "The sum of loss differences up to the origin.",
    "notes": "What weakens the row's tests.",
    "year measure": "A calendar year, and what is forecast of it.",
    "event at_horizon by_horizon": "An event, its chance at the horizon, and by then.",
    "scenario": "The name of a scenario.",
    "difference": "The mean under the scenario, less the plain forecast's.",
    "difference_q05 difference_q95": "The 90% band of that difference, over posterior draws.",
    "status reason": "made, refused or not supported; and why, or else a note.",
    "effective_paths": "How many independent paths meet the scenario.",
    "tail_probability": "The share of plain paths in its ranges, or as far out as its values.",
    "member weight": "A model in the pool, and its weight.",
    "chains draws": "How many the fit stored.",
    "rhat rhat_of": "The largest R-hat, rank-normalised or folded, and its trace.",
    "ess": "The least effective sample size of a one-step mean, by its standard error.",
    "mean_error sd_error": "The largest Monte Carlo error of a predictive mean or sd, in sds.",
    "problems": "Why the fit is flagged; empty if it is not.",
    "brier brier_of_past_share": "The Brier score, and that of the past share of recessions.",
}


def describe_tables(plan: Plan, tables: Mapping[str, pd.DataFrame]) -> str:
    """Markdown. A model describes its own tables."""
    declared = {name: table for m in plan.models.values() for name, table in m.tables.items()}
    about = TABLES | {name: table["about"] for name, table in declared.items()}
    meanings = {k: v for table in declared.values() for k, v in table["columns"].items()} | COLUMNS
    used = {column for table in tables.values() for column in table}
    lines = ["| table | what it holds |", "| --- | --- |"]
    lines += [f"| `{name}` | {text} |" for name, text in about.items() if name in tables]
    lines += ["", "| column | meaning |", "| --- | --- |"]
    lines += [
        f"| {', '.join(f'`{name}`' for name in names.split())} | {text} |"
        for names, text in (COLUMNS | meanings).items()
        if used.intersection(names.split())
    ]
    lines.append("| `..._mc` | The Monte Carlo standard error of the column so named. |")
    rest = "Any other table is from a model of your own. Any other column is a setting of a grid."
    return "\n".join([*lines, "", rest, ""])
