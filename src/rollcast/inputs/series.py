"""The series that a study uses, found in each vintage under whatever name they have there."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.panel import Panel
from rollcast.data.transforms import resolve_transform
from rollcast.data.vintages import REVISED, Vintages
from rollcast.errors import InputError, count, suggest
from rollcast.inputs import complete
from rollcast.inputs.checks import Vintage
from rollcast.inputs.complete import Scope
from rollcast.study.schema import Data

Columns = dict[str, dict[str, str]]  # for each vintage, the column of each series that it has


class Selection(NamedTuple):
    transforms: dict[str, str]
    vintages: dict[str, Vintage]
    renamed: list[str]  # notes, like the next
    dropped: list[str]


def select_series(data: Data, panels: Vintages, scope: Scope) -> Selection:
    """Names and transform codes are the earliest vintage's, so a new one cannot change them."""
    earliest, is_listed = next(iter(panels.values())), data.series != "complete"
    asked = _as_asked(data, earliest) if is_listed else _in_file(data, panels)
    found = {label: _locate(data, panel, list(asked), label) for label, panel in panels.items()}
    lacking = _lacking(list(asked), panels, found, scope)
    if is_listed:
        lacking = {
            name: labels
            for name, labels in lacking.items()
            if not _is_later_indicator(name, labels, panels, found, scope)
        }
    if lacking and is_listed:
        faults = [_fault(name, labels, panels, found) for name, labels in lacking.items()]
        raise InputError(f"data.series: {' '.join(faults)}")
    asked = {name: how for name, how in asked.items() if name not in lacking}
    transforms, dropped = _resolve(asked, panels, found), {}
    if not is_listed:
        dropped = dict.fromkeys(lacking, complete.ABSENT)
        dropped |= complete.incomplete(_vintages(panels, found, transforms, scope.periods), scope)
        transforms = {name: how for name, how in transforms.items() if name not in dropped}
        dropped |= dict.fromkeys(_newcomers(data, panels, found), complete.NEW)
        complete.refuse_dropped(dropped, len(transforms), scope)
    vintages = _vintages(panels, found, transforms, scope.periods)
    renamed = _renamed(transforms, found, panels)
    return Selection(transforms, vintages, renamed, complete.describe_dropped(dropped))


def spellings(data: Data, name: str) -> list[str]:
    """A series' names over the years. FRED-QD adds or drops a final x."""
    aliases = next(
        (old for new, old in data.aliases.items() if new.casefold() == name.casefold()), []
    )
    return [name, *aliases, name.removesuffix("x"), f"{name}x"]


def _as_asked(data: Data, earliest: Panel) -> dict[str, str]:
    """In the file's letter case. A series that is asked for by another name keeps that."""
    asked = {}
    for name, series in data.each_series().items():
        found = earliest.look_up(name) or name
        asked[found if found.casefold() == name.casefold() else name] = series.transform
    return asked


def _in_file(data: Data, panels: Vintages) -> dict[str, str]:
    for name in data.exclude:
        if not any(panel.look_up(name) for panel in panels.values()) and name not in data.aliases:
            hint = suggest(name, next(iter(panels.values())).columns)
            raise InputError(f"data.exclude: {name} is not among the file's series. {hint}")
    newer = {old.casefold(): new for new, names in data.aliases.items() for old in names}
    newer = {} if REVISED in panels else newer
    names = [newer.get(name.casefold(), name) for name in next(iter(panels.values())).columns]
    return {name: "fred" for name in names if not _is_excluded(data, name)}


def _is_excluded(data: Data, name: str) -> bool:
    ours = spellings(data, name) if data.vintages else [name]
    return bool({other.casefold() for other in data.exclude} & set(map(str.casefold, ours)))


def _locate(data: Data, panel: Panel, names: list[str], label: str) -> dict[str, str]:
    """The column of each series that the vintage has."""
    columns = {name: panel.look_up(name) for name in names}
    for name in [name for name in names if not columns[name] and label != REVISED]:
        others = map(panel.look_up, spellings(data, name))
        columns[name] = next((c for c in others if c and c not in columns.values()), None)
    return {name: column for name, column in columns.items() if column}


