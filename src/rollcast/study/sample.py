"""The part of a data file that a study uses, checked before any job starts."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from rollcast.data.panel import Panel
from rollcast.data.periods import frequency_of, parse_period
from rollcast.data.transforms import TRANSFORMS, periods_lost, resolve_transform, transformed
from rollcast.errors import InputError, about, suggest
from rollcast.study.schema import Study


@dataclass(frozen=True)
class Sample:
    source: str  # the file's name, for messages
    raw: pd.DataFrame  # the study's series as published, up to data.end
    transforms: dict[str, str]
    targets: list[str]
    start: pd.Period
    origins: pd.PeriodIndex
    notes: list[str]  # choices made for the user

    @cached_property
    def data(self) -> pd.DataFrame:
        return transformed(self.raw, self.transforms)

    def check(self, series: list[str], first: pd.Period, last: pd.Period) -> None:
        """Refuse a span in which a series has no transformed value, and name the cell at fault."""
        for name in series:
            values = self.data[name].reindex(pd.period_range(first, last))
            if values.hasnans:
                raise InputError(
                    f"{self.source}: {self._fault(name, values.index[values.isna()][0])}"
                )

    def _fault(self, name: str, period: pd.Period) -> str:
        how, published = self.transforms[name], self.raw[name]
        needed = published.reindex(
            pd.period_range(period - periods_lost(how, published.index), period)
        )
        if TRANSFORMS[how].takes_logs and (needed <= 0).any():
            at = needed.index[needed <= 0][-1]
            return f"{name} is {needed[at]:g} in {at}, and {how} takes its log. Use level or diff."
        if not needed.hasnans:
            return f"{how} of {name} is not finite in {period}. Use level or diff."
        at, first = needed.index[needed.isna()][-1], self.data[name].first_valid_index()
        if first is not None and period < first:
            return f"{name} has no {how} before {first}. Set data.start to that or later."
        return f"{name} has no value in {at}. Fill it in, or keep data.start and the origins clear of it."


def select_sample(study: Study, panel: Panel) -> Sample:
    def period(key: str, label: str | None) -> pd.Period | None:
        with about(key):
            return parse_period(label, frequency_of(panel.values.index)) if label else None

    start, end = period("data.start", study.data.start), period("data.end", study.data.end)
    first, last = (
        period("origins.first", study.origins.first),
        period("origins.last", study.origins.last),
    )
    raw = panel.values.loc[:end]
    if first not in raw.index:
        span = (
            f"from {panel.values.index[0]} to {min(panel.values.index[-1], end or first + 10**4)}"
        )
        raise InputError(f"origins.first: {first} is outside the data, which runs {span}.")
    if isinstance(study.data.series, dict):
        transforms = _named_series(study.data.series, panel)
    else:
        transforms = _complete_series(study, panel, start, first)
    data = transformed(raw, transforms)
    if empty := [name for name in data if data[name].isna().all()]:
        Sample(panel.name, raw, transforms, [], first, raw.index, []).check(empty, first, first)

    notes = []
    published = raw[list(transforms)].apply(pd.Series.last_valid_index)
    if last is None:
        last = max(published.min(), first)
        if ragged := list(published.index[published < published.max()]):
            names = ", ".join(published[ragged].sort_values().index[:4]) + ", ..." * (
                len(ragged) > 4
            )
            notes.append(f"Origins end at {last}, since later values are missing for {names}.")
    if not first <= last <= raw.index[-1]:
        raise InputError(
            f"origins.last: {last} should be between origins.first and {raw.index[-1]}."
        )
    if start is None:
        start = max(_first_computable(raw[name], how) for name, how in transforms.items())
    if start > first:
        raise InputError(f"origins.first: {first} is before the first observation, {start}.")
    with about("targets"):
        targets = find_series(study.targets or list(transforms), list(transforms))
    origins = pd.period_range(first, last)[:: study.origins.every]
    return Sample(panel.name, raw[list(transforms)], transforms, targets, start, origins, notes)


def find_series(asked: list[str], known: list[str]) -> list[str]:
    """Names from among the study's series, in the study's order and spelling."""
    spelling = {name.casefold(): name for name in known} | {name: name for name in known}
    found = {name: spelling.get(name, spelling.get(name.casefold())) for name in asked}
    for name, match in found.items():
        if match is None:
            raise InputError(f"{name} is not among data.series. {suggest(name, known)}")
    return [name for name in known if name in found.values()]


def _first_computable(published: pd.Series, how: str) -> pd.Period:
    return published.first_valid_index() + periods_lost(how, published.index)


def _named_series(asked: dict[str, str], panel: Panel) -> dict[str, str]:
    transforms = {}
    for name, how in asked.items():
        with about(f"data.series.{name}"):
            found = panel.find(name)
            transforms[found] = resolve_transform(how, panel.codes.get(found))
    return transforms


def _complete_series(
    study: Study, panel: Panel, start: pd.Period | None, origin: pd.Period
) -> dict[str, str]:
    """Every series that the first window has in full, under the file's own transform codes."""
    with about("data.exclude"):
        excluded = find_series(study.data.exclude, list(panel.values))
    codes = {name: "fred" for name in panel.values if name not in excluded}
    transforms = _named_series(codes, panel)
    lost = max((periods_lost(how, panel.values.index) for how in transforms.values()), default=0)
    window = transformed(panel.values, transforms).loc[start or panel.values.index[lost] : origin]
    complete = window.columns[window.notna().all() & (window.nunique() > 1)]
    if complete.empty:
        raise InputError("data.series: no series is complete in the first window. Set data.start.")
    return {name: transforms[name] for name in complete}
