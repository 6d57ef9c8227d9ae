"""The main tables as LaTeX, for a paper. They need the booktabs package."""

import math
from functools import partial
from pathlib import Path

import pandas as pd

from rollcast.evaluation.accuracy import SCORES
from rollcast.formatting import readable
from rollcast.report.canvas import ScoredRun
from rollcast.report.figures import file_stems
from rollcast.store.atomic import write_text

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}


def write_latex(run: ScoredRun, folder: Path) -> None:
    kind, origin = run.plan.data_kind, run.plan.origins[-1]
    captions = {("scores", score): score.upper() for score in SCORES}
    captions |= {("current", name): f"{name} from {origin}" for name in ("q05", "median", "q95")}
    for variable, stem in file_stems(run.plan.scoring.figures).items():
        tables = [
            _by_horizon(rows, column, f"{run.describe(variable)}: {caption}, {kind} data")
            for (table, column), caption in captions.items()
            if len(rows := run.rows(table, variable=variable))
        ]
        write_text(folder / f"{stem}.tex", "\n".join(tables))


def _by_horizon(rows: pd.DataFrame, column: str, caption: str) -> str:
    wide = rows.pivot(index="horizon", columns="model", values=column)[rows["model"].unique()]
    wide = wide.rename(columns=_escaped).rename_axis(columns=None)
    if "n" in rows:
        wide.insert(0, "$n$", rows.groupby("horizon")["n"].max())
    spread = (rows["q95"] - rows["q05"]).median() if "q05" in rows else math.nan
    show = partial(readable, spread=spread)
    style = {"index": False, "float_format": show, "na_rep": "", "caption": _escaped(caption)}
    return str(wide.reset_index().to_latex(**style))


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))
