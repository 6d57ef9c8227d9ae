"""What all figures share: a run's contents, colours, panels and the time axis."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from rollcast.data.frequencies import PER_YEAR
from rollcast.evaluation.outcomes import Outcomes
from rollcast.planning.plan import Plan

MOST_SHOWN = 12  # models in a figure; the tables hold all
# Okabe and Ito's colours, then some of Paul Tol's: all are safe for colour-blind readers.
PALETTE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9"]
PALETTE += ["#332288", "#999933", "#882255", "#44AA99", "#661100"]
BASELINE_COLOUR = "#555555"
STYLE: Any = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "figure.dpi": 130,
    "figure.titlesize": 11,
    "font.size": 9,
    "grid.color": "#ebebeb",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "svg.fonttype": "none",
    "svg.hashsalt": "rollcast",  # so that a figure's file is the same each time
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "text.parse_math": False,  # a $ in a series' name is text
}

Named = Iterator[tuple[str, Figure]]


@dataclass(frozen=True)
class ScoredRun:
    plan: Plan
    outcomes: Outcomes
    tables: dict[str, pd.DataFrame]

    @cached_property
    def models(self) -> list[str]:
        """Those that figures show: in a large study, the baseline and the best by CRPS."""
        labels = [*self.plan.models, *self.plan.scoring.pools]
        ranked = self.tables["scores"].groupby("model")["crps_ratio"].mean().sort_values().index
        kept = list(dict.fromkeys([self.plan.scoring.baselines[0], *ranked, *labels]))[:MOST_SHOWN]
        return [label for label in labels if label in kept]

    @cached_property
    def colours(self) -> dict[str, str]:
        rivals = [label for label in self.models if label != self.plan.scoring.baselines[0]]
        return dict(zip(rivals, cycle(PALETTE))) | {self.plan.scoring.baselines[0]: BASELINE_COLOUR}

    def rows(self, table: str, **equal: object) -> pd.DataFrame:
        """The shown models' rows with the given values; none if the run has no such table."""
        if table not in self.tables:
            return pd.DataFrame(columns=["model"])
        rows = self.tables[table]
        for column, value in equal.items():
            rows = rows[rows[column] == value]
        return rows[rows["model"].isin(self.models)]

    def years(self, periods: Sequence[str] | pd.Series | pd.Index) -> np.ndarray:
        index = pd.PeriodIndex(periods, freq=self.plan.frequency)
        return 1970 + index.asi8 / PER_YEAR[self.plan.frequency]

    def describe(self, variable: str) -> str:
        return f"{variable} ({self.plan.variables[variable]})"

    def time_axis(self, axes: Axes) -> None:
        """Shade recessions, and tick whole years."""
        axes.locator_params("x", integer=True, nbins="auto", steps=[1, 2, 5, 10], min_n_ticks=1)
        if self.plan.scoring.recessions:
            limits, half = axes.get_xlim(), 0.5 / PER_YEAR[self.plan.frequency]
            axes.fill_between(
                self.years(list(self.plan.scoring.recessions)) - half,
                np.array(list(self.plan.scoring.recessions.values()), float),
                step="post",
                transform=axes.get_xaxis_transform(),
                color="#00000018",
                linewidth=0,
            )
            axes.set_xlim(limits)


def panels(
    count: int,
    title: str,
    columns: int = 3,
    size: tuple[float, float] = (3.4, 2.5),
    share: bool = True,
) -> tuple[Figure, list[Axes]]:
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure((max(size[0] * columns, 7), size[1] * rows + 0.5), layout="constrained")
    figure.suptitle(title, x=0.01, ha="left", fontweight="bold", wrap=True)
    grid = list(figure.subplots(rows, columns, sharey=share, squeeze=False).flat)
    for unused in grid[count:]:
        unused.remove()
    return figure, grid[:count]


def model_legend(figure: Figure, run: ScoredRun, models: Iterable[str]) -> None:
    keys = [Patch(color=run.colours[model], label=model) for model in models]
    figure.legend(handles=keys, loc="outside right center", handlelength=1)


def by_model(rows: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    return [(str(model), part) for model, part in rows.groupby("model", sort=False)]
