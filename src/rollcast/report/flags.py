"""The fits that a reader should not rely on, as the run's output and the page name them."""

import pandas as pd

from rollcast.errors import some


def flag_lines(convergence: pd.DataFrame) -> list[str]:
    """One for each problem, with the models and origins that have it."""
    flagged = convergence[convergence["problems"] != ""]
    problems = flagged.assign(problem=flagged["problems"].str.split("; ")).explode("problem")
    fits = convergence["model"].value_counts()
    lines = []
    for problem, rows in problems.groupby("problem", sort=False):
        places = [
            f"{model} at {some(sorted(set(own['origin']), reverse=True), 6)} "
            f"({len(own)} of {fits[model]} fits)"
            for model, own in rows.groupby("model", sort=False)
        ]
        lines.append(f"{problem[0].upper()}{problem[1:]}. This affects {some(places, 8)}.")
    return lines
