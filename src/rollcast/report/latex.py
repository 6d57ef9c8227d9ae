"""The main tables as LaTeX, for a paper. They need the booktabs package."""

from pathlib import Path

from rollcast.evaluation.accuracy import SCORES
from rollcast.report.canvas import Run
from rollcast.report.figures import file_stems
from rollcast.store.atomic import write_text

_ESCAPES = {character: f"\\{character}" for character in "&%$#_{}"}
_ESCAPES |= {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_ESCAPES |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}


def write_latex(run: Run, folder: Path) -> None:
    kind = "real-time" if run.plan.real_time else "revised"
    for variable, stem in file_stems(run.plan.scoring.figures).items():
        tables = []
        for source, columns in [("scores", SCORES), ("current", ["q05", "median", "q95"])]:
            rows = run.rows(source, variable=variable)
            for column in columns if len(rows) else []:
                wide = rows.pivot(index="horizon", columns="model", values=column)
                wide = (
                    wide[rows["model"].unique()].rename(columns=_escaped).rename_axis(columns=None)
                )
                if source == "scores":
                    wide.insert(0, "$n$", rows.groupby("horizon")["n"].max())
                what = (
                    column.upper()
                    if source == "scores"
                    else f"{column} from {run.plan.origins[-1]}"
                )
                caption = _escaped(f"{run.describe(variable)}: {what}, {kind} data")
                table = wide.reset_index()
                tables.append(
                    table.to_latex(index=False, float_format="%.3f", na_rep="", caption=caption)
                )
        write_text(folder / f"{stem}.tex", "\n".join(tables))


def _escaped(text: str) -> str:
    return text.translate(str.maketrans(_ESCAPES))
