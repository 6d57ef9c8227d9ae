"""A run as one RO-Crate archive."""

from pathlib import Path

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from rollcast.audit.runs import Run
from rollcast.errors import InputError
from rollcast.store.atomic import atomically
from rollcast.store.manifest import MANIFEST, faults

# Tables that hold neither the data nor anything that gives it back. A draw file holds the last
# levels, a forecast's row its outcome, and the report and figures plot the series.
WITHOUT_DATA = {"scores", "subsample_scores", "relative_scores", "comparisons", "energy", "pip"}
WITHOUT_DATA |= {"convergence", "pool_weights", "study", "environment", "columns", "manifest"}


def export_run(run: Run, archive: Path, with_data: bool) -> int:
    """Returns the number of files. Unpacked, an archive with the data passes `verify`."""
    if archive.exists():
        raise InputError(f"{archive} exists. Choose another name.")
    for name, fault in faults(run.study, run.manifest):
        raise InputError(f"{run.study / name} {fault}, so the run is not exported.")
    plan, crate = run.plan, ROCrate()
    crate.name = f"{plan.name}, run {plan.key}"
    crate.description = f"A rollcast backtest with digest {run.manifest['digest']}."
    crate.description += "" if with_data else " Files that would reveal its data are left out."
    files = {}
    for name, sha256 in (run.manifest["files"] | {f"{plan.run_path}/{MANIFEST}": ""}).items():
        path = Path(name)
        is_safe = path.parts[0] in ("plans", "code") or (
            path.parent.name == plan.key and path.stem in WITHOUT_DATA
        )
        if with_data or is_safe:
            hashed = (
                {"sha256": sha256} if sha256 and path != run.report.relative_to(run.study) else {}
            )
            files[name] = crate.add_file(run.study / name, name, properties=hashed)

    def entity(identifier: str, kind: str, **properties: object) -> ContextEntity:
        return crate.add(ContextEntity(crate, identifier, {"@type": kind, **properties}))

    sources = [
        entity(f"#source-{number}", "File", name=source["name"], sha256=source["sha256"])
        for number, source in enumerate(plan.sources)
    ]
    action = entity("#run", "CreateAction", name=crate.name)
    action["instrument"] = entity("#rollcast", "SoftwareApplication", name="rollcast")
    action["object"] = [files[f"{plan.run_path}/study.yaml"], files[plan.path], *sources]
    action["result"] = [
        file for name, file in files.items() if name.startswith(("runs/", "draws/"))
    ]
    crate.root_dataset["mentions"] = action
    with atomically(archive) as scratch:
        crate.write_zip(scratch)
    return len(files)
