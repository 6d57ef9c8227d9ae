"""A study's `latest`: a link to its latest run, or a copy where the system has no links."""

import filecmp
import shutil
import time
from pathlib import Path

from rollcast.planning.history import LATEST
from rollcast.store.atomic import atomically, copy_file


def link_latest(study: Path, run_path: str) -> None:
    latest, run = study / LATEST, study / run_path
    if latest.is_dir() and not latest.is_symlink():
        _clear_copy(latest)
    try:
        with atomically(latest) as scratch:
            scratch.symlink_to(run_path, target_is_directory=True)
    except OSError, NotImplementedError:  # as on exFAT, many network drives, and Windows
        latest.unlink(missing_ok=True)
        for name in _files_in(run):
            copy_file(run / name, latest / name)


def _clear_copy(latest: Path) -> None:
    """It goes only if a run holds all that it does. Zip and `cp -L` make such copies too."""
    names = _files_in(latest)
    for run in latest.parent.glob("runs/*"):
        if all(_are_equal(latest / name, run / name) for name in names):
            shutil.rmtree(latest)
            return
    aside = latest.rename(latest.with_name(f"{LATEST}-until-{time.strftime('%Y%m%d-%H%M%S')}"))
    print(f"{latest} was a folder with files of its own. It is now {aside.name}.", flush=True)


def _files_in(folder: Path) -> list[Path]:
    return [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]


def _are_equal(one: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(one, other, shallow=False)
