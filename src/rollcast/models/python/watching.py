"""Which of the user's own files a function reads, as Python's audit events tell."""

import ast
import math
import os
import shlex
import sys
import sysconfig
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from rollcast.fingerprint import PACKAGE_PARENT, digest, file_digest, without_prose

ABSENT = "absent"
RESULTS_MARK = "runs.jsonl"  # of a study's results, which a search for files may pass through
SYSTEM_FOLDERS = ["/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/sys", "/usr/bin"]
SYSTEM_FOLDERS += ["/usr/lib", "/usr/lib64", "/usr/share"]


def contents_digest(path: Path) -> str:
    """Of a file, less a Python file's comments; or of the names in a folder."""
    if path.is_dir():
        return digest(sorted(entry.name for entry in path.glob("[!._]*")))
    if not path.is_file():
        return ABSENT
    if path.suffix == ".py":
        with suppress(SyntaxError, ValueError):
            return source_digest(path.read_bytes())
    return file_digest(path)


def source_digest(source: bytes) -> str:
    return digest(ast.unparse(without_prose(source)))


def is_own(path: Path, folder: Path) -> bool:
    """Not the system's or an installed package's; and not hidden, as caches and passwords are."""
    installed = [root for root in _installed_folders() if not folder.is_relative_to(root)]
    if any(map(path.is_relative_to, installed)):
        return False
    parts = set(Path(os.path.relpath(path, folder)).parts) - {".."}
    if parts & {"site-packages", "dist-packages"}:  # as a cluster's modules put on the path
        return False
    return not any(part.startswith((".", "__pycache__")) for part in parts)


@cache
def _installed_folders() -> list[Path]:
    python = [sys.prefix, sys.base_prefix, sysconfig.get_path("stdlib")]
    folders = [Path(name) for name in [*python, *SYSTEM_FOLDERS]] + [PACKAGE_PARENT / "rollcast"]
    return folders + [folder.resolve() for folder in folders]


class Watch:
    """The files that are read while it is on, each as it was at the time."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.is_busy = folder, False
        self._read: dict[Path, str] = {}
        self._written: set[Path] = set()
        self._program_started = math.inf

    def files(self) -> dict[str, str]:
        """By name from the folder, less logs and scratch files."""
        return {
            Path(os.path.relpath(path, self.folder)).as_posix(): contents
            for path, contents in self._read.items()
            if not self._is_output(path)
        }

    def note_read(self, name: Any) -> None:
        if (path := self._own_path(name)) and path not in self._read:
            with suppress(OSError):  # which the function is about to meet itself
                self._read[path] = contents_digest(path)

    def note_named(self, names: Iterable[Any]) -> None:
        """Of words that may name files which are read out of Python's sight."""
        for path in filter(None, map(self._own_path, names)):
            with suppress(OSError):  # a word may be too long for a name
                if path.is_file():
                    self.note_read(path)

    def note_listed(self, name: Any) -> None:
        path = self._own_path(name or ".")
        if path and not any((folder / RESULTS_MARK).exists() for folder in [path, *path.parents]):
            self.note_read(path)

    def note_program(self, command: Any) -> None:
        """What another program reads cannot be seen, but its command names its script."""
        self._program_started = min(self._program_started, time.time())
        for part in command if isinstance(command, list | tuple) else [command]:
            self.note_named([part])
            with suppress(ValueError):  # a shell's line has several words, if its quotes close
                self.note_named(shlex.split(os.fsdecode(part)))

    def note_written(self, name: Any) -> None:
        if path := self._own_path(name):
            self._written.add(path)

    def _is_output(self, path: Path) -> bool:
        if not path.exists():
            return self._read[path] != ABSENT or path in self._written
        by_program = path.is_file() and self._program_started <= path.stat().st_mtime <= time.time()
        return by_program or path in self._written

    def _own_path(self, name: Any) -> Path | None:
        if not isinstance(name, str | bytes | os.PathLike):
            return None
        path = Path(os.path.abspath(os.fsdecode(name)))  # noqa: PTH100, to keep links as named
        return path if is_own(path, self.folder) else None


_WATCHES: list[Watch] = []


@contextmanager
def watching(folder: Path) -> Iterator[Watch]:
    _listen()
    _WATCHES.append(watch := Watch(folder))
    try:
        yield watch
    finally:
        _WATCHES.remove(watch)


@cache
def _listen() -> None:
    """Once, since a hook cannot be removed."""
    sys.addaudithook(_on_event)


def _on_event(event: str, details: tuple[Any, ...]) -> None:
    if not _WATCHES or (watch := _WATCHES[-1]).is_busy:
        return
    watch.is_busy = True  # hashing a file is an event too
    try:
        if event == "open":
            is_written = details[2] & (os.O_WRONLY | os.O_RDWR)
            (watch.note_written if is_written else watch.note_read)(details[0])
        elif event == "sqlite3.connect":
            watch.note_read(details[0])
        elif event in ("subprocess.Popen", "os.system"):
            watch.note_program(details[1] if event == "subprocess.Popen" else details[0])
        elif event in ("os.listdir", "os.scandir"):
            is_an_import = "importlib" in sys._getframe(1).f_code.co_filename
            if not is_an_import and not isinstance(details[0], int):
                watch.note_listed(details[0])
    finally:
        watch.is_busy = False
