"""Write a run's folder: first its tables, then its figures, report and manifest.

Each of the two stages is done in shares, which can run side by side, and is then put together.
"""

import platform
from importlib.metadata import distributions
from pathlib import Path

from rollcast.evaluation.collect import Collector, Reader, Tables
from rollcast.evaluation.columns import describe_tables
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.tables import summarise
from rollcast.planning.plan import Plan
from rollcast.report.canvas import Run
from rollcast.report.figures import Drawn, write_figures
from rollcast.report.latex import write_latex
from rollcast.report.page import render_page
from rollcast.store.atomic import write_text
from rollcast.store.manifest import MANIFEST, REPORT, seal
from rollcast.store.snapshots import read_snapshot
from rollcast.store.tables import read_tables, write_table


def collect_share(study: Path, plan: Plan, read: Reader, share: int, shares: int) -> Tables:
    first, end = (len(plan.origins) * part // shares for part in (share, share + 1))
    return Collector(plan, _outcomes(study, plan), read).tables(plan.origins[first:end])


def write_tables(study: Path, plan: Plan, shares: list[Tables]) -> None:
    tables = summarise(plan, _outcomes(study, plan), shares)
    # The workflow takes the scores as the sign that all tables are there.
    for name in sorted(tables, key=lambda name: name == "scores"):
        write_table(study / plan.run_path, name, tables[name])


def draw_share(study: Path, plan: Plan, share: int, shares: int) -> dict[int, list[Drawn]]:
    return write_figures(_run(study, plan), study / plan.run_path / "figures", share, shares)


def write_report(study: Path, plan: Plan, shares: list[dict[int, list[Drawn]]]) -> None:
    folder, run = study / plan.run_path, _run(study, plan)
    by_place = {place: drawn for share in shares for place, drawn in share.items()}
    figures = [figure for place in sorted(by_place) for figure in by_place[place]]
    write_latex(run, folder / "latex")
    write_text(folder / "study.yaml", plan.study_text)
    write_text(folder / "environment.txt", _environment())
    write_text(folder / "columns.md", describe_tables({k: list(t) for k, t in run.tables.items()}))
    own = sorted(path for path in folder.rglob("[!.]*.*") if path.name not in (MANIFEST, REPORT))
    files = [path.relative_to(study).as_posix() for path in own]
    files += [plan.path, plan.snapshot_path, *plan.code_paths, *(fit.path for fit in plan.fits)]
    drawn = {figure.stem: figure.variable for figure in figures}
    about = {"study": plan.name, "run": plan.key, "sources": plan.sources, "figures": drawn}
    seal(study, plan.run_path, files, render_page(run, figures, folder / "figures"), about)


def _run(study: Path, plan: Plan) -> Run:
    return Run(plan, _outcomes(study, plan), read_tables(study / plan.run_path))


def _outcomes(study: Path, plan: Plan) -> Outcomes:
    return Outcomes(plan, read_snapshot(study / plan.snapshot_path, plan.frequency))


def _environment() -> str:
    """As a requirements file."""
    system = f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    packages = sorted({f"{package.name}=={package.version}" for package in distributions()})
    return "\n".join([system, *packages, ""])
