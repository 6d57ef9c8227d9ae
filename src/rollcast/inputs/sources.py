"""Get the files that a study names, and keep a record of each."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rollcast.data import downloads
from rollcast.data.joining import join_panels
from rollcast.data.panel import Panel, Reading, read_panel, sample_file
from rollcast.data.vintages import REVISED, file_date, in_order, split_matrix
from rollcast.errors import InputError, about
from rollcast.fingerprint import file_digest
from rollcast.study.schema import Data

DOWNLOADS = "_downloads"  # a folder among the results, which no study can be named
TABLES = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".parquet"}
When = Literal["never", "once", "again"]


@dataclass
class Sources:
    folder: Path  # the study file's
    results: Path
    download: When
    records: list[dict[str, str]] = field(default_factory=list)

    def get(self, location: str) -> Path:
        if not downloads.is_address(location):
            return self._note(self.folder / Path(location).expanduser(), location)
        cache = self.results / DOWNLOADS
        found = None if self.download == "again" else downloads.find_download(location, cache)
        with about(location):
            if not found and self.download == "never":
                raise InputError("it is not downloaded yet. Run `rollcast download` on the study.")
            path, record = found or downloads.download(location, cache)
        self.records.append(record)
        return path

    def panel(self, location: str, reading: Reading | None = None) -> Panel:
        return read_panel(self.get(location), reading, location)

    def vintages(self, data: Data) -> dict[str, Panel]:
        """The study's data by vintage, oldest first."""
        if not data.vintages:
            return {REVISED: join_panels(self._revised(data), data.frequency)}
        parts = defaultdict(list)
        for location in data.vintages:
            for label, panel in self._real_time(location, data).items():
                parts[label].append(panel)
        return {label: join_panels(parts[label], data.frequency) for label in in_order(list(parts))}

    def _revised(self, data: Data) -> list[Panel]:
        locations = [*data.path, *map(downloads.fred_address, data.fred)]
        for kind, vintage in [("qd", data.fred_qd), ("md", data.fred_md)]:
            locations += [downloads.fred_panel_address(kind, vintage)] if vintage else []
        panels = [self.panel(location, data) for location in locations]
        if data.sample:
            panels.append(read_panel(self._note(sample_file(), data.sample), called=data.sample))
        return panels

    def _real_time(self, location: str, data: Data) -> dict[str, Panel]:
        if downloads.is_address(location) or not (self.folder / location).is_dir():
            return split_matrix(self.panel(location, data))
        names: dict[str, str] = {}
        for path in sorted((self.folder / location).glob("[!.~]*")):
            name = f"{location.rstrip('/')}/{path.name}"
            if path.suffix.lower() in TABLES and names.setdefault(file_date(name), name) != name:
                raise InputError(f"{names[file_date(name)]} and {name} are one vintage. Keep one.")
        if not names:
            raise InputError(f"data.vintages: {location} holds no data files.")
        return {label: self.panel(name, data) for label, name in names.items()}

    def _note(self, path: Path, name: str) -> Path:
        if not path.is_file():
            raise InputError(f"{name}: there is no such file in {self.folder.resolve()}.")
        self.records.append({"name": name, "sha256": file_digest(path)})
        return path
