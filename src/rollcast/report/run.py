"""Write a run's folder: first its tables, then its figures, report and manifest."""

import platform
from importlib.metadata import distributions
from pathlib import Path

from rollcast.evaluation.collect import Reader
from rollcast.evaluation.columns import describe_tables
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.tables import evaluate
from rollcast.report.canvas import Run
from rollcast.report.figures import write_figures
from rollcast.report.latex import write_latex
from rollcast.report.page import render_page
from rollcast.store.atomic import write_text
from rollcast.store.manifest import MANIFEST, REPORT, seal
from rollcast.store.snapshots import read_snapshot
from rollcast.store.tables import read_tables, write_table
from rollcast.study.plan import Plan


def write_tables(study: Path, plan: Plan, read: Reader) -> None:
    tables = evaluate(plan, _outcomes(study, plan), read)
    # The workflow takes the scores as the sign that all tables are there.
    for name in sorted(tables, key=lambda name: name == "scores"):
        write_table(study / plan.run_path, name, tables[name])


def write_report(study: Path, plan: Plan) -> None:
    folder = study / plan.run_path
    run = Run(plan, _outcomes(study, plan), read_tables(folder))
    figures = write_figures(run, folder / "figures")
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


def _outcomes(study: Path, plan: Plan) -> Outcomes:
    return Outcomes(plan, read_snapshot(study / plan.snapshot_path, plan.frequency))


def _environment() -> str:
    """As a requirements file."""
    system = f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    packages = sorted({f"{package.name}=={package.version}" for package in distributions()})
    return "\n".join([system, *packages, ""])
