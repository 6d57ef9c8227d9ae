"""The series that a study uses, found in each vintage under whatever name they have there."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import periods_per_year
from rollcast.data.panel import Panel
from rollcast.data.transforms import periods_lost, resolve_transform
from rollcast.data.vintages import REVISED, Vintages
from rollcast.errors import InputError, about, count, suggest
from rollcast.inputs.checks import Vintage
from rollcast.study.schema import Data, Study


class Scope(NamedTuple):
    """What the fits need. Rows count from the first of `periods`."""

    periods: pd.PeriodIndex
    start: int | None
    first_origin: int
    opening: list[str]  # the vintages of the first origin that has any
    training: list[str]  # vintages that may be trained on. Later ones only give outcomes.


class Selection(NamedTuple):
    transforms: dict[str, str]
    vintages: dict[str, Vintage]
    renamed: list[str]  # notes
    dropped: list[str]


def select_series(study: Study, panels: Vintages, scope: Scope) -> Selection:
    """Names and transform codes are the earliest vintage's, so a new one cannot change them."""
    data, earliest = study.data, next(iter(panels.values()))
    asked = _as_asked(data, earliest) if data.series != "complete" else _in_file(data, panels)
    found = {label: _locate(data, panel, list(asked), label) for label, panel in panels.items()}
    targets = {name.casefold() for name in study.targets}
    lacking: dict[str, list[str]] = defaultdict(list)
    for name in asked:
        for label, columns in found.items():
            is_needed = label in scope.training or not targets or name.casefold() in targets
            if is_needed and (name not in columns or columns[name] in panels[label].unreadable):
                lacking[name].append(label)
    if lacking and data.series != "complete":
        faults = [_fault(name, labels, panels, found) for name, labels in lacking.items()]
        raise InputError(f"data.series: {' '.join(faults)}")
    asked = {name: how for name, how in asked.items() if name not in lacking}
    transforms = _resolve(asked, earliest, next(iter(found.values())))
    vintages = _vintages(panels, found, transforms, scope.periods)
    dropped = {}
    if data.series == "complete":
        dropped = dict.fromkeys(lacking, "absent or unreadable" + _in_a_vintage(panels))
        dropped |= _incomplete(vintages, scope, targets, _in_a_vintage(panels))
        _refuse_dropped(dropped, targets, len(asked.keys() - dropped))
        transforms = {name: how for name, how in transforms.items() if name not in dropped}
        vintages = _vintages(panels, found, transforms, scope.periods)
        known = {name for columns in found.values() for name in columns.values()}
        later = {name: None for panel in panels.values() for name in panel.columns}
        new = [name for name in later if name not in known and not _is_excluded(data, name)]
        dropped |= dict.fromkeys(new, "absent from the first vintage")
    notes = [f"series: complete leaves out those {why}." for why in _by_reason(dropped)]
    return Selection(transforms, vintages, _renamed(transforms, found, panels), notes)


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


def _fault(name: str, labels: list[str], panels: Vintages, found: dict[str, dict[str, str]]) -> str:
    panel, column = panels[labels[0]], found[labels[0]].get(name)
    if column:
        return f"{panel.name}: {panel.unreadable[column]}"
    if not any(name in columns for columns in found.values()):
        return f"{panel.name} has no series {name}. {suggest(name, panel.columns)}"
    return f"{name} is not in {_span(labels)}; if it was renamed, list it in data.aliases."


def _span(labels: list[str]) -> str:
    return f"{count(len(labels), 'vintage')}, {' to '.join(dict.fromkeys([labels[0], labels[-1]]))}"


def _resolve(asked: dict[str, str], earliest: Panel, columns: dict[str, str]) -> dict[str, str]:
    transforms, faults = {}, defaultdict[str, list[str]](list)
    for name, how in asked.items():
        try:
            transforms[name] = resolve_transform(how, earliest.codes.get(columns[name]))
        except InputError as error:
            faults[f"{earliest.name}: {error}" if how.casefold() == "fred" else str(error)] += [
                name
            ]
    if faults:
        with about("data.series"):
            raise InputError(" ".join(f"{', '.join(at)}: {why}" for why, at in faults.items()))
    return transforms


def _vintages(
    panels: Vintages,
    found: dict[str, dict[str, str]],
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
        vintages[label] = Vintage(panel.name, raw, transforms, carried, overdue)
    return vintages


def _in_a_vintage(panels: Vintages) -> str:
    return "" if REVISED in panels else " in some vintage"


def _incomplete(
    vintages: dict[str, Vintage], scope: Scope, targets: set[str], where: str
) -> dict[str, str]:
    """Series that the first window lacks in part, or that a later vintage breaks off.

    A later vintage may have a ragged edge, or each new one would change the study's series.
    """
    earliest, year = next(iter(vintages.values())), periods_per_year(scope.periods)
    names = np.array(list(earliest.transforms), dtype=object)
    if not names.size:
        return {}
    lost = max(periods_lost(how, scope.periods) for how in set(earliest.transforms.values()))
    start = scope.start or int(earliest.ends[0].min()) + lost
    window = _first_window(vintages, scope, targets)[start:]
    is_constant = (window == window[:1]).all(axis=0)
    reasons = dict.fromkeys(names[is_constant], "constant in the first window")
    reasons |= dict.fromkeys(names[np.isnan(window).any(axis=0)], "not whole in the first window")
    rows = np.arange(len(scope.periods))[:, None]
    for vintage in [vintages[label] for label in scope.training if label != REVISED]:
        firsts, lasts = vintage.ends
        inside = (rows >= max(start, np.median(firsts) + lost)) & (rows <= lasts)
        is_broken = (np.isnan(vintage.table) & inside).any(axis=0)
        is_broken |= lasts < np.median(lasts) - year
        reasons = (
            dict.fromkeys(names[is_broken], f"with a gap, a late start or an early end{where}")
            | reasons
        )
    return reasons


def _first_window(vintages: dict[str, Vintage], scope: Scope, targets: set[str]) -> Floats:
    """Up to the first origin. In real time, only as far as the targets had been published."""
    for label in scope.opening:
        vintage, reach = vintages[label], scope.first_origin
        if label != REVISED:
            lasts = vintage.ends[1]
            ours = lasts[[name.casefold() in targets for name in vintage.transforms]]
            reach = min(reach, int(ours.min() if ours.size else np.median(lasts)))
        if reach == scope.first_origin:
            break
    return vintage.table[: reach + 1]


def _by_reason(dropped: dict[str, str]) -> list[str]:
    names = defaultdict(list)
    for name, reason in dropped.items():
        names[reason].append(name)
    return [f"{reason}: {', '.join(listed)}" for reason, listed in names.items()]


def _refuse_dropped(dropped: dict[str, str], targets: set[str], kept: int) -> None:
    if lost := {name: why for name, why in dropped.items() if name.casefold() in targets}:
        raise InputError(
            f"targets: complete leaves out series {'; '.join(_by_reason(lost))}. "
            "Change data.start or the origins, or list the series."
        )
    if not kept:
        raise InputError("data.series: no series is complete in the first window. Set data.start.")


def _renamed(
    transforms: dict[str, str], found: dict[str, dict[str, str]], panels: Vintages
) -> list[str]:
    notes = []
    for name in transforms if REVISED not in panels else []:
        labels = defaultdict(list)
        for label, columns in found.items():
            if name in columns and columns[name] != name and not panels[label].look_up(name):
                labels[columns[name]].append(label)
        notes += [f"{name} is called {old} in {_span(at)}." for old, at in labels.items()]
    return notes
