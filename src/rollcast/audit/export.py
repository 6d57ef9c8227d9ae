"""A run as one RO-Crate archive."""

import json
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from rollcast.audit.runs import Run
from rollcast.errors import InputError
from rollcast.planning.plan import Plan
from rollcast.redaction import without_folders, without_secrets
from rollcast.store.atomic import atomically
from rollcast.store.manifest import MANIFEST, REPORT, faults
from rollcast.study.file import parse_yaml

# Tables that hold neither the data nor anything that gives it back. A draw file holds the last
# levels, a forecast's row its outcome, and the report and figures plot the series.
WITHOUT_DATA = {"scores", "subsample_scores", "relative_scores", "comparisons", "energy", "pip"}
WITHOUT_DATA |= {"convergence", "pool_weights", "study", "environment", "columns", "manifest"}
NO_LICENCE = "No licence is granted. Ask the sender, and for the data its publishers, before reuse."
REDACTED = "With folders, logins and recession dates left out, so not as the manifest hashes it."


def export_run(run: Run, archive: Path, with_data: bool, licence: str | None = None) -> int:
    """Returns the number of files. Unpacked, an archive with the data passes `verify`."""
    if archive.exists():
        raise InputError(f"{archive} exists. Choose another name.")
    for name, fault in faults(run.study, run.manifest):
        raise InputError(f"{run.study / name} {fault}, so the run is not exported.")
    plan, crate, redactor = run.plan, ROCrate(), Redactor(run)
    crate.name = f"{plan.name}, run {plan.key}"
    crate.description = f"A rollcast backtest with digest {run.manifest['digest']}."
    crate.description += "" if with_data else " Files that would reveal its data are left out."
    files, redacted = {}, {} if with_data else redactor.files()
    for name, sha256 in (run.manifest["files"] | {f"{plan.run_path}/{MANIFEST}": ""}).items():
        if name in redacted:
            source = BytesIO(redacted[name].encode())
            files[name] = crate.add_file(source, name, properties={"description": REDACTED})
        elif with_data or _holds_no_data(name, plan):
            hashed = {"sha256": sha256} if sha256 and Path(name).name != REPORT else {}
            files[name] = crate.add_file(run.study / name, name, properties=hashed)

    def entity(identifier: str, kind: str, **properties: object) -> ContextEntity:
        return crate.add(ContextEntity(crate, identifier, {"@type": kind, **properties}))

    sources = [
        entity(f"#source-{n}", "File", name=redactor.text(source["name"]), sha256=source["sha256"])
        for n, source in enumerate(plan.sources)
    ]
    action = entity("#run", "CreateAction", name=crate.name)
    action["instrument"] = entity("#rollcast", "SoftwareApplication", name="rollcast")
    action["object"] = [files[f"{plan.run_path}/study.yaml"], files[plan.path], *sources]
    action["result"] = [
        file for name, file in files.items() if name.startswith(("runs/", "draws/", "scenarios/"))
    ]
    crate.root_dataset["mentions"] = action
    terms = {"name": licence or "All rights reserved", "description": licence or NO_LICENCE}
    crate.license = entity(licence or "#licence", "CreativeWork", **terms)
    with atomically(archive) as scratch:
        crate.write_zip(scratch)
    return len(files)


def _holds_no_data(name: str, plan: Plan) -> bool:
    """What a user's model read may be data, or a module of passwords."""
    path = Path(name)
    if path.parts[0] in ("plans", "code"):
        return name not in plan.own_file_paths
    return path.parent.name == plan.key and path.stem in WITHOUT_DATA


class Redactor:
    """A run's records, without what they tell of its user's machine or of its data."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.paths = {source["name"] for source in run.plan.sources}
        self.paths.update(_strings(parse_yaml(run.plan.study_text)))
        self.paths.update(name for model in run.plan.models.values() for name in model.own_files)

    def text(self, text: str) -> str:
        return without_folders(without_secrets(text), self.paths)

    def files(self) -> dict[str, str]:
        """Those that have something to leave out, by name."""
        run, plan = self.run, self.run.plan
        stored = json.loads((run.study / plan.path).read_bytes())
        no_dates = stored | {"scoring": stored["scoring"] | {"recessions": {}}}
        versions = {
            plan.path: (stored, self._json(no_dates)),
            f"{plan.run_path}/{MANIFEST}": (run.manifest, self._json(run.manifest)),
        }
        found = {name: json.dumps(new) for name, (old, new) in versions.items() if new != old}
        if (text := self.text(plan.study_text)) != plan.study_text:
            found[f"{plan.run_path}/study.yaml"] = text
        return found

    def _json(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self.text(key): self._json(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._json(inner) for inner in value]
        return self.text(value) if isinstance(value, str) else value


def _strings(document: Any) -> Iterator[str]:
    if isinstance(document, str):
        yield document
    elif isinstance(document, dict | list):
        for inner in document.values() if isinstance(document, dict) else document:
            yield from _strings(inner)
