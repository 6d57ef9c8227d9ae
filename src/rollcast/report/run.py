"""Write a run's folder: first its tables, then its figures and manifest."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from rollcast.data.transforms import transformed
from rollcast.evaluation.tables import evaluate
from rollcast.fingerprint import file_digest
from rollcast.report.canvas import Run
from rollcast.report.figures import write_figures
from rollcast.store.atomic import PARTIAL, write_text
from rollcast.store.draws import StoredFit
from rollcast.store.formats import RUN_FORMAT
from rollcast.store.snapshots import read_snapshot
from rollcast.store.tables import read_tables, write_table
from rollcast.study.plan import Fit, Plan


def write_tables(results: Path, plan: Plan, fits: Iterable[tuple[Fit, StoredFit]]) -> None:
    tables = evaluate(plan, _outcomes(results, plan), fits)
    # The workflow takes the scores as the sign that all tables are there.
    for name in sorted(tables, key=lambda name: name == "scores"):
        write_table(results / plan.run_path, name, tables[name])


def write_report(results: Path, plan: Plan) -> None:
    folder = results / plan.run_path
    write_figures(Run(plan, _outcomes(results, plan), read_tables(folder)), folder / "figures")
    write_text(folder / "study.yaml", plan.study_text)
    manifest = folder / "manifest.json"
    own = [path for path in folder.rglob("*.*") if path.suffix != PARTIAL and path != manifest]
    inputs = [plan.plan_path, plan.snapshot_path, *map(plan.draws_path, plan.fits)]
    files = {
        path.relative_to(results / plan.name).as_posix(): file_digest(path)
        for path in [*sorted(own), *(results / name for name in inputs)]
    }
    contents = {"format": RUN_FORMAT, "study": plan.name, "run": plan.key, "source": plan.source}
    write_text(manifest, json.dumps(contents | {"files": files}, indent=1))


def _outcomes(results: Path, plan: Plan) -> pd.DataFrame:
    raw = read_snapshot(results / plan.snapshot_path, plan.frequency)
    return transformed(raw, {name: plan.transforms[name] for name in plan.targets}).loc[
        plan.start :
    ]
