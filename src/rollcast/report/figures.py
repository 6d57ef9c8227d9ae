"""Draw and save a run's figures."""

import re
from pathlib import Path
from typing import NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

from rollcast.report import evidence_figures, inclusion_figures, score_figures, series_figures
from rollcast.report.canvas import STYLE, Named, ScoredRun
from rollcast.store.atomic import atomically

FIGURES = {  # by section of the report
    "scores": [
        score_figures.scores_by_horizon,
        evidence_figures.loss_paths,
        score_figures.losses_by_horizon,
    ],
    "calibration": [evidence_figures.calibration],
    "forecasts": [series_figures.fans],
    "inclusion": [inclusion_figures.inclusion_by_lag, inclusion_figures.inclusion_by_origin],
    "fits": [
        series_figures.history,
        series_figures.in_sample_fit,
        series_figures.time_warp,
        series_figures.regimes,
    ],
}


class Drawn(NamedTuple):
    stem: str  # of its files
    section: str
    variable: str | None
    title: str
    place: int  # in the report


def write_figures(run: ScoredRun, folder: Path, share: int, shares: int) -> list[Drawn]:
    """One share of the drawing."""
    tasks: list[tuple[str | None, str, str, Named]] = [
        (variable, f"{stem}-", section, draw(run, variable))  # a generator: nothing is drawn yet
        for variable, stem in file_stems(run.plan.scoring.figures).items()
        for section, drawers in FIGURES.items()
        for draw in drawers
    ]
    tasks.append((None, "", "fits", evidence_figures.pool_weights(run)))
    drawn = []
    with mpl.rc_context(STYLE):
        for place, (variable, prefix, section, figures) in list(enumerate(tasks))[share::shares]:
            for name, figure in figures:
                save_figure(figure, folder / f"{prefix}{name}")
                drawn.append(Drawn(prefix + name, section, variable, figure.get_suptitle(), place))
    return drawn


def save_figure(figure: Figure, stem: Path) -> None:
    for kind, metadata in [("png", None), ("svg", {"Date": None})]:
        with atomically(stem.with_name(f"{stem.name}.{kind}")) as scratch:
            figure.savefig(scratch, format=kind, metadata=metadata)
        figure.set_layout_engine(None)  # laying out is most of the cost, and once is enough


def file_stems(names: list[str]) -> dict[str, str]:
    """Plain names for files, distinct even where letter case is ignored."""
    stems = [re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] or "series" for name in names]
    folded = [stem.casefold() for stem in stems]
    return {
        name: f"{stem}.{number + 1}" if folded.count(stem.casefold()) > 1 else stem
        for number, (name, stem) in enumerate(zip(names, stems, strict=True))
    }
