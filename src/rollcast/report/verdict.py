"""Which model to trust, in plain sentences that claim no more than the tests do."""

from collections.abc import Iterator

import pandas as pd

from rollcast.errors import count, some
from rollcast.evaluation.comparisons import OVERALL, SHORT
from rollcast.planning.plan import Plan

LEVEL = 0.1  # of the Model Confidence Set
LOSS_NAMES = {"crps": "CRPS", "squared_error": "mean squared error"}


def verdict(plan: Plan, comparisons: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    """From the rows of one variable on one sample."""
    overall = comparisons[comparisons["horizon"] == OVERALL]
    if overall.empty:
        return ["No outcome in this sample is known yet, so no model can be judged."]
    baseline = plan.scoring.baselines[0]
    by_loss = {loss: rows.set_index("model") for loss, rows in overall.groupby("loss")}
    loss = next(name for name in LOSS_NAMES if name in by_loss)
    rows = by_loss[loss]
    best = rows["mean"].idxmin()
    sentences = _ranking(rows, best, baseline, LOSS_NAMES[loss])
    if points := [model for model in by_loss["squared_error"].index if model not in rows.index]:
        errors = by_loss["squared_error"]["mean"] ** 0.5
        theirs = ", ".join(f"{model} has {errors[model]:.3g}" for model in points[:4])
        sentences.append(
            f"Point forecasts are judged by RMSE: {theirs}, and {best} {errors[best]:.3g}."
        )
    own = scores.loc[scores["model"] == best, ["crps", "naive_crps", "coverage_90"]].mean()
    if all(model.settings["type"] != "mean" for model in plan.models.values()):
        if own["naive_crps"] <= own["crps"]:
            sentences.insert(0, "A plain historical mean beats every model in this study.")
        elif own["naive_crps"] > own["crps"]:
            gain = 1 - own["crps"] / own["naive_crps"]
            sentences.append(f"The CRPS of {best} is {gain:.1%} below a plain historical mean's.")
    if pd.notna(own["coverage_90"]):
        sentences.append(f"The 90% bands of {best} held {own['coverage_90']:.0%} of outcomes.")
    return sentences


def _ranking(rows: pd.DataFrame, best: str, baseline: str, loss: str) -> list[str]:
    sample, notes = f"on {count(rows['n'][best], 'origin')}", rows["notes"][best].split("; ")
    if len(rows) == 1:
        return [f"{best} has no rival here. Its {loss} {sample} is {rows['mean'][best]:.3g}."]
    if best == baseline:
        lead = f"No model has a lower {loss} than the baseline, {baseline}, {sample}."
    else:
        gain = f", {1 - rows['ratio'][best]:.1%} below {baseline}'s" * (baseline in rows.index)
        lead = f"{best} has the lowest {loss} over all horizons {sample}{gain}."
    if SHORT in notes or rows["mcs_p"].isna().all():
        return [lead, "That is too few origins to tell skill from luck over these horizons."]
    driven = [f"The gap is {note}." for note in notes if note.startswith("driven")]
    return [lead, *_confidence(rows["mcs_p"], best, baseline), *driven]


def _confidence(p_values: pd.Series, best: str, baseline: str) -> Iterator[str]:
    in_set = p_values >= LEVEL
    kept, dropped = list(in_set.index[in_set]), list(in_set.index[~in_set])
    if baseline in dropped:
        p = p_values[baseline]
        strength = "luck is unlikely" if p < LEVEL / 2 else "there is some evidence of skill"
        yield f"{baseline} is outside the 90% Model Confidence Set (p = {p:.2f}), so {strength}."
    elif baseline in kept and baseline != best:
        yield f"That could be luck: the data do not rule out that {baseline} is as good."
    if not dropped:
        yield "No model can be ruled out."
    elif len(kept) <= len(dropped):
        yield f"Only {some(kept, 6)} could be best."
    elif dropped != [baseline]:
        yield f"Ruled out: {some(dropped, 6)}."


def _problem_counts(convergence: pd.DataFrame) -> pd.DataFrame:
    """How many of each model's fits have each problem."""
    listed = convergence["problems"].str.split("; ")
    problems = convergence.assign(problem=listed).explode("problem")
    counts = problems[problems["problem"] != ""].groupby(["model", "problem"], sort=False).size()
    found = counts.rename("fits").reset_index()
    return found.assign(of=found["model"].map(convergence["model"].value_counts()))


def convergence_warnings(convergence: pd.DataFrame) -> list[str]:
    """One line for each problem."""
    return [
        f"{problem.capitalize()}: "
        + some([f"{row.model} in {row.fits} of {row.of} fits" for row in rows.itertuples()], 8)
        + "."
        for problem, rows in _problem_counts(convergence).groupby("problem", sort=False)
    ]
