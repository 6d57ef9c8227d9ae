"""A study's folder of results: its append-only log of runs, their tags, and its lock."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from rollcast.errors import InputError, suggest
from rollcast.planning.plan import Plan, plan_path

LOG, LATEST = "runs.jsonl", "latest"


@dataclass(frozen=True)
class History:
    folder: Path

    def record(self, event: str, run: str, **details: Any) -> None:
        now = datetime.now(UTC).isoformat(timespec="seconds")
        line = json.dumps({"time": now, "event": event, "run": run, **details})
        torn = not (self._text() or "\n").endswith("\n")  # by a crash or a full disk
        with (self.folder / LOG).open("a", encoding="utf-8") as log:
            log.write("\n" * torn + line + "\n")

    def events(self, *kinds: str) -> list[dict[str, Any]]:
        found = []
        for line in self._text().splitlines():
            try:
                found.append(json.loads(line))
            except ValueError:
                continue
        return [event for event in found if event["event"] in kinds]

    def last(self, *kinds: str) -> str | None:
        """The run of the last such event."""
        return next((event["run"] for event in reversed(self.events(*kinds))), None)

    def tags(self) -> dict[str, str]:
        return {event["tag"]: event["run"] for event in self.events("tagged")}

    def plan(self, name: str = LATEST) -> Plan:
        """The plan of a run, which is named by a tag or the start of its key."""
        keys = [path.stem for path in (self.folder / "plans").glob("*.json")]
        named = self.tags() | ({LATEST: run} if (run := self.last("finished")) else {})
        matches = [key for key in keys if key.startswith(named.get(name, name))]
        if len(matches) != 1:
            hint = suggest(name, [*named, *keys]) if keys else "It has not been run."
            raise InputError(f"{self.folder} has no run {name}. {hint}")
        return Plan.read(self.folder / plan_path(matches[0]))

    def seconds_a_fit(self, plan: Plan) -> dict[str, float]:
        """As last measured for a model with the same settings, or else as guessed."""
        seconds = {label: model.seconds for label, model in plan.models.items()}
        for event in [event for event in self.events("finished") if event["seconds"]][-1:]:
            old = self.plan(event["run"]).models
            for label in event["seconds"].keys() & seconds.keys():
                if old[label].settings == plan.models[label].settings:
                    seconds[label] = event["seconds"][label]
        return seconds

    def lock(self) -> FileLock:
        """The system frees this lock when its process ends, so a crash leaves none behind."""
        return FileLock(self.folder / ".lock", thread_local=False)

    def is_running(self) -> bool:
        try:
            with self.lock().acquire(timeout=0):
                return False
        except Timeout:
            return True
        except OSError:  # a read-only folder, which no run can be using
            return False

    def _text(self) -> str:
        log = self.folder / LOG
        return log.read_text(encoding="utf-8") if log.exists() else ""


def histories(results: Path) -> list[History]:
    found = [History(log.parent) for log in sorted(results.glob(f"*/{LOG}"))]
    if not found:
        raise InputError(f"{results} holds no results. Set --results to the folder of a run.")
    return found
