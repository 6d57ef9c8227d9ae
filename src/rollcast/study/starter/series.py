"""Choose a first study's series, and how each is modelled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.frequencies import periods_per_year
from rollcast.data.panel import Panel
from rollcast.data.seasonality import seasonal_series
from rollcast.data.transforms import TRANSFORMS, resolve_transform, transformed
from rollcast.errors import InputError
from rollcast.study.starter import roles
from rollcast.study.starter.roles import Match

MOST_SERIES = 8
# Where names tell nothing, the file's first columns are taken.
UNNAMED_SERIES, UNNAMED_TARGETS = 6, 2
SHORTEST_WINDOW = 16
FEWEST_PERIODS = SHORTEST_WINDOW + 2
# The effective funds rate stayed near this while its target range was 0 to 0.25%.
FUNDS_RATE_FLOOR = 0.1
# FRED's codes difference until any series is stationary. These models need less, and a forecaster
# reads inflation and interest rates, not their changes.
ONE_DIFFERENCE_FEWER = {
    "diff": "level",
    "diff2": "diff",
    "growth_diff": "growth",
    "percent_diff": "growth",
}

# It decides the benchmark: a mean, a random walk, or inflation's own.
Kind = Literal["reverting", "persistent", "inflation"]


class Chosen(NamedTuple):
    name: str
    settings: dict[str, str | float]  # as under data.series
    kind: Kind
    is_seasonal: bool
    periods: pd.PeriodIndex  # in which it can be used


class Choice(NamedTuple):
    targets: list[Chosen]
    predictors: list[Chosen]
    periods: pd.PeriodIndex  # that they share


def choose_series(panel: Panel, asked: Sequence[str]) -> Choice:
    """The targets that were asked for, or else those that a central bank forecasts."""
    matches = _matches(panel)
    by_name = [_best_for(role, matches) for role in roles.TARGETS + roles.PREDICTORS]
    usual_targets = [name for name in by_name[: len(roles.TARGETS)] if name]
    in_order = [name for name in panel.columns if name not in panel.unreadable]
    chooser = Chooser(panel, matches)

    for name in asked:
        if not chooser.add(name, least_share=0):
            others = " that the other targets have" if chooser.chosen else ""
            raise InputError(
                f"--targets: {name} does not vary over {FEWEST_PERIODS} periods in a row{others}."
            )
    if not asked:
        chooser.add_up_to(len(usual_targets), usual_targets, least_share=0.5)
    if not chooser.chosen:
        chooser.add_up_to(UNNAMED_TARGETS, in_order, least_share=0.5)
    if not chooser.chosen:
        raise InputError(
            f"{panel.name} has no series that varies over {FEWEST_PERIODS} periods in a row."
        )

    targets = list(chooser.chosen.values())
    taken = [matches[name].role for name in chooser.chosen if name in matches]
    predictors = [name for name in by_name if name and matches[name].role not in taken]
    chooser.add_up_to(MOST_SERIES, predictors, least_share=0.75)
    # A small file was put together for this. Of a large one, the first columns are no choice.
    if len(in_order) <= MOST_SERIES or not any(by_name):
        most = MOST_SERIES if any(by_name) else UNNAMED_SERIES
        chooser.add_up_to(most, in_order, least_share=0.75)
    return Choice(targets, list(chooser.chosen.values())[len(targets) :], chooser.periods)


class Chooser:
    """Takes series one at a time, while they leave enough periods in common."""

    def __init__(self, panel: Panel, matches: dict[str, Match]) -> None:
        self.panel, self.matches = panel, matches
        self.chosen: dict[str, Chosen] = {}
        self.periods = panel.values.index

    def add_up_to(self, most: int, names: Sequence[str], least_share: float) -> None:
        for name in names:
            if len(self.chosen) < most and name not in self.chosen:
                self.add(name, least_share)

    def add(self, name: str, least_share: float) -> bool:
        """Unless it would keep less than that share of the periods, or end them a year early."""
        published = self.panel.values[name]
        series = _describe(published, self.panel.codes.get(name), self.matches.get(name))
        if not series:
            return False
        shared = self.periods.intersection(series.periods)
        if len(shared) < FEWEST_PERIODS:
            return False
        if self.chosen and least_share:
            is_stale = shared[-1] + periods_per_year(shared) < self.periods[-1]
            if is_stale or len(shared) < least_share * len(self.periods):
                return False
        self.chosen[name], self.periods = series, shared
        return True


def _matches(panel: Panel) -> dict[str, Match]:
    other_names = defaultdict(list)
    for other, name in panel.other_names.items():
        other_names[name].append(other)
    found = {name: roles.match([name, *other_names[name]]) for name in panel.columns}
    return {name: match for name, match in found.items() if match and name not in panel.unreadable}


def _best_for(role: roles.Role, matches: dict[str, Match]) -> str | None:
    candidates = [name for name, match in matches.items() if match.role is role]
    return min(candidates, key=lambda name: matches[name].rank, default=None)


def _describe(published: pd.Series, code: str | None, match: Match | None) -> Chosen | None:
    """None for a series that is too short, or does not vary."""
    if published.count() < FEWEST_PERIODS:
        return None
    role, name = match.role if match else None, str(published.name)
    transform = _transform(published, code, role)
    if is_seasonal := bool(seasonal_series(_modelled(published, transform).to_frame())):
        transform = "yoy" if TRANSFORMS[transform].takes_logs else "yoy_diff"
    modelled = _modelled(published, transform)
    periods = _longest_stretch(modelled)
    first_window = modelled[periods].head(max(SHORTEST_WINDOW, len(periods) // 2))
    if not first_window.std() > 1e-9:
        return None

    settings: dict[str, str | float] = {"transform": transform}
    if match:
        settings |= {key: text for key, text in match.known._asdict().items() if text}
    if role is roles.POLICY_RATE and transform == "level":
        is_funds_rate = name.casefold() == "fedfunds"
        settings["floor"] = FUNDS_RATE_FLOOR if is_funds_rate else min(0.0, float(published.min()))

    kind: Kind = "persistent" if _is_persistent(modelled.dropna()) else "reverting"
    if role is roles.PRICES or (code and resolve_transform("fred", code) == "growth_diff"):
        kind = "inflation"
    elif role and role.is_rate and transform == "level":
        kind = "persistent"
    return Chosen(name, settings, kind, is_seasonal, periods)


def _transform(published: pd.Series, code: str | None, role: roles.Role | None) -> str:
    """Names can mislead: GDP may be a growth rate already, and unemployment a count."""
    values = published.dropna()
    if role and role.is_rate and values.abs().median() < 50:
        return "level"
    if code:
        stationary = resolve_transform("fred", code)
        transform = ONE_DIFFERENCE_FEWER.get(stationary, stationary)
    else:
        transform = _transform_by_shape(published)
    if transform == "growth" and values.min() <= 0:
        return "diff"
    is_read_at_an_annual_rate = role and periods_per_year(published.index) > 1
    return "annualised" if transform == "growth" and is_read_at_an_annual_rate else transform


def _transform_by_shape(published: pd.Series) -> str:
    """Going by one-year averages, in which a seasonal pattern does not hide a trend."""
    values = published.dropna()
    averages = values.rolling(periods_per_year(published.index)).mean().dropna()
    if values.nunique() < 3 or averages.nunique() < 2:
        return "level"
    trend = np.corrcoef(averages, np.arange(len(averages)))[0, 1]
    is_smooth = _is_persistent(values) or abs(trend) > 0.9 or seasonal_series(published.to_frame())
    if is_smooth and values.min() > 0 and (trend > 0.7 or values.min() > 30):
        return "growth"
    return "diff" if is_smooth and abs(trend) > 0.95 else "level"


def _is_persistent(values: pd.Series) -> bool:
    """Whether its autocorrelation is over about 0.8: by ranks, so that 2020 does not decide."""
    ranks = values.rank()
    return bool(ranks.diff().var() < 0.4 * ranks.var())


def _modelled(published: pd.Series, transform: str) -> pd.Series:
    return transformed(published.to_frame(), {published.name: transform}).iloc[:, 0]


def _longest_stretch(modelled: pd.Series) -> pd.PeriodIndex:
    """Models bridge a gap of a year or so. A longer one parts the series."""
    rows = np.flatnonzero(modelled.notna())
    breaks = np.flatnonzero(np.diff(rows) > periods_per_year(modelled.index) + 2) + 1
    longest = max(reversed(np.split(rows, breaks)), key=len)
    return modelled.index[longest[0] : longest[-1] + 1] if longest.size else modelled.index[:0]
