"""Keys for the fits of users' models, which depend on files that only fitting can name.

A fit that reads any leaves a record of them, and is stored under a key that covers them. Planning
follows a record if those files are still the same. If none is, the fit is planned under a
provisional key, and the plan is *settled* when the fit is done.
"""

import json
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path

from rollcast.errors import InputError
from rollcast.fingerprint import digest
from rollcast.models.python.watching import contents_digest
from rollcast.planning.keys import Tasks
from rollcast.planning.plan import KEY_LENGTH, Fit, Plan, own_file_path
from rollcast.store.atomic import write_text
from rollcast.store.sources import write_sources

RECORDS = "files-read"
LARGEST_COPY = 50 * 2**20  # bytes; a larger file is only hashed


def record_files_read(study: Path, provisional: Fit, files: dict[str, str]) -> None:
    name = f"{provisional.inputs}-{digest(files)[:KEY_LENGTH]}.json"
    write_text(study / RECORDS / name, json.dumps(files))


def store_copies(study: Path, folder: Path, files: dict[str, str]) -> None:
    for name, contents in files.items():
        path, copy = folder / name, study / own_file_path(name, contents)
        if copy.exists() or not path.is_file() or path.stat().st_size > LARGEST_COPY:
            continue
        text = path.read_bytes()
        if contents_digest(path) == contents:  # or else the next run refits, and copies it then
            write_sources(copy, {name.replace("../", ""): text})


def following_records(tasks: Tasks, results: Path, folder: Path) -> Plan:
    """The tasks' plan, with each fit rekeyed whose recorded files have not changed."""
    plan, records, read = tasks.plan, defaultdict(list), {}
    if not (own := [fit for fit in plan.fits if plan.models[fit.model].own_code]):
        return plan
    for path in sorted(results.glob(f"*/{RECORDS}/*.json")):
        records[path.stem.partition("-")[0]].append(path)
    as_it_is = cache(lambda name: contents_digest(folder / name))
    for fit in own:
        recorded = (json.loads(path.read_bytes()) for path in records[fit.inputs])
        true = [files for files in recorded if all(as_it_is(n) == files[n] for n in files)]
        if true:
            read[fit] = max(true, key=len)
    return with_files_read(tasks, read)


def with_files_read(tasks: Tasks, read: dict[Fit, dict[str, str]]) -> Plan:
    """The tasks' plan, with keys that cover the files that these fits read."""
    plan = tasks.plan
    by_model = {label: dict(model.own_files) for label, model in plan.models.items()}
    for fit, files in read.items():
        for name, contents in files.items():
            if by_model[fit.model].setdefault(name, contents) != contents and name.endswith(".py"):
                raise InputError(f"{name} has changed since this run was planned. Run it again.")
    return replace(
        plan,
        fits=[tasks.keyed(fit, read[fit]) if fit in read else fit for fit in plan.fits],
        models={
            label: replace(model, own_files=dict(sorted(by_model[label].items())))
            for label, model in plan.models.items()
        },
    )


def edited_files(plan: Plan, folder: Path) -> dict[str, list[str]]:
    """For each model of an earlier plan, those that it read and that are no longer the same."""
    return {
        label: [n for n, was in model.own_files.items() if contents_digest(folder / n) != was]
        for label, model in plan.models.items()
    }
