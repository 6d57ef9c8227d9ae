"""The last stage of a run: its figures and its page, and the manifest that seals it."""

import json
import platform
import re
from collections.abc import Sequence
from importlib.metadata import Distribution, distributions
from pathlib import Path

from rollcast.planning.plan import Plan
from rollcast.report.charts.files import file_stems, save_chart
from rollcast.report.columns import describe_tables
from rollcast.report.console import console_text
from rollcast.report.figures import Figure, figures_of
from rollcast.report.latex import latex_tables
from rollcast.report.page.report import render_report
from rollcast.report.summary import summarise
from rollcast.report.summary.stored import ScoredRun
from rollcast.store.atomic import write_text
from rollcast.store.manifest import FIGURE_LIST, MANIFEST, REPORT, SUMMARY, seal


def write_report(study: Path, plan: Plan) -> None:
    folder, summary = study / plan.run_path, summarise(ScoredRun.read(study, plan))
    figures, stems = list(figures_of(summary)), file_stems(plan.scoring.figures)
    _write_figures(folder, figures, plan.scoring.figure_formats)
    for variable in summary.variables:
        if stem := stems.get(variable.name):
            write_text(folder / "latex" / f"{stem}.tex", latex_tables(summary, variable))
    write_text(folder / SUMMARY, console_text(summary))
    write_text(folder / "study.yaml", plan.study_text)
    write_text(folder / "environment.txt", _environment())
    write_text(folder / "columns.md", describe_tables(plan, summary.run.tables))
    drawn = {figure.stem: figure.variable for figure in figures if figure.stem}
    about = {"study": plan.name, "run": plan.key, "sources": plan.sources, "figures": drawn}
    seal(study, plan.run_path, _files_of(study, plan), render_report(summary, figures), about)


def _write_figures(folder: Path, figures: Sequence[Figure], other_formats: Sequence[str]) -> None:
    listed = []
    for chart, variable, section, stem in figures:
        if stem:
            save_chart(chart, folder / "figures", stem, other_formats)
            listed.append(
                {"stem": stem, "section": section, "variable": variable, "title": chart.title}
            )
    write_text(folder / FIGURE_LIST, json.dumps(listed, indent=1))


def _files_of(study: Path, plan: Plan) -> list[str]:
    """All that a run is made of, but for its page and its manifest."""
    own = sorted((study / plan.run_path).rglob("[!.]*.*"))
    files = [p.relative_to(study).as_posix() for p in own if p.name not in (MANIFEST, REPORT)]
    files += [plan.path, plan.snapshot_path, *plan.code_paths, *(fit.path for fit in plan.fits)]
    optional = [
        *plan.own_file_paths,
        *plan.scenario_paths,
        *(fit.posterior_path for fit in plan.fits),
    ]
    return files + [name for name in optional if (study / name).exists()]


def _environment() -> str:
    """As a requirements file."""
    system = f"# Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    packages = sorted({_requirement(package) for package in distributions()})
    return "\n".join([system, *packages, ""])


def _requirement(package: Distribution) -> str:
    """`package.name` would parse the whole of its long description."""
    text = package.read_text("METADATA") or ""
    found = dict(reversed(re.findall(r"^(Name|Version): (.+)$", text[:1000], re.MULTILINE)))
    return "{Name}=={Version}".format_map(found if len(found) == 2 else package.metadata)
