"""The list of a run's files with their hashes, under one digest."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rollcast.errors import InputError
from rollcast.fingerprint import digest, file_digest
from rollcast.store.atomic import atomically, write_text
from rollcast.store.formats import RUN_FORMAT

# Each stage writes one of these last, as the sign that it has finished.
SCORES, FIGURE_LIST = "scores.parquet", "figures.json"
SCENARIO_TABLES, SCENARIO_CHECKS = ("scenarios", "scenario_checks"), "scenario_checks.parquet"
REPORT, MANIFEST = "report.html", "manifest.json"
SUMMARY = "summary.txt"  # what a finished run prints
# The report prints the digest that covers it, so it is hashed with this in the digest's place.
BLANK = "0" * 64


def seal(study: Path, run: str, files: list[str], report: str, about: dict[str, Any]) -> None:
    """Write the report and then the manifest into `run`. Paths are within `study`."""
    hashes = {name: file_digest(study / name) for name in files}
    hashes[f"{run}/{REPORT}"] = hashlib.sha256(report.encode()).hexdigest()
    contents = {"format": RUN_FORMAT, **about, "files": hashes}
    with atomically(study / run / REPORT) as scratch:
        scratch.write_bytes(report.replace(BLANK, digest(contents)).encode())
    write_text(study / run / MANIFEST, _as_text(contents))


def read_manifest(run: Path) -> dict[str, Any]:
    path = run / MANIFEST
    try:
        text = path.read_text(encoding="utf-8")
        manifest: dict[str, Any] = json.loads(text)
        intact = text == _as_text({key: manifest[key] for key in manifest if key != "digest"})
    except FileNotFoundError:
        raise InputError(f"{run} is not a finished run: it has no {MANIFEST}.") from None
    except ValueError, TypeError:
        intact = False
    if not intact:
        raise InputError(f"{path} does not match its digest.")
    if any(Path(name).is_absolute() or ".." in Path(name).parts for name in manifest["files"]):
        raise InputError(f"{path} names a file outside its study.")
    return manifest


def faults(study: Path, manifest: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Each file that is missing or changed, and which of the two."""
    for name, expected in manifest["files"].items():
        if not (study / name).is_file():
            yield name, "is missing"
        elif _hash(study / name, manifest["digest"]) != expected:
            yield name, "has changed"


def _hash(path: Path, run_digest: str) -> str:
    if path.name != REPORT:
        return file_digest(path)
    return hashlib.sha256(
        path.read_bytes().replace(run_digest.encode(), BLANK.encode())
    ).hexdigest()


def _as_text(contents: dict[str, Any]) -> str:
    return json.dumps({"digest": digest(contents), **contents}, indent=1)
