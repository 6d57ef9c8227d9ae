"""The report: one HTML file that needs nothing else."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rollcast.evaluation.comparisons import OVERALL
from rollcast.planning.plan import WHOLE
from rollcast.report.canvas import Run
from rollcast.report.figures import Drawn
from rollcast.report.page import views
from rollcast.report.verdict import convergence_warnings
from rollcast.store.manifest import BLANK


def render_page(run: Run, figures: Sequence[Drawn], folder: Path) -> str:
    plan, here = run.plan, Path(__file__).parent
    environment = Environment(
        loader=FileSystemLoader(here),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": _number, "percent": _percent, "p_value": _p_value}
    return environment.get_template("page.html").render(
        plan=plan,
        run=run,
        digest=BLANK,
        overall=OVERALL,
        samples=[WHOLE, *plan.scoring.subsamples],
        figures=figures,
        embedded=lambda stem: base64.b64encode((folder / f"{stem}.svg").read_bytes()).decode(),
        warnings=convergence_warnings(run.tables["convergence"]),
        verdicts=views.verdicts(run),
        boards=views.leader_boards(run),
        outlooks=views.outlooks(run),
        inclusion=views.inclusion(run),
        settings=views.by_setting(run),
        convergence=views.convergence(run),
        energy=views.energy(run),
    )


def _number(value: Any, digits: int = 3) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    is_plain = value == 0 or 0.005 <= abs(value) < 1e6
    return f"{value:.{digits}{'f' if is_plain else 'g'}}".replace("-", "\N{MINUS SIGN}")


def _percent(value: Any) -> str:
    return "\N{EN DASH}" if pd.isna(value) else f"{value:.0%}"


def _p_value(value: Any) -> str:
    return "<0.01" if value < 0.005 else _number(value, 2)
