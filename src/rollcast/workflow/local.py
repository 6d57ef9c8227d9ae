"""`rollcast run` on this machine, with as little waiting as it can have."""

import gc
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from joblib import cpu_count

from rollcast.workflow import jobs
from rollcast.workflow.batches import BRIEFEST_MINUTES, MOST_JOBS
from rollcast.workflow.launch import open_engine, prepare, run_snakemake
from rollcast.workflow.workers import shared_workers


def run_locally(studies: Sequence[Path], results: Path, cores: int | None, skip: bool) -> None:
    """`skip` leaves out the fits that have failed."""
    most = cores or cpu_count()
    with closing(shared_workers()) as workers:
        if most > 1:  # it starts on a core that planning leaves idle
            workers.start(1, jobs.load_code)
        gc.disable()  # it would take a sixth of the time to start, and find next to nothing
        prepare(studies, results, skip)
        gc.freeze()
        gc.enable()
        engine = open_engine({}, is_on_cluster=lambda: False)
        if all(study.is_finished for study in engine.studies.values()):
            engine.start(["all"], cores=None)  # and Snakemake would take a second to agree
            for study in engine.studies.values():
                engine.publish(study)
            return
        pending = sum(len(study.missing) for study in engine.studies.values())
        workers.start(min(most, pending), jobs.load_code)
        is_small = all(len(study.plan.fits) <= MOST_JOBS for study in engine.studies.values())
        sharing = ["--config", f"batch_minutes={BRIEFEST_MINUTES}"] if is_small else []
        run_snakemake(results, cores, slurm=False, more=sharing)
