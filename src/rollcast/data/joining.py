"""Several files as one panel, at one frequency."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from rollcast.data.frequencies import FREQUENCY_NAMES, PER_YEAR, frequency_of, periods_per_year
from rollcast.data.panel import Panel
from rollcast.errors import InputError


def join_panels(panels: Sequence[Panel], frequency: str | None) -> Panel:
    """`frequency` is a name, such as quarterly. Finer files are averaged to it."""
    if frequency:
        code = next(code for code, name in FREQUENCY_NAMES.items() if name == frequency)
        panels = [_averaged(panel, code) for panel in panels]
    if len(panels) == 1:
        return panels[0]
    kinds = {FREQUENCY_NAMES[frequency_of(panel.values.index)]: panel.name for panel in panels}
    if len(kinds) > 1:
        found = " and ".join(f"{name} is {kind}" for kind, name in kinds.items())
        raise InputError(f"{found}. Set data.frequency to average the finer one.")
    values = pd.concat([panel.values for panel in panels], axis=1)
    if len(twice := values.columns[values.columns.duplicated()]):
        raise InputError(f"two of the files have a series named {twice[0]}. Rename one.")
    return Panel(
        " + ".join(panel.name for panel in panels),
        values.reindex(pd.period_range(values.index.min(), values.index.max())),
        {name: code for panel in panels for name, code in panel.codes.items()},
        {name: fault for panel in panels for name, fault in panel.unreadable.items()},
    )


def _averaged(panel: Panel, frequency: str) -> Panel:
    """A quarter that lacks a month is missing: the mean of the rest would be another series."""
    parts = periods_per_year(panel.values.index) // PER_YEAR[frequency]
    if parts < 1:
        raise InputError(f"{panel.name} is coarser than {FREQUENCY_NAMES[frequency]}.")
    groups = panel.values.groupby(panel.values.index.asfreq(frequency))
    return replace(panel, values=groups.sum(min_count=parts) / parts)
