"""The last two stages of a run: its figures; then its page, and the manifest that seals it."""

import json
import platform
from importlib.metadata import distributions
from pathlib import Path

from rollcast.evaluation.run import stored_outcomes
from rollcast.planning.plan import Plan
from rollcast.report.canvas import ScoredRun
from rollcast.report.columns import describe_tables
from rollcast.report.figures import Drawn, write_figures
from rollcast.report.latex import write_latex
from rollcast.report.page import render_page
from rollcast.store.atomic import write_text
from rollcast.store.manifest import FIGURE_LIST, MANIFEST, REPORT, seal
from rollcast.store.tables import read_tables


def draw_share(study: Path, plan: Plan, share: int, shares: int) -> list[Drawn]:
    return write_figures(_run(study, plan), study / plan.run_path / "figures", share, shares)


def list_figures(study: Path, plan: Plan, shares: list[list[Drawn]]) -> None:
    figures = sorted((figure for share in shares for figure in share), key=lambda f: f.place)
    listed = json.dumps([figure._asdict() for figure in figures], indent=1)
    write_text(study / plan.run_path / FIGURE_LIST, listed)


def write_report(study: Path, plan: Plan) -> None:
    folder, run = study / plan.run_path, _run(study, plan)
    figures = [Drawn(**figure) for figure in json.loads((folder / FIGURE_LIST).read_bytes())]
    write_latex(run, folder / "latex")
    write_text(folder / "study.yaml", plan.study_text)
    write_text(folder / "environment.txt", _environment())
    write_text(folder / "columns.md", describe_tables(plan, run.tables))
    drawn = {figure.stem: figure.variable for figure in figures}
    about = {"study": plan.name, "run": plan.key, "sources": plan.sources, "figures": drawn}
    page = render_page(run, figures, folder / "figures")
    seal(study, plan.run_path, _files_of(study, plan), page, about)


def _files_of(study: Path, plan: Plan) -> list[str]:
    """All that a run is made of, but for its page and its manifest."""
    own = sorted((study / plan.run_path).rglob("[!.]*.*"))
    files = [p.relative_to(study).as_posix() for p in own if p.name not in (MANIFEST, REPORT)]
    files += [plan.path, plan.snapshot_path, *plan.code_paths, *(fit.path for fit in plan.fits)]
    optional = [*plan.own_file_paths, *(fit.posterior_path for fit in plan.fits)]
    return files + [name for name in optional if (study / name).exists()]


def _run(study: Path, plan: Plan) -> ScoredRun:
    return ScoredRun(plan, stored_outcomes(study, plan), read_tables(study / plan.run_path))


def _environment() -> str:
    """As a requirements file."""
    system = f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    packages = sorted({f"{package.name}=={package.version}" for package in distributions()})
    return "\n".join([system, *packages, ""])
