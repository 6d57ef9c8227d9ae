"""The link to a study's latest run."""

import filecmp
import shutil
import time
from pathlib import Path

from rollcast.planning.history import LATEST
from rollcast.store.atomic import atomically


def link_latest(study: Path, run_path: str) -> None:
    latest = study / LATEST
    if latest.is_dir() and not latest.is_symlink():
        _clear_copy(latest)
    with atomically(latest) as scratch:
        scratch.symlink_to(run_path, target_is_directory=True)


def _clear_copy(latest: Path) -> None:
    """Zip and `cp -L` turn the link into a folder. It goes only if a run holds all that it does."""
    names = [path.relative_to(latest) for path in latest.rglob("*") if path.is_file()]
    for run in latest.parent.glob("runs/*"):
        if all(_are_equal(latest / name, run / name) for name in names):
            shutil.rmtree(latest)
            return
    aside = latest.rename(latest.with_name(f"{LATEST}-until-{time.strftime('%Y%m%d-%H%M%S')}"))
    print(f"{latest} was a folder with files of its own. It is now {aside.name}.", flush=True)


def _are_equal(one: Path, other: Path) -> bool:
    return other.is_file() and filecmp.cmp(one, other, shallow=False)
