"""Which model to trust, in plain sentences that claim no more than the tests do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from rollcast.errors import count, some
from rollcast.evaluation.comparisons import OVERALL, SHORT
from rollcast.formatting import readable
from rollcast.planning.plan import Plan

LEVEL = 0.1  # of the Model Confidence Set
LOSS_NAMES = {"crps": "CRPS", "squared_error": "mean squared error"}


@dataclass(frozen=True)
class Standings:
    """The overall comparison under one loss, and the scores of the same forecasts."""

    loss: str
    rows: pd.DataFrame  # by model
    scores: pd.DataFrame  # by model and horizon

    @classmethod
    def of(cls, loss: str, rows: pd.DataFrame, scores: pd.DataFrame) -> Self:
        scores = scores[scores["model"].isin(rows["model"])]
        is_shared = scores.groupby("horizon")["model"].transform("size") == len(rows)
        return cls(loss, rows.set_index("model"), scores[is_shared])

    @property
    def best(self) -> str:
        return str(self.rows["mean"].idxmin())

    @property
    def is_conclusive(self) -> bool:
        return SHORT not in self.rows["notes"][self.best] and self.rows["mcs_p"].notna().all()

    @property
    def could_be_best(self) -> list[str]:
        return list(self.rows.index[self.rows["mcs_p"] >= LEVEL])

    def average(self, score: str) -> float:
        """The best model's, over the forecasts that were compared."""
        own = self.scores[self.scores["model"] == self.best]
        return float(np.average(own[score], weights=own["n"]))

    def sample(self, horizons: int) -> str:
        compared = sorted(set(self.scores["horizon"]))
        span = "over all horizons"
        if len(compared) == 1 < horizons:
            span = f"at horizon {compared[0]} alone,"
        elif len(compared) < horizons:
            span = f"at horizons {some([str(h) for h in compared], 12)} alone,"
        return f"{span} on {count(self.rows['n'].max(), 'origin')}"


def verdict(plan: Plan, comparisons: pd.DataFrame, scores: pd.DataFrame) -> list[str]:
    """From the rows of one variable on one sample."""
    if comparisons.empty:
        return [
            "No outcome is known at an origin that all models share, so no model can be judged."
        ]
    overall = comparisons[comparisons["horizon"] == OVERALL]
    if overall.empty:
        return ["The models share no horizon, so they can be compared only horizon by horizon."]
    by_loss = {loss: Standings.of(loss, rows, scores) for loss, rows in overall.groupby("loss")}
    main, errors = by_loss.get("crps") or by_loss["squared_error"], by_loss.get("squared_error")
    points = list(scores.loc[scores["crps"].isna(), "model"].unique()) if "crps" in by_loss else []
    sentences = list(_ranking(plan, main, "Of the density forecasts, " if points else ""))
    if errors and errors.rows.index.isin(points).any():
        sentences += _point_forecasts(plan, errors, points)
    compared = set(overall["model"])
    if left_out := [model for model in scores["model"].unique() if model not in compared]:
        sentences.append(f"Judged only by horizon, for lack of a shared one: {some(left_out)}.")
    if gaps := sorted(set(range(1, scores["horizon"].max())) - set(scores["horizon"])):
        sentences.append(
            f"No origin is shared by all models at horizon {some(list(map(str, gaps)))}."
        )
    return _against_a_plain_mean(plan, main, sentences, bool(points)) + _calibration(main)


def _ranking(plan: Plan, standings: Standings, among: str) -> Iterator[str]:
    rows, best, baseline = standings.rows, standings.best, plan.scoring.baselines[0]
    loss, sample = LOSS_NAMES[standings.loss], standings.sample(plan.horizons)
    if len(rows) == 1:
        score = readable(rows["mean"][best])
        yield f"{among}{best} has no rival. Its {loss} {sample} is {score}."
        return
    if best == baseline:
        yield f"No model has a lower {loss} than the baseline, {baseline}, {sample}."
    elif baseline in rows.index:
        gain = f"{1 - rows['ratio'][best]:.1%} below that of {baseline}"
        yield f"{among}{best} has the lowest {loss} {sample}, {gain}."
    else:
        yield f"{among}{best} has the lowest {loss} {sample}."
    if not standings.is_conclusive:
        yield "That is too few origins to tell skill from luck over these horizons."
        return
    yield from _confidence(standings, baseline, among)
    for note in rows["notes"][best].split("; "):
        if note.startswith("driven"):
            yield f"The gap is {note}."


def _confidence(standings: Standings, baseline: str, among: str) -> Iterator[str]:
    kept = standings.could_be_best
    dropped = [model for model in standings.rows.index if model not in kept]
    if baseline in dropped:
        p = standings.rows["mcs_p"][baseline]
        strength = "luck is unlikely" if p < LEVEL / 2 else "there is some evidence of skill"
        shown = "p < 0.01" if p < 0.005 else f"p = {p:.2f}"
        yield f"{baseline} is outside the 90% Model Confidence Set ({shown}), so {strength}."
    elif baseline in kept and baseline != standings.best:
        yield f"That could be luck: the data do not rule out that {baseline} is as good."
    if not dropped:
        yield "No model can be ruled out."
    elif len(kept) <= len(dropped) and not among:  # a point forecast could be best too
        yield f"Only {some(kept, 6)} could be best."
    elif dropped != [baseline]:
        yield f"Ruled out: {some(dropped, 6)}."


def _point_forecasts(plan: Plan, errors: Standings, points: list[str]) -> Iterator[str]:
    """They have no CRPS, so they meet the other models on squared errors."""
    rmse, best = errors.rows["mean"].sort_values() ** 0.5, errors.best
    rivals = [model for model in rmse.index if (model in points) != (best in points)]
    against = [f"{readable(rmse[model])} for {model}" for model in rivals[:1]]
    yield (
        f"With point forecasts too, {best} has the lowest RMSE {errors.sample(plan.horizons)}: "
        f"{', against '.join([readable(rmse[best]), *against])}."
    )
    if errors.is_conclusive:
        yield f"By RMSE, {some(errors.could_be_best, 6)} could be best."


def _against_a_plain_mean(
    plan: Plan, standings: Standings, sentences: list[str], has_points: bool
) -> list[str]:
    ratio = standings.average("crps") / standings.average("naive_crps")
    if plan.historical_means or np.isnan(ratio):
        return sentences
    if ratio >= 1:
        rivals = "density forecast" if has_points else "model"
        return [f"A plain historical mean beats every {rivals} in this study.", *sentences]
    gain = f"The CRPS of {standings.best} is {1 - ratio:.1%} below a plain historical mean's."
    return [*sentences, gain]


def _calibration(standings: Standings) -> list[str]:
    coverage = standings.average("coverage_90")
    if np.isnan(coverage):
        return []
    return [f"The 90% bands of {standings.best} held {coverage:.0%} of those outcomes."]
