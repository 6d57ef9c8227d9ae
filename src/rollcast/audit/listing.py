"""The runs in a results folder, their tags, and how far the current one has got."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from rollcast.errors import InputError
from rollcast.planning.history import LATEST, History, histories
from rollcast.store.manifest import MANIFEST


def list_runs(results: Path) -> Iterator[str]:
    for history in histories(results):
        yield history.folder.name
        tags, latest = history.tags(), history.last("finished")
        for event in history.events("finished"):
            run = event["run"]
            names = [tag for tag in tags if tags[tag] == run]
            if run == latest:
                names.append(LATEST)
            if not (history.folder / "runs" / run / MANIFEST).exists():
                names.append("(cleaned)")
            yield "  ".join(["", event["time"], run, f"{event['fits_run']:6} fits run", *names])


def tag_run(study: Path, run: str, tag: str) -> None:
    """A tag never moves: people cite it."""
    history = History(study)
    if not re.fullmatch(r"\w[\w.-]*", tag) or tag == LATEST:
        raise InputError(
            f"{tag} cannot be a tag. Use letters, digits, _, - and ., and not {LATEST}."
        )
    if history.tags().get(tag, run) != run:
        raise InputError(f"{tag} already names run {history.tags()[tag]}. Choose another tag.")
    history.record("tagged", run, tag=tag)


def describe_status(results: Path) -> Iterator[str]:
    for history in histories(results):
        plan, study = history.plan(history.last("started", "finished") or LATEST), history.folder
        left = Counter(fit.model for fit in plan.missing(study))
        failed = Counter(fit.model for fit in plan.failed(study))
        is_whole = not left and (study / plan.run_path / MANIFEST).exists()
        state = "running" if history.is_running() else "finished" if is_whole else "stopped"
        done = f"{len(plan.fits) - left.total()} of {len(plan.fits)} fits done"
        yield f"{plan.name}: run {plan.key} is {state}, {done}"
        for model, count in left.items():
            failures = f", of which {failed[model]} failed" if failed[model] else ""
            yield f"  {model}: {count} to go{failures}"
        if left:
            each = history.seconds_a_fit(plan)
            seconds = round(sum(count * each[model] for model, count in left.items()))
            yield f"  About {timedelta(seconds=seconds)} left on one core."
