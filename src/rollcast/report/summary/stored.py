"""A run's plan, data and tables, as they were stored."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd

from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.run import stored_outcomes
from rollcast.planning.plan import Plan
from rollcast.store.tables import read_tables


@dataclass(frozen=True)
class ScoredRun:
    plan: Plan
    outcomes: Outcomes
    tables: dict[str, pd.DataFrame]

    @classmethod
    def read(cls, study: Path, plan: Plan) -> Self:
        return cls(plan, stored_outcomes(study, plan), read_tables(study / plan.run_path))

    @cached_property
    def months(self) -> list[int]:
        """The values of `as_of` that were scored; 0 alone if the study has none."""
        scores = self.tables["scores"]
        return sorted(map(int, set(scores.get("as_of", [])))) or [0]

    @cached_property
    def month(self) -> int:
        """The one whose data is most like the current forecast's, of those with a nowcast."""
        scores, now = self.table("scores"), self.plan.current_fits[0].as_of
        months = sorted(set(scores.loc[scores["horizon"] == 1, "as_of"].tolist())) or self.months
        return int(min(months, key=lambda month: abs(month - now)))

    def seen_at(self, variable: str, origin: str, as_of: int) -> pd.Series:
        """A variable up to an origin, in the vintage that the fits of that origin had."""
        outcomes = self.outcomes
        if variable not in outcomes.values:
            return outcomes.history(variable)
        vintage = next(f.vintage for f in self.plan.fits if (f.origin, f.as_of) == (origin, as_of))
        values = outcomes.values[variable][:, outcomes.columns[vintage]]
        return pd.Series(values, outcomes.periods).loc[self.plan.start : origin].dropna()

    def table(self, name: str) -> pd.DataFrame:
        """Always with `as_of`. A table that the run lacks has no rows."""
        table = self.tables.get(name, pd.DataFrame({"model": []}))
        return table if "as_of" in table else table.assign(as_of=0)

    def rows(self, name: str, **equal: object) -> pd.DataFrame:
        """Those with the given values, in the month that figures show."""
        rows = self.tables.get(name, pd.DataFrame({"model": []}))
        if rows.empty:
            return rows
        if "as_of" in rows:
            equal = {"as_of": self.month} | equal
        for column, value in equal.items():
            rows = rows[rows[column] == value]
        return rows


def records[Record](
    table: pd.DataFrame, kind: Callable[..., Record], by: Sequence[str]
) -> dict[Any, list[Record]]:
    """The rows as named tuples of that kind, by the values of some columns.

    A field that the table lacks, as an older run's may, is NaN.
    """
    fields = kind._fields  # type: ignore[attr-defined]
    columns = table.reindex(columns=list(dict.fromkeys([*by, *fields])))
    keys, values = (
        zip(*(columns[name].tolist() for name in part), strict=True) for part in (by, fields)
    )
    found = defaultdict(list)
    for key, row in zip(keys, values, strict=True):
        found[key].append(kind(*row))
    return dict(found)
