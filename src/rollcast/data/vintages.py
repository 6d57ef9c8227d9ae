"""Data as it was published at different dates.

A vintage's label is its date: 1985Q1, 2019-01 or 1991-12-04. Revised data is one vintage, "".
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

import pandas as pd

from rollcast.data.panel import Panel
from rollcast.errors import InputError

REVISED = ""
_COLUMN = re.compile(
    r"(?P<series>.+?)_?(?:(?P<day>(?:19|20)\d\d[01]\d[0-3]\d)"  # ALFRED: GDPC1_19911204
    r"|(?P<year>(?:19|20)?\d\d)(?P<unit>[QM])(?P<part>\d\d?))",  # Philadelphia Fed: ROUTPUT65Q4
    re.IGNORECASE,
)
_FILE = re.compile(
    r"((?:19|20)\d\d)(?:[-_]?(Q)([1-4])|[-_M]?(1[0-2]|0?[1-9])(?:[-_]?([0-3]\d))?)(?!\d)"
)


def published_in(label: str, frequency: str) -> pd.Period:
    """A month counts as its last day, so that nothing is seen early.

    A quarter is the Philadelphia Fed's label for what was known in its middle month.
    """
    date = pd.Period(label)
    if "Q" in label:
        date = date.asfreq("M", how="end") - 1
    return date.asfreq(frequency, how="end")


def is_vintage_matrix(panel: Panel) -> bool:
    return panel.values.shape[1] > 2 and all(map(_COLUMN.fullmatch, panel.values))


def split_matrix(panel: Panel) -> dict[str, Panel]:
    """The vintages in a file that has a column for each."""
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for column in panel.values:
        if not (match := _COLUMN.fullmatch(column)):
            raise InputError(
                f"{panel.name}: {column} names no vintage. Write it like GDP85Q1 or GDP_19850120."
            )
        columns[_column_date(match, panel.values[column])][column] = match["series"]
    return {
        label: Panel(
            f"{panel.name}, vintage {label}",
            panel.values[list(names)].rename(columns=names),
            unreadable={names[old]: text for old, text in panel.unreadable.items() if old in names},
        )
        for label, names in columns.items()
    }


def _column_date(match: re.Match[str], values: pd.Series) -> str:
    if day := match["day"]:
        return _checked(f"{day[:4]}-{day[4:6]}-{day[6:]}", match.string)
    year, part = int(match["year"]), int(match["part"])
    if year < 100:  # the century nearest to the data's own end
        end = (values.last_valid_index() or values.index[-1]).year
        year += round((end - year) / 100) * 100
    return _checked(
        f"{year}Q{part}" if match["unit"] in "Qq" else f"{year}-{part:02}", match.string
    )


def file_date(name: str) -> str:
    if not (match := _FILE.search(PurePath(name).stem.upper())):
        raise InputError(f"{name} has no vintage in its name. Name it like 2026-02-QD.csv.")
    year, quarterly, quarter, month, day = match.groups()
    # A file that is named for a quarter could be from any day of it.
    label = f"{year}-{3 * int(quarter) if quarterly else int(month):02}"
    return _checked(f"{label}-{day}" if day else label, name)


def _checked(label: str, name: str) -> str:
    try:
        return str(pd.Period(label))
    except ValueError:
        raise InputError(f"{name}: {label} is not a date. Correct the name.") from None


def in_order(labels: Sequence[str]) -> list[str]:
    return sorted(labels, key=lambda label: published_in(label, "D"))


def under_one_name(
    vintages: dict[str, Panel], name: str, aliases: Sequence[str]
) -> tuple[dict[str, Panel], list[str]]:
    """Give a renamed series one name, and say where. FRED-QD adds or drops a final x."""
    others = [*aliases, name.removesuffix("x"), f"{name}x"]
    renamed, found = dict(vintages), defaultdict(list)
    for label, panel in vintages.items():
        known = {column.casefold(): column for column in panel.values}
        old = next((known[n.casefold()] for n in [name, *others] if n.casefold() in known), name)
        if old.casefold() != name.casefold():
            panel.find(old)  # refuses a cell that is no number
            found[old].append(label)
            values = panel.values.rename(columns={old: name})
            codes = panel.codes | {name: panel.codes.get(old, "")}
            renamed[label] = replace(panel, values=values, codes=codes)
    notes = [
        f"{name} is called {old} in {len(labels)} vintages, {labels[0]} to {labels[-1]}."
        for old, labels in found.items()
    ]
    return renamed, notes
