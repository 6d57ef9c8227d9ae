"""Sentences and numbers for people, before any format is chosen for them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import pandas as pd

from rollcast.errors import count
from rollcast.formatting import readable
from rollcast.planning.units import PERIOD_NAMES

ABSENT = "\N{EN DASH}"
MINUS = "\N{MINUS SIGN}"


class Name(str):
    """A model's or a scenario's. Each format sets it apart, so `mean` does not read as a word."""


class Sentence(NamedTuple):
    """Our own words, with a {} for each part. A user's text only ever enters as a part."""

    template: str
    parts: tuple[Text, ...]


Text = str | Sentence


def say(template: str, *parts: Text) -> Sentence:
    return Sentence(template, parts)


def render(text: Text, name: Callable[[str], str], other: Callable[[str], str] = str) -> str:
    """`name` writes a model's label, and `other` all the rest."""
    if isinstance(text, Sentence):
        return other(text.template).format(*(render(part, name, other) for part in text.parts))
    return name(text) if isinstance(text, Name) else other(text)


def plain(text: Text) -> str:
    return render(text, lambda label: f"'{label}'")


def listed(parts: Sequence[Text], most: int = 4) -> Sentence:
    """As in "a, b and c"."""
    shown = list(parts) if len(parts) <= most + 1 else [*parts[:most], f"{len(parts) - most} more"]
    slots = ["{}"] * len(shown)
    return say(" and ".join(filter(None, [", ".join(slots[:-1]), *slots[-1:]])), *shown)


def names(labels: Sequence[str], most: int = 4) -> Sentence:
    return listed([Name(label) for label in labels], most)


def ahead(horizon: int, frequency: str) -> str:
    return f"{count(horizon, PERIOD_NAMES[frequency])} ahead"


def dated(origin: str, as_of: int) -> str:
    month = pd.Period(origin).asfreq("M", "end") + as_of
    return f"as of end-{month.strftime('%B %Y')}"


class Digits(NamedTuple):
    """How a set of numbers is written, so that differences of about `spread` show."""

    spread: float = 1
    decimals: int = 2  # at a spread of about 1

    @property
    def places(self) -> int:
        if self.spread < 0.3:
            return max(self.decimals, 3)
        return max(0, self.decimals - (self.spread >= 20) - (self.spread >= 200))

    def text(self, value: float, signed: bool = False) -> str:
        if math.isnan(value):
            return ABSENT
        size = readable(abs(value), self.places, self.spread)
        if not size.strip("0.,"):  # no sign on what rounds to nothing
            return size
        return (MINUS if value < 0 else "+" if signed else "") + size

    @property
    def spreadsheet_format(self) -> str:
        if not 0.1 <= self.spread < 1e9:
            return "General"
        return f"0.{'0' * self.places}" if self.places else "#,##0"


def per_cent(share: float) -> str:
    return ABSENT if math.isnan(share) else f"{share:.0%}"


def p_value(p: float) -> str:
    return "<0.01" if p < 0.005 else Digits().text(p)
