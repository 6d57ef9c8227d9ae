"""How accurate each model has been, on each sample and at each horizon."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pandas as pd

from rollcast.evaluation.comparisons import OVERALL, SHORT
from rollcast.planning.plan import WHOLE
from rollcast.report.summary.stored import ScoredRun, records

LEVEL = 0.1  # of the Model Confidence Set
PIT_BINS = 10


class View(NamedTuple):
    """What a reader can choose."""

    sample: str
    horizon: int
    as_of: int


class Result(NamedTuple):
    """A model's row of `comparisons`."""

    model: str
    n: int
    mean: float
    ratio: float
    dm_p: float
    cw_p: float
    mcs_p: float
    notes: str

    @property
    def caveats(self) -> list[str]:
        return self.notes.split("; ") if self.notes else []


class Score(NamedTuple):
    """A model's row of `scores`."""

    model: str
    horizon: int
    n: int
    rmse: float
    mae: float
    bias: float
    crps: float
    crps_mc: float
    crps_ratio: float
    naive_crps: float
    log_score: float
    tail_crps: float
    coverage_50: float
    coverage_90: float
    width_90: float


@dataclass(frozen=True)
class Standings:
    """The comparison under one loss, and the scores of the same forecasts."""

    loss: str
    results: dict[str, Result]  # best first
    scores: list[Score]

    @property
    def best(self) -> Result:
        return next(iter(self.results.values()))

    @property
    def is_conclusive(self) -> bool:
        is_tested = not any(math.isnan(result.mcs_p) for result in self.results.values())
        return is_tested and SHORT not in self.best.caveats

    @property
    def could_be_best(self) -> list[str]:
        return [model for model, result in self.results.items() if result.mcs_p >= LEVEL]

    def average(self, score: str, model: str) -> float:
        """Over the forecasts that were compared."""
        own = [row for row in self.scores if row.model == model]
        total = sum(row.n for row in own)
        return sum(getattr(row, score) * row.n for row in own) / total if total else math.nan


@dataclass(frozen=True)
class Board:
    """One variable's record in one view."""

    view: View
    scores: list[Score]
    densities: Standings | None  # by CRPS
    errors: Standings | None  # by squared error, which point forecasts have too

    @property
    def main(self) -> Standings | None:
        return self.densities or self.errors

    @cached_property
    def ranking(self) -> list[str]:
        both = [standings for standings in (self.densities, self.errors) if standings]
        return list(dict.fromkeys(model for standings in both for model in standings.results))


def boards(run: ScoredRun) -> dict[str, dict[View, Board]]:
    """By variable. Every view has one, though it may be empty."""
    plan, keys = run.plan, ["variable", "sample", "as_of"]
    parts = [run.table("scores").assign(sample=WHOLE), run.table("subsample_scores")]
    scores = records(pd.concat([parts[0], *(p for p in parts[1:] if len(p))]), Score, keys)
    results = records(run.table("comparisons"), Result, [*keys, "horizon", "loss"])
    views = [
        View(sample, horizon, as_of)
        for sample in [WHOLE, *plan.scoring.subsamples]
        for horizon in [OVERALL, *range(1, plan.horizons + 1)]
        for as_of in run.months
    ]

    def board(variable: str, view: View) -> Board:
        key = variable, view.sample, view.as_of
        own = [row for row in scores.get(key, []) if view.horizon in (OVERALL, row.horizon)]
        densities, errors = (
            _standings(loss, results.get((*key, view.horizon, loss), []), own)
            for loss in ("crps", "squared_error")
        )
        return Board(view, own, densities, errors)

    return {name: {view: board(name, view) for view in views} for name in plan.variables}


def _standings(loss: str, results: list[Result], scores: list[Score]) -> Standings | None:
    if not results:
        return None
    ranked = {result.model: result for result in sorted(results, key=lambda result: result.mean)}
    scores = [row for row in scores if row.model in ranked]
    models_at = Counter(row.horizon for row in scores)
    return Standings(loss, ranked, [row for row in scores if models_at[row.horizon] == len(ranked)])
