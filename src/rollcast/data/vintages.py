"""Data as it was published at different dates.

A vintage's label is its date: 1985Q1, 2019-01 or 1991-12-04. Revised data is one vintage, "".
"""

import re
from collections import defaultdict
from pathlib import PurePath

import pandas as pd

from rollcast.data.panel import Panel
from rollcast.errors import InputError

REVISED = ""
Vintages = dict[str, Panel]  # by label
_COLUMN = re.compile(
    r"(?P<series>.*?)[_ /]*(?:"
    r"(?P<day>(?:19|20)\d\d-?[01]\d-?[0-3]\d)"  # ALFRED: GDPC1_19911204
    r"|(?P<year>(?:19|20)?\d\d)(?P<unit>[QM])(?P<part>\d\d?))",  # Philadelphia Fed: ROUTPUT65Q4
    re.IGNORECASE,
)
_FILE = re.compile(
    r"((?:19|20)\d\d)(?:[-_]REV[A-Z]*\d?(?=[-_]))?"
    r"(?:[-_.]?(Q)([1-4])|[-_.M]?(1[0-2]|0?[1-9])(?:[-_.]?([0-3]\d))?)(?!\d)"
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
    return panel.values.shape[1] > 2 and all(map(_COLUMN.fullmatch, panel.columns))


def is_alfred(panel: Panel) -> bool:
    """Its headings leave no doubt, even if it has only one or two vintages."""
    return all(re.fullmatch(r".+_(?:19|20)\d{6}", name) for name in panel.columns)


def split_matrix(panel: Panel) -> Vintages:
    """The vintages in a file that has a column for each."""
    columns: dict[str, dict[str, str]] = defaultdict(dict)
    for column in panel.values:
        if not (match := _COLUMN.fullmatch(column)):
            raise InputError(
                f"{panel.name}: {column} names no vintage. Write it like GDP85Q1 or GDP_19850120."
            )
        columns[_column_date(match, panel.values[column])][column] = (
            match["series"] or PurePath(panel.name).stem
        )
    return {
        label: Panel(
            f"{panel.name}, vintage {label}",
            panel.values[list(names)].set_axis(list(names.values()), axis=1),
            unreadable={names[old]: text for old, text in panel.unreadable.items() if old in names},
        )
        for label, names in columns.items()
    }


def _column_date(match: re.Match[str], values: pd.Series) -> str:
    if day := (match["day"] or "").replace("-", ""):
        return _checked(f"{day[:4]}-{day[4:6]}-{day[6:]}", match.string)
    year, part = int(match["year"]), int(match["part"])
    if year < 100:  # the century nearest to the data's own end
        end = (values.last_valid_index() or values.index[-1]).year
        year += round((end - year) / 100) * 100
    return _checked(
        f"{year}Q{part}" if match["unit"] in "Qq" else f"{year}-{part:02}", match.string
    )


def file_date(name: str) -> str | None:
    """The vintage in a file's name, if there is one."""
    if not (match := _FILE.search(PurePath(name).stem.upper())):
        return None
    year, quarterly, quarter, month, day = match.groups()
    # A file that is named for a quarter could be from any day of it.
    label = f"{year}-{3 * int(quarter) if quarterly else int(month):02}"
    return _checked(f"{label}-{day}" if day else label, name)


def _checked(label: str, name: str) -> str:
    try:
        return str(pd.Period(label))
    except ValueError:
        raise InputError(f"{name}: {label} is not a date. Correct the name.") from None