def _lacking(
    names: list[str], panels: Vintages, found: Columns, scope: Scope
) -> dict[str, list[str]]:
    """For each series, the vintages that it is needed from but cannot be read from."""
    lacking, training = defaultdict(list), set(scope.training)
    for name in names:
        is_target = not scope.targets or name.casefold() in scope.targets
        for label, columns in found.items():
            is_there = name in columns and columns[name] not in panels[label].unreadable
            if not is_there and (is_target or label in training):
                lacking[name].append(label)
    return lacking


def _is_later_indicator(
    name: str, lacking: list[str], panels: Vintages, found: Columns, scope: Scope
) -> bool:
    """Whether it is a finer series and no target, which only the early vintages are without."""
    having = [label for label in panels if name in found[label]]
    if not having or not scope.targets or name.casefold() in scope.targets:
        return False
    is_early = set(lacking) <= set(list(panels)[: list(panels).index(having[0])])
    return is_early and found[having[0]][name] in panels[having[0]].finer


def _newcomers(data: Data, panels: Vintages, found: Columns) -> list[str]:
    known = {column for columns in found.values() for column in columns.values()}
    names = {name: None for panel in panels.values() for name in panel.columns}
    return [name for name in names if name not in known and not _is_excluded(data, name)]


def _fault(name: str, labels: list[str], panels: Vintages, found: Columns) -> str:
    panel, column = panels[labels[0]], found[labels[0]].get(name)
    if column:
        return f"{panel.name}: {panel.unreadable[column]}"
    if not any(name in columns for columns in found.values()):
        return f"{panel.name} has no series {name}. {suggest(name, panel.columns)}"
    return f"{name} is not in {_span(labels)}; if it was renamed, list it in data.aliases."


def _span(labels: list[str]) -> str:
    return f"{count(len(labels), 'vintage')}, {' to '.join(dict.fromkeys([labels[0], labels[-1]]))}"


def _resolve(asked: dict[str, str], panels: Vintages, found: Columns) -> dict[str, str]:
    transforms, faults = {}, defaultdict[str, list[str]](list)
    for name, how in asked.items():
        earliest, columns = next((panels[at], found[at]) for at in panels if name in found[at])
        try:
            transforms[name] = resolve_transform(how, earliest.codes.get(columns[name]))
        except InputError as error:
            is_files = how.casefold() == "fred"
            faults[f"{earliest.name}: {error}" if is_files else str(error)].append(name)
    if faults:
        listed = (f"{', '.join(names)}: {fault}" for fault, names in faults.items())
        raise InputError(f"data.series: {' '.join(listed)}")
    return transforms


def _vintages(
    panels: Vintages,
    found: Columns,
    transforms: dict[str, str],
    periods: pd.PeriodIndex,
) -> dict[str, Vintage]:
    """All have the same rows and columns, with NaN for what they lack."""
    names, vintages = pd.Index(list(transforms)), {}
    for label, panel in panels.items():
        columns = [found[label].get(name, "") for name in transforms]
        ours = [number for number, column in enumerate(columns) if column]
        theirs = [panel.columns[column] for column in columns if column]
        first = panel.values.index[0].ordinal - periods[0].ordinal
        given = panel.values.to_numpy()[: max(len(periods) - first, 0), theirs]
        values = np.full((len(periods), len(names)), np.nan, order="F")
        values[first : first + len(given), ours] = given
        raw = pd.DataFrame(values, periods, names, copy=False)
        carried, overdue = (
            frozenset(name for name, at in zip(transforms, columns, strict=True) if at in listed)
            for listed in (panel.carried, panel.overdue)
        )
        finer = {
            name: (panel.finer[at], at)
            for name, at in zip(transforms, columns, strict=True)
            if at in panel.finer
        }
        vintages[label] = Vintage(panel.name, raw, transforms, carried, overdue, finer)
    return vintages


def _renamed(transforms: dict[str, str], found: Columns, panels: Vintages) -> list[str]:
    notes = []
    for name in transforms if REVISED not in panels else []:
        labels = defaultdict(list)
        for label, columns in found.items():
            if name in columns and columns[name] != name and not panels[label].look_up(name):
                labels[columns[name]].append(label)
        notes += [f"{name} is called {old} in {_span(at)}." for old, at in labels.items()]
    return notes
