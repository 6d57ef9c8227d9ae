"""Remove what neither a tagged run nor the latest needs."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from rollcast.planning.history import History


def unneeded(history: History) -> list[Path]:
    """A run that has not finished keeps its fits. Plans, code and the log are small, and stay."""
    last = [history.last("finished"), history.last("started")]
    plans = [history.plan(run) for run in {*history.tags().values(), *filter(None, last)}]
    needed = {
        history.folder / name
        for plan in plans
        for name in [plan.run_path, plan.snapshot_path, *(fit.path for fit in plan.fits)]
    }
    patterns = ["runs/*", "data/*.parquet", "draws/*/*.parquet"]
    return [
        path
        for pattern in patterns
        for path in sorted(history.folder.glob(pattern))
        if path not in needed
    ]


def describe(paths: list[Path]) -> Iterator[str]:
    """Draw files are counted by folder."""
    groups: dict[Path, list[Path]] = {}
    for path in paths:
        group = path.parent if path.parent.parent.name == "draws" else path
        groups.setdefault(group, []).extend(path.rglob("*.*") if path.is_dir() else [path])
    for group, files in groups.items():
        megabytes = sum(file.stat().st_size for file in files) / 1e6
        yield f"{group}: {len(files)} files, {megabytes:.1f} MB"


def remove(paths: list[Path]) -> None:
    for path in paths:
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
