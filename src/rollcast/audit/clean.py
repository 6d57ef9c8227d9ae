"""Remove what no tagged, latest or stopped run needs."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from rollcast.planning.history import History


def unneeded(history: History, stopped_too: bool = False) -> list[Path]:
    """Plans, code and the log are small, and stay.

    So does each study file's latest run, and the last from before files were recorded.
    """
    latest = [
        run for file, run in history.latest_by_study_file().items() if not file or file.exists()
    ]
    finished = {*history.tags().values(), *latest, *filter(None, [history.last("finished")])}
    stopped = set() if stopped_too else history.stopped_runs()
    needed = set()
    for run in finished | stopped:
        plan = history.plan(run)
        names = [plan.run_path, plan.snapshot_path, *plan.scenario_paths]
        names += [history.plan(kept).snapshot_path for kept in plan.kept_runs]
        names += [path for fit in plan.fits for path in (fit.path, fit.posterior_path)]
        needed |= {history.folder / name for name in names}
        for fit in plan.fits if run in stopped else []:
            if plan.models[fit.model].own_code:  # its key may have been provisional
                needed.update(history.folder.glob(f"draws/{fit.model}/{fit.origin}-*"))
    patterns = ["runs/*", "data/*.parquet", "draws/*/*.parquet", "posteriors/*/*.npz"]
    patterns.append("scenarios/*/*")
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
        is_by_model = path.parent.parent.name in ("draws", "posteriors", "scenarios")
        group = path.parent if is_by_model else path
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
