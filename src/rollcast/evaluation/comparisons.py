"""Every model against the baseline and against all the others, with what weakens the evidence."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.evaluation import evidence
from rollcast.evaluation.accuracy import samples
from rollcast.planning.plan import WHOLE, Plan

OVERALL = 0  # as a horizon: each origin's mean loss over the horizons that all models have
FEWEST_ORIGINS = 5  # for any test at all
ORIGINS_A_HORIZON = 10  # below this, a test is reported but not to be trusted
DRIVING_DATES = 3
SHORT = "too few origins for a reliable test"
NESTED = "Diebold-Mariano is conservative when a model nests the baseline in expanding windows"
BROKEN = "the origins are not consecutive, as the tests assume"
PARTIAL = "only the horizons that every model has"
TESTS = ["dm", "dm_p", "cw", "cw_p", "mcs_p", "fluctuation"]
COLUMNS = ["sample", "variable", "horizon", "loss", "model", "n", "mean", "ratio", *TESTS, "notes"]


class Contest:
    """The models' losses on one sample of one variable, at one horizon or overall."""

    def __init__(self, plan: Plan, rows: pd.DataFrame, horizon: int, loss: str) -> None:
        horizons = rows["horizon"].nunique()
        rows = _complete(rows) if horizon == OVERALL else rows
        self.is_partial = rows["horizon"].nunique() < horizons
        self.plan, self.horizon, self.loss = plan, horizon, loss
        self.models = list(rows["model"].unique())
        shape = (len(self.models), rows["origin"].nunique(), -1)  # the rows are in this order
        self.cells, self.errors, self.targets, origins = (
            rows[name].to_numpy().reshape(shape) for name in (loss, "bias", "target", "origin")
        )
        self.losses, self.origins = self.cells.mean(axis=2), origins[0, :, 0]
        steps = np.diff(pd.PeriodIndex(self.origins, freq=plan.frequency).asi8)
        self.overlap = math.ceil(rows["horizon"].max() / (steps.min() if steps.size else 1))
        self.is_broken = len(set(steps)) > 1
        baseline = plan.scoring.baselines[0]
        self.baseline = self.models.index(baseline) if baseline in self.models else None

    def results(self) -> Iterator[dict[str, Any]]:
        size = self.origins.size
        testable = size >= FEWEST_ORIGINS and size > self.overlap
        members = evidence.confidence_set(self.losses.T, self.overlap) if testable else None
        for number, model in enumerate(self.models):
            row = {"model": model, "n": size, "mean": self.losses[number].mean(), "ratio": np.nan}
            row |= dict.fromkeys(TESTS, np.nan)
            notes = [SHORT] * (size < ORIGINS_A_HORIZON * self.overlap) + [BROKEN] * self.is_broken
            notes += [PARTIAL] * self.is_partial
            if members is not None:
                row["mcs_p"] = members[number]
            if self.baseline is not None:
                row["ratio"] = row["mean"] / self.losses[self.baseline].mean()
            if testable and self.baseline not in (None, number):
                row |= self._tests(number)
                notes += self._caveats(number)
            yield row | {"notes": "; ".join(notes)}

    @cached_property
    def differences(self) -> Floats:
        """By model and origin, like the next. Negative where a model beats the baseline."""
        return self.losses - self.losses[self.baseline]

    @cached_property
    def fluctuations(self) -> Floats:
        return np.array([evidence.fluctuation(row, self.overlap) for row in self.differences])

    def _tests(self, number: int) -> dict[str, float]:
        differences, found = self.differences[number], {}
        found["dm"], found["dm_p"] = evidence.diebold_mariano(differences, self.overlap)
        found["fluctuation"] = np.fmax.reduce(np.abs(self.fluctuations[number]))
        is_nested = self.models[number] in self.plan.scoring.nested
        if is_nested and self.loss == "squared_error" and self.horizon != OVERALL:
            errors = self.errors[self.baseline, :, 0], self.errors[number, :, 0]
            found["cw"], found["cw_p"] = evidence.clark_west(*errors, self.overlap)
        return found

    def _caveats(self, number: int) -> list[str]:
        model = self.models[number]
        is_nested = (
            model in self.plan.scoring.nested and self.plan.models[model].window == "expanding"
        )
        dates, cell_date = np.unique(self.targets[0], return_inverse=True)
        gaps = self.cells[number] - self.cells[self.baseline]
        by_date = np.bincount(cell_date.ravel(), gaps.ravel())
        largest = np.sort(np.argsort(-np.abs(by_date))[:DRIVING_DATES])
        # They drive the result if over half of the gap, and of its variation, goes with them.
        is_driven = by_date[largest].sum() * by_date.sum() > by_date.sum() ** 2 / 2
        is_driven &= np.sum(by_date[largest] ** 2) > np.sum(by_date**2) / 2
        return [NESTED] * is_nested + [f"driven by {', '.join(dates[largest])}"] * bool(is_driven)


def _complete(rows: pd.DataFrame) -> pd.DataFrame:
    """The horizons that every model has, at the origins that have them all."""
    for key, measure in [("horizon", "nunique"), ("origin", "size")]:
        sizes = rows.groupby(key)["model"].transform(measure)
        rows = rows[sizes == sizes.max()]
    return rows


def compare(plan: Plan, scored: pd.DataFrame) -> dict[str, pd.DataFrame]:
    results, paths = [], []
    for sample, rows in samples(scored, plan.scoring):
        for names, contest in _contests(plan, rows):
            results += [{"sample": sample, **names, **row} for row in contest.results()]
            if sample == WHOLE and contest.baseline is not None:
                paths += _paths(names, contest)
    tables = {"comparisons": pd.DataFrame(results, columns=COLUMNS)}
    return tables | ({"loss_differences": pd.concat(paths, ignore_index=True)} if paths else {})


def _contests(plan: Plan, scored: pd.DataFrame) -> Iterator[tuple[dict[str, Any], Contest]]:
    columns = ["model", "origin", "horizon", "target", "bias", "crps", "squared_error"]
    for variable, rows in scored.groupby("variable", sort=False):
        for loss in ("crps", "squared_error"):
            able = rows.loc[~rows["model"].isin(rows.loc[rows[loss].isna(), "model"]), columns]
            for horizon, part in [(OVERALL, able), *able.groupby("horizon")] if len(able) else []:
                names = {"variable": variable, "horizon": horizon, "loss": loss}
                yield names, Contest(plan, part, horizon, loss)


def _paths(names: dict[str, Any], contest: Contest) -> list[pd.DataFrame]:
    rivals = [n for n in range(len(contest.models)) if n != contest.baseline]
    if not rivals:
        return []
    columns = {
        "model": np.repeat(np.array(contest.models)[rivals], contest.origins.size),
        "origin": np.tile(contest.origins, len(rivals)),
        "cumulative": contest.differences[rivals].cumsum(axis=1).ravel(),
        "fluctuation": contest.fluctuations[rivals].ravel(),
    }
    return [pd.DataFrame(names | columns)]
