"""Several files as one panel, and several files' vintages as of each day."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from rollcast.data.frequencies import FREQUENCY_NAMES, frequency_of
from rollcast.data.panel import Panel, side_by_side
from rollcast.data.vintages import Vintages, in_order, published_in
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
    )


def join_as_of(sources: Sequence[Vintages]) -> Vintages:
    """For each day on which any source published, the latest vintage of each, oldest first.

    Days before every source has begun are left out.
    """
    timelines = _merge_continuations(sources)
    days: dict[object, list[str]] = {}
    for label in in_order(list({label: None for vintages in timelines for label in vintages})):
        days.setdefault(published_in(label, "D"), []).append(label)
    latest, joined = dict[int, Panel](), {}
    for labels in days.values():
        new = {
            number: vintages[label]
            for number, vintages in enumerate(timelines)
            for label in labels
            if label in vintages
        }
        latest |= new
        if len(latest) == len(timelines):
            panels = [new.get(n) or _carried(latest[n]) for n in range(len(timelines))]
            joined[max(labels, key=len)] = join_panels(panels)  # under its most exact label
    return joined


def _carried(panel: Panel) -> Panel:
    return replace(panel, carried=frozenset(panel.columns))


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
