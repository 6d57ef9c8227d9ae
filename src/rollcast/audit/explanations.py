"""The folder that `diff --output` writes, which records its two runs so that it can be audited."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from rollcast.audit.diff import changed_rows
from rollcast.audit.revisions import explain
from rollcast.audit.runs import Run
from rollcast.audit.trace import Traced, current_fits_behind, row_of
from rollcast.audit.verify import TABLE_TOLERANCE, problems
from rollcast.errors import InputError
from rollcast.fingerprint import file_digest
from rollcast.store.atomic import write_text
from rollcast.store.tables import write_table
from rollcast.workflow.fitting import this_platform

RECORD, TABLE = "revisions.json", "revisions"
KEYS = ["model", "variable", "target", "cause", "series"]
SIDES = ("old", "new")
# On another kind of CPU a refit takes another path, so a part may be off by this share of an sd.
ELSEWHERE = 0.25


class RunRecord(BaseModel):
    folder: str  # from the explanation's, so that both can be moved together
    digest: str


class Record(BaseModel):
    old: RunRecord
    new: RunRecord
    platform: str
    files: dict[str, str]  # each one's SHA-256


def write_explanation(folder: Path, old: Run, new: Run, revisions: pd.DataFrame) -> None:
    tables = {f"changed_{name}": rows for name, rows in changed_rows(old, new).items()}
    tables[TABLE] = revisions
    for name, table in tables.items():
        write_table(folder, name, table)
    paths = [folder / f"{name}.{kind}" for name in tables for kind in ("csv", "parquet")]
    was, now = (
        RunRecord(
            folder=os.path.relpath(run.folder, folder.resolve()), digest=run.manifest["digest"]
        )
        for run in (old, new)
    )
    files = {path.name: file_digest(path) for path in paths if path.exists()}
    record = Record(old=was, new=now, platform=this_platform(), files=files)
    write_text(folder / RECORD, record.model_dump_json(indent=1))


def explanation_at(path: Path) -> Path | None:
    """The folder, if the path is one or its table of revisions."""
    folder = path.parent if path.stem == TABLE and path.is_file() else path
    return folder if (folder / RECORD).is_file() else None


def trace_explanation(folder: Path, row: int | None, chosen: dict[str, Any]) -> list[Traced]:
    """The old run's fits, and the new one's."""
    runs = _read_record(folder)[1]
    if row is not None:
        table = folder / f"{TABLE}.parquet"
        chosen = (
            row_of(pd.read_parquet(table), row, table)[["model", "variable"]].to_dict() | chosen
        )
    return [Traced(run, current_fits_behind(run, chosen)) for run in runs]


def explanation_problems(folder: Path) -> Iterator[str]:
    """Its hashes, its runs, and its parts against a new explanation."""
    record, runs = _read_record(folder)
    found = [
        f"{folder / name} is missing or has changed"
        for name, sha256 in record.files.items()
        if not (path := folder / Path(name).name).is_file() or file_digest(path) != sha256
    ]
    found += [problem for run in runs for problem in problems(run)]
    yield from found
    if found:
        return
    stored = pd.read_parquet(folder / f"{TABLE}.parquet").set_index(KEYS)
    stored, fresh = stored.align(explain(*runs).set_index(KEYS), axis=0)
    allowed = TABLE_TOLERANCE * stored[["old", "new"]].abs().max(axis=1).fillna(0)
    if record.platform != this_platform():
        sds = runs[1].table("current").groupby("variable")["sd"].median()
        allowed += ELSEWHERE * stored.index.get_level_values("variable").map(sds).fillna(0)
    gaps = [(stored[name] - fresh[name]).abs().fillna(0) for name in SIDES]
    gaps.append((stored["change"].fillna(0) - fresh["change"].fillna(0)).abs())
    if np.any(np.max(gaps, axis=0) > allowed):
        yield f"{folder / TABLE}.parquet does not follow from its two runs"


def _read_record(folder: Path) -> tuple[Record, list[Run]]:
    try:
        record = Record.model_validate_json((folder / RECORD).read_bytes())
    except ValidationError:
        raise InputError(f"{folder / RECORD} is damaged. Run `rollcast diff` again.") from None
    runs = []
    for side in (record.old, record.new):
        runs.append(Run((folder / side.folder).resolve()))
        if runs[-1].manifest["digest"] != side.digest:
            raise InputError(f"{runs[-1].folder} is not the run that {folder} explains.")
    return record, runs
