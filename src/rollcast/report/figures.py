"""Draw and save a run's figures."""

import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

from rollcast.report import inclusion_figures, score_figures, series_figures
from rollcast.report.canvas import MOST_SHOWN, STYLE, Run
from rollcast.store.atomic import atomically

FIGURES = [
    series_figures.history,
    score_figures.scores_by_horizon,
    score_figures.losses_by_horizon,
    series_figures.fans,
    series_figures.in_sample_fit,
    series_figures.time_warp,
    series_figures.regimes,
    inclusion_figures.inclusion_by_lag,
    inclusion_figures.inclusion_by_origin,
]


def write_figures(run: Run, folder: Path) -> None:
    with mpl.rc_context(STYLE):
        for variable, stem in file_stems(run.plan.targets[:MOST_SHOWN]).items():
            for draw in FIGURES:
                for name, figure in draw(run, variable):
                    save_figure(figure, folder / f"{stem}-{name}.png")


def save_figure(figure: Figure, path: Path) -> None:
    with atomically(path) as scratch:
        figure.savefig(scratch, format="png")


def file_stems(names: list[str]) -> dict[str, str]:
    """Plain names for files, distinct even where letter case is ignored."""
    stems = [re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] or "series" for name in names]
    folded = [stem.casefold() for stem in stems]
    return {
        name: f"{stem}.{number + 1}" if folded.count(stem.casefold()) > 1 else stem
        for number, (name, stem) in enumerate(zip(names, stems, strict=True))
    }
