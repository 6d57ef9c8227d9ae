"""The report: one HTML file that needs nothing else."""

import base64
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rollcast.evaluation.comparisons import OVERALL
from rollcast.formatting import readable
from rollcast.planning.plan import WHOLE
from rollcast.report.canvas import ScoredRun
from rollcast.report.figures import Drawn
from rollcast.report.flags import flag_lines
from rollcast.report.page import views
from rollcast.store.manifest import BLANK


def render_page(run: ScoredRun, figures: Sequence[Drawn], folder: Path) -> str:
    plan, here = run.plan, Path(__file__).parent
    environment = Environment(
        loader=FileSystemLoader(here),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "quantity": _quantity,
        "number": _number,
        "percent": _percent,
        "p_value": _p_value,
    }
    return environment.get_template("page.html").render(
        plan=plan,
        run=run,
        digest=BLANK,
        overall=OVERALL,
        samples=[WHOLE, *plan.scoring.subsamples],
        figures=figures,
        embedded=lambda stem: base64.b64encode((folder / f"{stem}.svg").read_bytes()).decode(),
        warnings=flag_lines(run.tables["convergence"]),
        verdicts=views.verdicts(run),
        boards=views.leader_boards(run),
        outlooks=views.outlooks(run),
        spreads=views.spreads(run),
        inclusion=views.inclusion(run),
        settings=views.by_setting(run),
        convergence=views.convergence(run),
        energy=views.energy(run),
    )


def _quantity(value: Any, decimals: int = 3, spread: float = math.nan) -> str:
    """A number in a series' units."""
    if pd.isna(value):
        return "\N{EN DASH}"
    return readable(value, decimals, spread).replace("-", "\N{MINUS SIGN}")


def _number(value: Any, decimals: int = 3) -> str:
    """One that has no units, such as a ratio."""
    return _quantity(value, decimals, spread=1)


def _percent(value: Any) -> str:
    return "\N{EN DASH}" if pd.isna(value) else f"{value:.0%}"


def _p_value(value: Any) -> str:
    return "<0.01" if value < 0.005 else _number(value, 2)
