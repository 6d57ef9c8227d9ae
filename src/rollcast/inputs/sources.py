"""Get the files that a study names, and keep a record of each."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from rollcast.data import downloads
from rollcast.data.archives import VintageReader
from rollcast.data.cells import read_content
from rollcast.data.frequencies import FREQUENCY_NAMES, frequency_of, periods_per_year
from rollcast.data.joining import join_as_of, join_panels
from rollcast.data.options import Reading
from rollcast.data.panel import Panel, at_frequency, sample_file
from rollcast.data.vintages import REVISED, Vintages
from rollcast.errors import InputError, about
from rollcast.fingerprint import file_digest
from rollcast.inputs.cache import parse_cached
from rollcast.inputs.series import spellings
from rollcast.study.schema import Data

DOWNLOADS = "_downloads"  # a folder among the results, which no study can be named
When = Literal["never", "once", "again"]


@dataclass
class Sources:
    folder: Path  # the study file's
    results: Path
    download: When
    records: list[dict[str, str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on files that were passed over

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

    def finest(self, location: str) -> Panel:
        """A file at the highest frequency that it has, which may be daily."""
        return _read(self.get(location), location, Reading())[-1]

    def vintages(self, data: Data, targets: list[str]) -> Vintages:
        """The study's data by vintage, oldest first, at the frequency of its targets."""
        how: dict[str, str] = {
            spelling: series.aggregate
            for name, series in data.each_series().items()
            for spelling in (spellings(data, name) if data.vintages else [name])
            if spelling == name or spelling not in data.series
        }
        if data.vintages:
            sources = [found for at in data.vintages for found in self._real_time(at, data, how)]
        else:
            sources = [{REVISED: panel} for panel in self._revised(data, how)]
        names = [other for name in targets or data.each_series() for other in spellings(data, name)]
        sources = _at_one_frequency(sources, names, how)
        if data.vintages:
            return join_as_of(sources)
        return {REVISED: join_panels([source[REVISED] for source in sources])}

    def _revised(self, data: Data, how: dict[str, str]) -> list[Panel]:
        locations = [*data.path, *map(downloads.fred_address, data.fred)]
        for kind, vintage in [("qd", data.fred_qd), ("md", data.fred_md)]:
            locations += [downloads.fred_panel_address(kind, vintage)] if vintage else []
        files = [(self.get(at), at, data.reading_of(at)) for at in locations]
        if data.sample:
            path = self._note(sample_file(), data.sample)
            files.append((path, data.sample, Reading(frequency=data.frequency)))
        return [
            at_frequency(_read(path, called, reading), reading.frequency, how)
            for path, called, reading in files
        ]

    def _real_time(self, location: str, data: Data, how: dict[str, str]) -> list[Vintages]:
        reader = VintageReader(data.reading_of(location), how, parse_cached, self.notes)
        folder = self.folder / Path(location).expanduser()
        if downloads.is_address(location) or not folder.is_dir():
            return reader.read(self.get(location), location)
        found = reader.read(folder, location)
        for name, path in reader.used.items():
            self._note(path, name)
        return found

    def _note(self, path: Path, name: str) -> Path:
        if not path.is_file():
            raise InputError(f"{name}: there is no such file in {self.folder.resolve()}.")
        self.records.append({"name": name, "sha256": file_digest(path)})
        return path


def _at_one_frequency(
    sources: list[Vintages], targets: list[str], how: dict[str, str]
) -> list[Vintages]:
    """That of the coarsest source that holds a target."""
    newest = [source[max(source)] for source in sources]
    if len({frequency_of(panel.values.index) for panel in newest}) == 1:
        return sources
    of_targets = [panel for panel in newest if any(map(panel.look_up, targets))] or newest
    coarsest = min((panel.values.index for panel in of_targets), key=periods_per_year)
    frequency = FREQUENCY_NAMES[frequency_of(coarsest)]
    return [
        {label: at_frequency([panel], frequency, how) for label, panel in source.items()}
        for source in sources
    ]


def _read(path: Path, called: str, reading: Reading) -> list[Panel]:
    with about(called):
        panels = parse_cached(read_content(path), path.suffix, reading)
    return [panel.called(called) for panel in panels]
