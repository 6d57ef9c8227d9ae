"""Several files as one panel, and several files' vintages as of each day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import PurePath

from rollcast.data.frequencies import FREQUENCY_NAMES, frequency_of
from rollcast.data.panel import Panel, side_by_side
from rollcast.data.vintages import Vintages, published_in
from rollcast.errors import InputError


def join_panels(panels: Sequence[Panel]) -> Panel:
    """A name that two of them have is an error only for those who use it."""
    if len(panels) == 1:
        return panels[0]
    kinds = {FREQUENCY_NAMES[frequency_of(panel.values.index)]: panel.name for panel in panels}
    if len(kinds) > 1:
        found = " and ".join(f"{name} is {kind}" for kind, name in kinds.items())
        raise InputError(f"{found}. Set data.frequency to average the finer one.")
    names = Counter(name for panel in panels for name in panel.columns)
    panels = [
        _under_file_name(p) if len(p.columns) == 1 and names[next(iter(p.columns))] > 1 else p
        for p in panels
    ]
    values = side_by_side([panel.values for panel in panels])
    is_repeat = values.columns.duplicated()
    clashes = {
        name: f"two of the files have a series named {name}. Rename one."
        for name in values.columns[is_repeat]
    }
    return Panel(
        " + ".join(panel.name for panel in panels),
        values.loc[:, ~is_repeat] if clashes else values,
        {name: code for panel in panels for name, code in panel.codes.items()},
        {name: fault for panel in panels for name, fault in panel.unreadable.items()} | clashes,
        {other: name for panel in panels for other, name in panel.other_names.items()},
        carried=frozenset().union(*(panel.carried for panel in panels)),
        overdue=frozenset().union(*(panel.overdue for panel in panels)),
        finer={name: table for panel in panels for name, table in panel.finer.items()},
    )


def _under_file_name(panel: Panel) -> Panel:
    """For a lone series whose own name another file has too."""
    (old,), new = panel.columns, PurePath(panel.name).stem
    return Panel(
        panel.name,
        panel.values.set_axis([new], axis=1),
        {new: panel.codes[old]} if panel.codes else {},
        {new: panel.unreadable[old]} if panel.unreadable else {},
        {other: new for other in panel.other_names if other != old},
        carried=frozenset([new] if panel.carried else []),
        overdue=frozenset([new] if panel.overdue else []),
        finer={new: panel.finer[old].set_axis([new], axis=1)} if panel.finer else {},
    )


def join_as_of(sources: Sequence[Vintages]) -> Vintages:
    """For each day on which any source published, the latest vintage of each, oldest first.

    Days before every source has begun are left out.
    """
    sources = _merge_continuations(sources)
    calendars = [{published_in(label, "D").ordinal: label for label in v} for v in sources]
    deadlines = [_deadline(sorted(calendar)) for calendar in calendars]
    latest, joined = dict[int, Panel](), {}
    for day in sorted(set().union(*calendars)):
        labels = {n: calendar[day] for n, calendar in enumerate(calendars) if day in calendar}
        latest |= {n: sources[n][label] for n, label in labels.items()}
        if len(latest) == len(sources):
            panels = [
                panel if n in labels else _carried(panel, is_overdue=day > deadlines[n])
                for n, panel in sorted(latest.items())
            ]
            joined[max(labels.values(), key=len)] = join_panels(panels)  # its most exact label
    return joined


def _deadline(days: list[int]) -> int:
    """By when a source would have published again, going by its longest pause."""
    return days[-1] + max((b - a for a, b in pairwise(days)), default=366)


def _carried(panel: Panel, is_overdue: bool) -> Panel:
    series = frozenset(panel.columns)
    return replace(panel, carried=series, overdue=series if is_overdue else frozenset())


def _merge_continuations(sources: Sequence[Vintages]) -> list[Vintages]:
    """Sources with much the same series are one that was split by years, as archives are."""
    merged: list[Vintages] = []
    for source in sources:
        if earlier := next((known for known in merged if _continues(source, known)), None):
            earlier |= source
        else:
            merged.append(dict(source))
    return merged


def _continues(one: Vintages, other: Vintages) -> bool:
    ours, theirs = (set().union(*(p.columns for p in source.values())) for source in (one, other))
    agree = all(one[label].values.equals(other[label].values) for label in one.keys() & other)
    return agree and 2 * len(ours & theirs) > max(len(ours), len(theirs))
