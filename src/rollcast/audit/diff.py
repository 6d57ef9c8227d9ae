"""What changed between two runs, and what that did to their scores and forecasts."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.audit.runs import Run
from rollcast.evaluation.accuracy import SCORES
from rollcast.planning.changes import Changes

MOST_SHOWN = 12
COMPARED = {  # the columns that match rows, those that are compared, and the one that ranks them
    "scores": (["model", "variable", "horizon"], ["n", *SCORES], "rmse"),
    "forecasts": (
        ["model", "variable", "target", "origin"],
        ["mean", "q05", "q95", "actual"],
        "mean",
    ),
    "latest": (["model", "variable", "target"], ["origin", "mean", "q05", "q95"], "mean"),
}
HEADINGS = {
    "scores": "Scores",
    "latest": "The latest forecast of each period",
    "forecasts": "Forecasts from the same origin",
}


def changed_rows(old: Run, new: Run) -> dict[str, pd.DataFrame]:
    """For each comparison, the rows that both runs have and that differ, largest change first."""
    before, after, found = _tables(old), _tables(new), {}
    for name in HEADINGS:
        keys, columns, ranking = COMPARED[name]
        both = before[name][keys + columns].merge(
            after[name][keys + columns], on=keys, suffixes=("_old", "_new")
        )
        pairs = [(both[f"{column}_old"], both[f"{column}_new"]) for column in columns]
        differs = np.any([(a != b) & (a.notna() | b.notna()) for a, b in pairs], axis=0)
        size = (both[f"{ranking}_new"] - both[f"{ranking}_old"]).abs()[differs]
        order = keys + [f"{column}_{side}" for column in columns for side in ("old", "new")]
        found[name] = both.loc[size.sort_values(ascending=False, kind="stable").index, order]
    return found


def _tables(run: Run) -> dict[str, pd.DataFrame]:
    forecasts = run.table("forecasts")
    latest = forecasts.sort_values("origin").drop_duplicates(COMPARED["latest"][0], keep="last")
    return {"scores": run.table("scores"), "forecasts": forecasts, "latest": latest}


def describe_diff(old: Run, new: Run) -> Iterator[str]:
    changes = Changes(old.plan, old.vintages, new.plan, new.vintages)
    yield f"From run {old.plan.key} to run {new.plan.key}"
    causes = {
        "Data": changes.in_data(),
        "Settings": changes.in_settings(),
        "Code": changes.in_code(),
    }
    for heading, lines in causes.items():
        yield f"\n{heading}:" if lines else f"\n{heading}: no change"
        yield from (f"  {line}" for line in lines[:MOST_SHOWN])
        if len(lines) > MOST_SHOWN:
            yield f"  and {len(lines) - MOST_SHOWN} more"
    for name, rows in changed_rows(old, new).items():
        if rows.empty:
            yield f"\n{HEADINGS[name]}: no change"
            continue
        shown = f", of which the largest {MOST_SHOWN}" if len(rows) > MOST_SHOWN else ""
        yield f"\n{HEADINGS[name]}: {len(rows)} changed{shown}"
        yield rows.head(MOST_SHOWN).to_string(index=False, float_format="{:.3f}".format, na_rep="")
