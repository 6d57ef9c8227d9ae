"""What a run can copy from earlier ones, since it has the same key."""

from pathlib import Path

from rollcast.errors import InputError
from rollcast.fingerprint import file_digest
from rollcast.planning.history import History
from rollcast.planning.plan import Fit, Plan
from rollcast.store.atomic import copy_file
from rollcast.store.manifest import SCENARIO_TABLES, SCORES, read_manifest


def existing_draws(results: Path, plan: Plan) -> dict[Fit, Path]:
    """Fits that are already on disk, under any label and in any study of the folder."""
    by_name = {path.name: path for path in results.glob("*/draws/*/*.parquet")}
    return {fit: by_name[fit.file_name] for fit in plan.fits if fit.file_name in by_name}


def reuse_draws(results: Path, plan: Plan) -> None:
    study = results / plan.name
    for fit, found in existing_draws(results, plan).items():
        if (study / fit.path).exists():
            continue
        posterior = found.parents[2] / fit._replace(model=found.parent.name).posterior_path
        if posterior.exists():
            copy_file(posterior, study / fit.posterior_path)
        copy_file(found, study / fit.path)


def reuse_tables(study: Path, plan: Plan) -> None:
    """From a run that differs in its report alone, if its tables and draws are as it left them."""
    finished = History(study).events("finished")
    alike = [event["run"] for event in finished if event.get("scores") == plan.scores_key]
    if not alike or (study / plan.run_path / SCORES).exists():
        return
    other = f"runs/{alike[-1]}"
    try:
        hashes = read_manifest(study / other)["files"]
        tables = [name for name in hashes if _is_table(Path(name), other)]
        fits = [name for name in hashes if name.startswith(("draws/", "posteriors/"))]
        if any(file_digest(study / name) != hashes[name] for name in tables + fits):
            return
    except InputError, FileNotFoundError:  # cleaned away
        return
    for name in sorted(tables, key=lambda name: Path(name).name == SCORES):
        copy_file(study / name, study / plan.run_path / Path(name).name)


def _is_table(path: Path, run_path: str) -> bool:
    """Of the scoring stage."""
    is_scored = path.suffix in (".csv", ".parquet") and path.stem not in SCENARIO_TABLES
    return path.parent == Path(run_path) and is_scored
