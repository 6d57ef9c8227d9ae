"""Vintages as they are downloaded: a matrix, or a folder or zip archive with a file for each."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

from rollcast.data.cells import is_table, read_content, refusing_damage, within_limit
from rollcast.data.joining import join_as_of
from rollcast.data.options import Reading
from rollcast.data.panel import Panel, at_frequency, parse_panels, read_panel
from rollcast.data.vintages import Vintages, file_date, is_alfred, is_vintage_matrix, split_matrix
from rollcast.errors import InputError, about, some

MAX_FILES, MAX_VALUES = 5_000, 200_000_000
REVISION = re.compile(r"(?<![a-z])rev(?:ised|ision)?(?![a-z])", re.IGNORECASE)  # not "previous"
Parser = Callable[[bytes, str, Reading], list[Panel]]


class File(NamedTuple):
    name: str  # for messages. Its suffix is its format.
    read: Callable[[], bytes]
    on_disk: tuple[str, Path]  # the name and path of the file itself, or of its archive


@dataclass
class VintageReader:
    reading: Reading
    how: dict[str, str] = field(default_factory=dict)  # series that are not to be averaged
    parse: Parser = parse_panels
    notes: list[str] = field(default_factory=list)
    used: dict[str, Path] = field(default_factory=dict)  # the files on disk that hold vintages
    size: int = 0  # values so far

    def read(self, path: Path, called: str) -> list[Vintages]:
        """One set of vintages for each matrix, and one for all the files that are named by date."""
        if not _is_collection(path):
            return [self._split(self._parse(_plain_file(path, called), path.suffix))]
        matrices, dated, passed = [], dict[str, Panel](), []
        for number, file in enumerate(_files_in(path, called.rstrip("/"))):
            if number == MAX_FILES:
                raise InputError(f"{called} is over the limit of {MAX_FILES:,} files.")
            label = file_date(file.name)
            try:
                panels = self._parse(file, PurePosixPath(file.name).suffix)
            except InputError:
                if label:
                    raise
                panels = []  # such as an appendix
            if panels and (is_vintage_matrix(panels[0]) or is_alfred(panels[0])):
                matrices.append(self._split(panels))
            elif label:
                panel = at_frequency(panels, self.reading.frequency, self.how)
                dated[label] = self._one_of(dated[label], panel) if label in dated else panel
            else:
                passed.append(file.name)
                continue
            self.used.update([file.on_disk])
        if not matrices and not dated:
            raise InputError(f"{called} holds no vintages. Name each file like 2026-02-QD.csv.")
        if passed:
            self.notes.append(
                f"Files with no vintage in their name are passed over: {some(passed)}."
            )
        return [*matrices, *([dated] if dated else [])]

    def _parse(self, file: File, suffix: str) -> list[Panel]:
        with about(file.name):
            with refusing_damage():
                content = file.read()
            panels = self.parse(content, suffix, self.reading)
            self.size += sum(panel.values.size for panel in panels)
            if self.size > MAX_VALUES:
                raise InputError(f"the vintages are over the limit of {MAX_VALUES:,} values.")
        return [panel.called(file.name) for panel in panels]

    def _split(self, panels: list[Panel]) -> Vintages:
        splits = [split_matrix(panel) for panel in panels]
        return {
            label: at_frequency(
                [split[label] for split in splits if label in split],
                self.reading.frequency,
                self.how,
            )
            for label in {label: None for split in splits for label in split}
        }

    def _one_of(self, first: Panel, second: Panel) -> Panel:
        """Of two files with one date: either, if they agree, or else the publisher's correction."""
        if first.values.equals(second.values):
            return first
        corrected = [p for p in (first, second) if REVISION.search(PurePosixPath(p.name).name)]
        if len(corrected) != 1:
            raise InputError(f"{first.name} and {second.name} are one vintage. Keep one.")
        replaced = second if corrected[0] is first else first
        self.notes.append(f"{corrected[0].name} is taken as the correction of {replaced.name}.")
        return corrected[0]


def read_latest(path: Path, reading: Reading) -> tuple[Panel, Vintages]:
    """A file's panel; or of vintages in any form, the latest and all of them."""
    if holds_dated_files(path):
        vintages = join_as_of(VintageReader(reading).read(path, str(path)))
    elif is_vintage_matrix(panel := read_panel(path, reading)):
        vintages = join_as_of([split_matrix(panel)])
    else:
        return panel, {}
    return list(vintages.values())[-1], vintages


def _is_collection(path: Path) -> bool:
    return path.is_dir() or (path.suffix.lower() == ".zip" and path.is_file())


def holds_dated_files(path: Path) -> bool:
    """Whether it is a folder or an archive of vintages, and not one table that was packed."""
    files = _files_in(path, str(path)) if _is_collection(path) else []
    return path.is_dir() or len({file_date(file.name) for file in files} - {None}) > 1


def _files_in(path: Path, called: str) -> Iterator[File]:
    """The tables in an archive, or in a folder with its folders and archives."""
    if not path.is_dir():
        with about(called), refusing_damage():
            archive = ZipFile(path)
        with archive:
            for name in sorted(filter(is_table, archive.namelist())):
                yield File(f"{called}/{name}", partial(_unpack, archive, name), (called, path))
        return
    for inner in sorted(filter(Path.is_file, path.rglob("[!.~]*"))):
        name = inner.relative_to(path).as_posix()
        if _is_collection(inner):
            yield from _files_in(inner, f"{called}/{name}")
        elif is_table(name):
            yield _plain_file(inner, f"{called}/{name}")


def _plain_file(path: Path, called: str) -> File:
    return File(called, partial(read_content, path), (called, path))


def _unpack(archive: ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return within_limit(file)
