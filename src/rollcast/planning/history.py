"""A study's folder of results: its append-only log of runs, their tags, and its lock."""

import json
import os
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
        if (text := self._text()) and not text.endswith("\n"):
            line = f"\n{line}"  # a crash or a full disk cut the last one short
        with (self.folder / LOG).open("a", encoding="utf-8") as log:
            log.write(f"{line}\n")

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

    def stopped_runs(self) -> set[str]:
        """Those that have not finished since they last started."""
        runs = set()
        for event in self.events("started", "finished"):
            if event["event"] == "started":
                runs.add(event["run"])
            else:
                runs -= {event["run"], event.get("planned_as")}
        return runs

    def study_file(self) -> Path | None:
        """The one that was last run here, if that is on record."""
        events = self.events("opened")
        return self._from_folder(events[-1]["file"]) if events else None

    def record_study_file(self, run: str, path: Path) -> None:
        if self.study_file() != path.resolve():  # relative, so that both can be moved
            self.record("opened", run, file=os.path.relpath(path.resolve(), self.folder.resolve()))

    def latest_by_study_file(self) -> dict[Path | None, str]:
        latest, file = {}, None
        for event in self.events("opened", "finished"):
            if event["event"] == "opened":
                file = self._from_folder(event["file"])
            else:
                latest[file] = event["run"]
        return latest

    def _from_folder(self, name: str) -> Path:
        return (self.folder / name).resolve()

    def seconds_a_fit(self, plan: Plan) -> dict[str, float]:
        """As last measured for a model with the same settings, or else as guessed."""
        measured: dict[str, float] = {}
        for event in reversed(self.events("finished")):
            if labels := (event["seconds"].keys() & plan.models.keys()) - measured.keys():
                old = self.plan(event["run"]).models
                same = [name for name in labels if old[name].settings == plan.models[name].settings]
                measured |= {label: event["seconds"][label] for label in same}
        return {label: measured.get(label, model.seconds) for label, model in plan.models.items()}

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
