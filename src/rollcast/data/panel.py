"""A data file as a table of periods by series."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import distribution
from pathlib import Path, PurePath

import pandas as pd

from rollcast.data.aggregation import aggregated
from rollcast.data.cells import parse_grids, read_content
from rollcast.data.frequencies import FREQUENCY_NAMES, frequency_of
from rollcast.data.grid import Grid
from rollcast.data.layout import Layout, Misreading, find_layout
from rollcast.data.options import Reading
from rollcast.data.periods import FILE_FREQUENCIES
from rollcast.data.values import read_values
from rollcast.errors import InputError, about, some, suggest


@dataclass(frozen=True)
class Panel:
    name: str  # of the file, for messages
    values: pd.DataFrame  # consecutive periods, or days, by series; NaN where missing
    codes: dict[str, str] = field(default_factory=dict)  # FRED's transform codes
    # A cell that is no number is an error only for those who use its series.
    unreadable: dict[str, str] = field(default_factory=dict)
    other_names: dict[str, str] = field(default_factory=dict)  # such as a code beside a title
    shape: str = ""  # where the file keeps its periods and names
    carried: frozenset[str] = frozenset()  # series that a joined vintage repeats from an earlier
    overdue: frozenset[str] = frozenset()  # those of them whose source has stopped
    # For each series that was aggregated from finer data, a table that holds those values.
    finer: dict[str, pd.DataFrame] = field(default_factory=dict)

    def called(self, name: str) -> Panel:
        """A lone series also answers to its file's name, since many are just called value."""
        lone = {PurePath(name).stem: self.values.columns[0]} if self.values.shape[1] == 1 else {}
        return replace(self, name=name, other_names=lone | self.other_names)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.values.columns.tolist())}

    @cached_property
    def _any_case(self) -> dict[str, str | None]:
        """None for a spelling that two series share."""
        spellings: dict[str, str | None] = {}
        for name in self.columns:
            spellings[folded(name)] = None if folded(name) in spellings else name
        return {folded(other): name for other, name in self.other_names.items()} | spellings

    def look_up(self, name: str) -> str | None:
        """A series' name as the file has it, given any of its names in any letter case."""
        return name if name in self.columns else self._any_case.get(folded(name))

    def find(self, name: str) -> str:
        """As `look_up`, for a series that has to be there and readable."""
        if (found := self.look_up(name)) is None:
            raise InputError(f"{self.name} has no series {name}. {suggest(name, self.columns)}")
        if found in self.unreadable:
            raise InputError(f"{self.name}: {self.unreadable[found]}")
        return found

    def describe(self) -> str:
        periods, names = self.values.index, list(self.columns)
        return (
            f"{self.name}: {len(names)} {FREQUENCY_NAMES[frequency_of(periods)]} series "
            f"({some(names, 3)}), {periods[0]} to {periods[-1]}; {self.shape}."
        )


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def read_panel(path: Path, reading: Reading | None = None, called: str = "") -> Panel:
    """Messages name the file as it is `called`, or by its path."""
    reading = reading or Reading()
    with about(called or path):
        panels = parse_panels(read_content(path), path.suffix, reading)
    return at_frequency([panel.called(called or str(path)) for panel in panels], reading.frequency)


def parse_panels(content: bytes, suffix: str, reading: Reading) -> list[Panel]:
    """One for each frequency that a file has, coarsest first, and as yet with no name."""
    grids = parse_grids(content, suffix, reading)
    del content  # a sixth of the memory that a large file takes
    layout = _choose_table(grids, reading)
    codes, other_names, shape = layout.codes, layout.other_names, layout.describe()
    return [
        Panel("", values, codes, unreadable, other_names, shape)
        for values, unreadable in read_values(layout, reading)
    ]


def at_frequency(
    panels: Sequence[Panel], frequency: str | None, how: Mapping[str, str] | None = None
) -> Panel:
    """Each series from a file's rows of this frequency, or else from the next finer that has it.

    `how` holds the series that ask for the last value or the sum, and not the mean.
    """
    found = {frequency_of(panel.values.index): panel for panel in panels}
    name, kinds = panels[0].name, " and ".join(FILE_FREQUENCIES[code] for code in found)
    if frequency is None:
        if len(found) > 1:
            raise InputError(f"{name} mixes {kinds} periods. Set data.frequency to the one to use.")
        if "D" in found:
            raise InputError(
                f"{name} is {kinds}. Set data.frequency to average it, say to monthly."
            )
        return panels[0]
    wanted = next(code for code, word in FREQUENCY_NAMES.items() if word == frequency)
    order = list(FILE_FREQUENCIES)
    usable = [found[code] for code in order[order.index(wanted) :] if code in found]
    if not usable:
        raise InputError(f"{name} is {kinds}, which is coarser than {frequency}.")
    asked = {usable[0].look_up(series) or series: way for series, way in (how or {}).items()}
    frames = [
        panel.values if panel is found.get(wanted) else aggregated(panel.values, wanted, asked)
        for panel in usable
    ]
    if len(found) == 1:
        finer = {} if wanted in found else dict.fromkeys(panels[0].columns, panels[0].values)
        return replace(panels[0], values=frames[0], finer=panels[0].finer | finer)
    sources = {  # the coarsest comes last, and wins
        series: number
        for number, panel in reversed(list(enumerate(usable)))
        for series, has_values in panel.values.notna().any().items()
        if has_values or series in panel.unreadable
    }
    kept = [[s for s in panels[0].columns if sources.get(s) == n] for n in range(len(usable))]
    return replace(
        usable[0],
        values=side_by_side([frame[of] for frame, of in zip(frames, kept, strict=True) if of]),
        unreadable={
            s: usable[n].unreadable[s] for s, n in sources.items() if s in usable[n].unreadable
        },
        finer={
            s: usable[n].values for s, n in sources.items() if usable[n] is not found.get(wanted)
        },
    )


def side_by_side(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Over every period from the first that any has to the last."""
    if len(frames) == 1:
        return frames[0]
    periods = pd.period_range(min(f.index[0] for f in frames), max(f.index[-1] for f in frames))
    return pd.concat([frame.reindex(periods) for frame in frames], axis=1)


def sample_file() -> Path:
    """US quarterly data, 1959Q1-2009Q3, which statsmodels ships and which is public domain."""
    files = distribution("statsmodels")  # importing it would take a second
    return Path(str(files.locate_file("statsmodels/datasets/macrodata/macrodata.csv")))


def _choose_table(grids: list[Grid], reading: Reading) -> Layout:
    """The one sheet that holds series. Lists of contents and notes make no sense as tables."""
    sheets = [grid.sheet for grid in grids]
    if reading.sheet is not None and any(sheets):  # among several files, it is for the workbook
        if reading.sheet not in sheets:
            raise InputError(f"it has no sheet {reading.sheet}. {suggest(reading.sheet, sheets)}")
        grids = [grids[sheets.index(reading.sheet)]]
    if not any(grid.kinds.any() for grid in grids):
        raise InputError("it is empty, or holds no table.")
    layouts, misreadings = [], []
    for grid in sorted(grids, key=lambda grid: -grid.kinds.size):
        try:
            layouts.append(find_layout(grid, reading))
        except Misreading as misreading:
            misreadings.append(misreading)
    if not layouts:
        raise misreadings[0]
    layouts = [layout for layout in layouts if layout.calendar.is_regular] or layouts
    if len(layouts) > 1:
        tables = sorted((layout.calendar.grid.sheet for layout in layouts), key=sheets.index)
        raise InputError(
            f"several sheets hold series. Set data.sheet to one of {some(tables, 30)}."
        )
    return layouts[0]
