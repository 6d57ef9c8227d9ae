"""The fits that a reader should not rely on."""

import pandas as pd

from rollcast.errors import some
from rollcast.planning.plan import models_behind
from rollcast.report.summary.stored import ScoredRun
from rollcast.report.words import Name, Sentence, listed, say


def flag_sentences(convergence: pd.DataFrame) -> list[Sentence]:
    """One for each problem, with the models and origins that have it."""
    flagged = convergence[convergence["problems"] != ""]
    if flagged.empty:
        return []
    problems = flagged.assign(problem=flagged["problems"].str.split("; ")).explode("problem")
    fits = convergence["model"].value_counts()
    sentences = []
    for problem, rows in problems.groupby("problem", sort=False):
        by_model = rows.groupby("model", sort=False)["origin"]
        places = [_place(model, list(origins), fits[model]) for model, origins in by_model]
        # The origins come first, or a flag on an old fit would read as one on today's forecast.
        sentences.append(say("For {}, {}.", listed(places, 8), problem))
    return sentences


def _place(model: str, origins: list[str], fits: int) -> Sentence:
    if len(origins) == fits > 1:
        return say("{} in all its fits", Name(model))
    newest_first = some(sorted(set(origins), reverse=True))
    return say("{} at {} ({} fits)", Name(model), newest_first, f"{len(origins)} of {fits}")


def flagged_at(run: ScoredRun, origin: str, as_of: int) -> dict[tuple[str, str], str]:
    """Why a forecast is flagged, by model and variable. A pool has its members' flags."""
    fits = run.table("convergence")
    fits = fits[(fits["origin"] == origin) & (fits["as_of"] == as_of) & (fits["problems"] != "")]
    found = {}
    for model, series, problems in fits[["model", "variable", "problems"]].itertuples(index=False):
        pools = [name for name, p in run.plan.scoring.pools.items() if model in models_behind(p)]
        for variable, source in run.outcomes.sources.items():
            if series in ("", source):
                found[model, variable] = problems
                found |= {(pool, variable): f"for its member {model}, {problems}" for pool in pools}
    return found
