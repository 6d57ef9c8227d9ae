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

OVERALL = 0  # as a horizon: every forecast at the horizons that the models share
FEWEST_ORIGINS = 5  # for any test at all
# Below either of these a test is reported, but has too little to go on.
ENOUGH_ORIGINS, ENOUGH_OVERLAPS = 10, 5
DRIVING_DATES = 3
SHORT = "too few origins for a reliable test"
NESTED = "Diebold-Mariano is conservative when a model nests the baseline in expanding windows"
BROKEN = "the origins are not consecutive, as the tests assume"
PARTIAL = "only the horizons that every model has"
TESTS = ["dm", "dm_p", "cw", "cw_p", "mcs_p", "fluctuation"]
COLUMNS = ["sample", "variable", "horizon", "loss", "model", "n", "mean", "ratio", *TESTS, "notes"]


class Contest:
    """The models' losses on one sample of one variable, at one horizon or overall.

    A *cell* is an origin and a horizon. Every model has every cell.
    """

    def __init__(
        self, plan: Plan, rows: pd.DataFrame, loss: str, nested: set[str], notes: list[str]
    ) -> None:
        self.plan, self.nested, self.loss = plan, nested, loss
        model, labels = pd.factorize(rows["model"])
        origin, self.origins = pd.factorize(rows["origin"], sort=True)
        cell_order = origin * (plan.horizons + 1) + rows["horizon"].to_numpy()
        _, first_rows, cell = np.unique(cell_order, return_index=True, return_inverse=True)
        self.models, self.targets = list(labels), rows["target"].to_numpy()[first_rows]
        self.cell_losses, self.errors = np.full((2, len(labels), first_rows.size), np.nan)
        self.cell_losses[model, cell], self.errors[model, cell] = rows[loss], rows["bias"]
        # An origin counts by its cells in the sample, so these have the mean of all cells.
        totals = np.array([np.bincount(origin[first_rows], each) for each in self.cell_losses])
        self.losses = totals * (self.origins.size / first_rows.size)

        steps = np.diff(pd.PeriodIndex(self.origins, freq=plan.frequency).asi8)
        self.overlap = math.ceil(rows["horizon"].max() / (steps.min() if steps.size else 1))
        self.notes = list(notes)
        if self.origins.size < max(ENOUGH_ORIGINS, ENOUGH_OVERLAPS * self.overlap):
            self.notes.append(SHORT)
        if len(set(steps)) > 1:
            self.notes.append(BROKEN)
        baseline = plan.scoring.baselines[0]
        self.baseline = self.models.index(baseline) if baseline in self.models else None

    def results(self, horizon: int) -> Iterator[dict[str, Any]]:
        size = self.origins.size
        testable = size >= FEWEST_ORIGINS and size > self.overlap
        members = evidence.confidence_set(self.losses.T, self.overlap) if testable else None
        for number, model in enumerate(self.models):
            row = {"model": model, "n": size, "mean": self.losses[number].mean(), "ratio": np.nan}
            row |= dict.fromkeys(TESTS, np.nan)
            notes = list(self.notes)
            if members is not None:
                row["mcs_p"] = members[number]
            if self.baseline is not None:
                row["ratio"] = row["mean"] / self.losses[self.baseline].mean()
            if testable and self.baseline not in (None, number):
                row |= self._tests(number, horizon)
                notes += self._caveats(number)
            yield row | {"notes": "; ".join(notes)}

    @cached_property
    def differences(self) -> Floats:
        """By model and origin, like the next. Negative where a model beats the baseline."""
        return self.losses - self.losses[self.baseline]

    @cached_property
    def fluctuations(self) -> Floats:
        return np.array([evidence.fluctuation(row, self.overlap) for row in self.differences])

    def _tests(self, number: int, horizon: int) -> dict[str, float]:
        differences, found = self.differences[number], {}
        found["dm"], found["dm_p"] = evidence.diebold_mariano(differences, self.overlap)
        found["fluctuation"] = np.fmax.reduce(np.abs(self.fluctuations[number]))
        is_nested = self.models[number] in self.nested
        if is_nested and self.loss == "squared_error" and horizon != OVERALL:
            errors = self.errors[self.baseline], self.errors[number]
            found["cw"], found["cw_p"] = evidence.clark_west(*errors, self.overlap)
        return found

    def _caveats(self, number: int) -> Iterator[str]:
        model = self.models[number]
        if model in self.nested and self.plan.models[model].window == "expanding":
            yield NESTED
        dates, cell_date = np.unique(self.targets, return_inverse=True)
        by_date = np.bincount(cell_date, self.cell_losses[number] - self.cell_losses[self.baseline])
        largest = np.sort(np.argsort(-np.abs(by_date))[:DRIVING_DATES])
        # They drive the result if over half of the gap, and of its variation, goes with them.
        has_the_gap = by_date[largest].sum() * by_date.sum() > by_date.sum() ** 2 / 2
        if has_the_gap and np.sum(by_date[largest] ** 2) > np.sum(by_date**2) / 2:
            yield f"driven by {', '.join(dates[largest])}"


def at_shared_horizons(rows: pd.DataFrame) -> pd.DataFrame:
    """The horizons that every model has; or if there are none, the models that have them all."""
    models_there = rows.groupby("horizon")["model"].transform("nunique")
    if len(shared := rows[models_there == rows["model"].nunique()]):
        return shared
    return rows[rows.groupby("model")["horizon"].transform("nunique") == rows["horizon"].nunique()]


def compare(
    plan: Plan, scored: pd.DataFrame, nested: dict[str, set[str]]
) -> dict[str, pd.DataFrame]:
    """`nested` has, for each variable, the models that nest the baseline."""
    results, paths = [], []
    for sample, rows in samples(scored, plan.scoring):
        for names, contest in _contests(plan, rows, nested):
            found = contest.results(names["horizon"])
            results += [{"sample": sample, **names, **row} for row in found]
            if sample == WHOLE and contest.baseline is not None:
                paths += _paths(names, contest)
    tables = {"comparisons": pd.DataFrame(results, columns=COLUMNS)}
    return tables | ({"loss_differences": pd.concat(paths, ignore_index=True)} if paths else {})


def _contests(
    plan: Plan, scored: pd.DataFrame, nested: dict[str, set[str]]
) -> Iterator[tuple[dict[str, Any], Contest]]:
    columns = ["model", "origin", "horizon", "target", "bias", "crps", "squared_error"]
    for variable, rows in scored.groupby("variable", sort=False):
        for loss in ("crps", "squared_error"):
            able = rows.loc[~rows["model"].isin(rows.loc[rows[loss].isna(), "model"]), columns]
            for horizon, part in [(OVERALL, at_shared_horizons(able)), *able.groupby("horizon")]:
                if part.empty:
                    continue
                names = {"variable": variable, "horizon": horizon, "loss": loss}
                is_partial = horizon == OVERALL and set(part["horizon"]) != set(able["horizon"])
                notes = [PARTIAL] if is_partial else []
                yield names, Contest(plan, part, loss, nested[variable], notes)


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
