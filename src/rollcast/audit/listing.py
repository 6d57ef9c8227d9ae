"""The runs in a results folder, their tags, and how far the current one has got."""

import re
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

from rollcast.errors import InputError
from rollcast.store.manifest import MANIFEST
from rollcast.study.history import LATEST, History, histories


def list_runs(results: Path) -> Iterator[str]:
    for history in histories(results):
        yield history.folder.name
        tags, latest = history.tags(), history.last("finished")
        for event in history.events("finished"):
            run = event["run"]
            names = [tag for tag in tags if tags[tag] == run] + [LATEST] * (run == latest)
            names += ["(cleaned)"] * (not (history.folder / "runs" / run / MANIFEST).exists())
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
        missing = [fit for fit in plan.fits if not (study / fit.path).exists()]
        left = Counter(fit.model for fit in missing)
        failed = Counter(fit.model for fit in missing if (study / fit.log_path).exists())
        state = (
            "finished" if not left and (study / plan.run_path / MANIFEST).exists() else "stopped"
        )
        state = "running" if history.is_running() else state
        done = f"{len(plan.fits) - len(missing)} of {len(plan.fits)} fits done"
        yield f"{plan.name}: run {plan.key} is {state}, {done}"
        for model, count in left.items():
            yield f"  {model}: {count} to go" + f", of which {failed[model]} failed" * bool(
                failed[model]
            )
        if left:
            each = history.seconds_a_fit(plan)
            seconds = round(sum(count * each[model] for model, count in left.items()))
            yield f"  About {timedelta(seconds=seconds)} left on one core."
