"""Why one model's forecast changed, found by changing one thing at a time on the same luck.

    old forecast -> revised data -> news -> re-estimation -> settings -> new forecast

The first two steps hold the old posterior. A model without one is refitted instead, so that what
it learns from the data counts as the data's effect. Each step starts where the last one ended, so
the parts add up.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.audit.revisions.arrivals import Arrivals, Data
from rollcast.audit.revisions.means import Means, is_within_noise
from rollcast.audit.revisions.versions import Version
from rollcast.data.levels import extend_levels
from rollcast.models.registry import Var
from rollcast.models.window import Window

REVISED, NEWS, LEARNED, SETTINGS = "revised data", "news", "re-estimation", "settings"
MONTE_CARLO = "Monte Carlo"
CAUSES = [REVISED, NEWS, LEARNED, SETTINGS, MONTE_CARLO]
MOST_NAMED = 24  # series, since each takes a forecast. The rest are put together


class Ledger:
    """A change in mean forecasts, by cause and series. Each part is by variable and target."""

    def __init__(self, old: pd.DataFrame, new: pd.DataFrame) -> None:
        """Both are as `Means` gives them, with the same rows."""
        self.old, self.new, self.reached = old, new, old
        self.parts = {(MONTE_CARLO, ""): 0 * old["mean"]}

    def add(self, cause: str, series: str, change: pd.Series) -> None:
        change = change.reindex(self.old.index).fillna(0)
        self.parts[cause, series] = change + self.parts.get((cause, series), 0)
        self.reached = self.reached.assign(mean=self.reached["mean"] + change)

    def step(self, cause: str, series: str, means: pd.DataFrame) -> None:
        """To means that share their luck with the last."""
        self.add(cause, series, means["mean"] - self.reached["mean"])
        self._take_luck(means)

    def leap(self, cause: str, series: str, means: pd.DataFrame) -> None:
        """To means with luck of their own. Where that could explain the change, it is blamed."""
        means = means.reindex(self.old.index)
        change = means["mean"] - self.reached["mean"]
        is_noise = is_within_noise(self.reached, means)
        self.add(cause, series, change.mask(is_noise, 0))
        self.add(MONTE_CARLO, "", change.where(is_noise, 0))
        self._take_luck(means)

    def _take_luck(self, means: pd.DataFrame) -> None:
        self.reached = means.reindex(self.old.index).assign(mean=self.reached["mean"])

    def rows(self) -> pd.DataFrame:
        """A part that is nil has no row, except that every forecast has one for Monte Carlo."""
        parts = dict(sorted(self.parts.items(), key=lambda part: CAUSES.index(part[0][0])))
        table = pd.DataFrame(parts).rename_axis(columns=["cause", "series"])
        rows = table.stack(["cause", "series"]).rename("change").reset_index()
        rows = rows[(rows["change"] != 0) | (rows["cause"] == MONTE_CARLO)]
        whole = {"old": self.old["mean"], "new": self.new["mean"]}
        whole["within_noise"] = is_within_noise(self.old, self.new)
        return rows.join(pd.DataFrame(whole), on=["variable", "target"])


def account(old: Version, new: Version, means: Means) -> Ledger:
    before, after = means.of(old.stored).dropna().align(means.of(new.stored).dropna(), "inner")
    ledger, arrivals = Ledger(before, after), Arrivals(old.window, new.window)
    is_set_anew = old.setup != new.setup
    goes_back = new.window.data.index[-1] < old.window.data.index[-1]
    has_news = bool(arrivals.new_series) or goes_back
    last_cause = SETTINGS if is_set_anew else MONTE_CARLO, ""

    if has_news or arrivals.revised_series:
        if old.model is None or goes_back:
            if not is_set_anew:
                is_mixed = has_news and arrivals.revised_series
                last_cause = (LEARNED, "") if is_mixed else _data_cause(arrivals, has_news)
        else:
            learned = _follow_data(ledger, old, new, arrivals, means)
            if is_set_anew:
                window = _grown(arrivals, arrivals.whole, old)
                ledger.leap(*learned, means.of(old.refitted(window).stored))
            else:
                last_cause = learned
    elif not is_set_anew and new.origin != old.origin and old.model is None:
        last_cause = LEARNED, ""  # such as another survey round
    ledger.leap(*last_cause, after)
    return ledger


def _follow_data(
    ledger: Ledger, old: Version, new: Version, arrivals: Arrivals, means: Means
) -> tuple[str, str]:
    """Take the steps that come before a fit to the new data, and give the cause of that one."""
    if not old.is_this_code:
        old = old.refitted(old.window)
        cause = SETTINGS if old.setup["code"] != new.setup["code"] else LEARNED
        ledger.leap(cause, "", means.of(old.stored))
    if old.can_hold_parameters:
        _Held(ledger, old, arrivals, means).follow()
        return LEARNED, ""
    if arrivals.revised_series and arrivals.new_series:
        refitted = old.refitted(_grown(arrivals, arrivals.revised, old))
        ledger.leap(*_data_cause(arrivals, has_news=False), means.of(refitted.stored))
    return _data_cause(arrivals, bool(arrivals.new_series))


def _data_cause(arrivals: Arrivals, has_news: bool) -> tuple[str, str]:
    cause, series = (NEWS, arrivals.new_series) if has_news else (REVISED, arrivals.revised_series)
    return cause, series[0] if len(series) == 1 else ""


def _grown(arrivals: Arrivals, data: Data, old: Version) -> Window:
    """The window that the old settings would give that data."""
    window = arrivals.window_of(data, is_ragged=False)
    if isinstance(length := old.setup.get("window"), int):
        window = replace(window, data=window.data.tail(length))
        if not window.monthly.empty:
            start = window.data.index[0].asfreq("M", "start")
            window = replace(window, monthly=window.monthly.loc[start:])
    return window


class _Held:
    """The steps that hold the old posterior."""

    def __init__(self, ledger: Ledger, old: Version, arrivals: Arrivals, means: Means) -> None:
        self.ledger, self.old, self.arrivals, self.means = ledger, old, arrivals, means

    def follow(self) -> None:
        arrivals = self.arrivals
        self.ledger.step(MONTE_CARLO, "", self._means(arrivals.old))
        self._in_turn(REVISED, arrivals.old, arrivals.revised)
        if isinstance(self.old.model, Var) and len(arrivals.new_series) > 1:
            self._surprises()
        else:
            self._in_turn(NEWS, arrivals.revised, arrivals.whole)

    def _window(self, data: Data) -> Window:
        assert self.old.model
        return self.arrivals.window_of(data, is_ragged=self.old.model.is_multivariate)

    def _means(self, data: Data) -> pd.DataFrame:
        return self.means.of(self.old.forecast(self._window(data)))

    def _in_turn(self, cause: str, data: Data, goal: Data) -> None:
        for name in self._named(data, goal):
            data = data.taking(goal, [name])
            self.ledger.step(cause, name, self._means(data))
        if data.differing(goal):
            self.ledger.step(cause, "", self._means(goal))

    def _surprises(self) -> None:
        """Each series' surprise, when the others come out as expected (Banbura and Modugno 2014).

        In a linear model these add up to the whole news, whatever the order of the series.
        """
        expected, whole = self._as_expected(), self.arrivals.whole
        unmoved = self._means(expected)["mean"]
        for name in self._named(expected, whole):
            self.ledger.add(
                NEWS, name, self._means(expected.taking(whole, [name]))["mean"] - unmoved
            )
        self.ledger.leap(NEWS, "", self._means(whole))

    def _as_expected(self) -> Data:
        """The revised data, with each new value as the old posterior forecasts it."""
        revised, whole = self.arrivals.revised, self.arrivals.whole
        window = self._window(revised)
        names = tuple(window.data.columns[window.data.nunique() > 1])
        paths = self.old.forecast(replace(window, targets=names))
        expected = whole.periods.copy()
        for name, path in zip(names, paths.forecast.location.mean(axis=(0, 1)), strict=True):
            past, transform = window.as_published(name)
            past = past.interpolate(limit_direction="both")
            levels = extend_levels(past.to_numpy(), path, transform, window.periods_per_year)
            by_period = pd.Series(levels, pd.period_range(past.index[0], periods=len(levels)))
            expected[name] = revised.periods[name].fillna(by_period).where(expected[name].notna())
        return whole._replace(periods=expected)

    def _named(self, data: Data, goal: Data) -> list[str]:
        """The series that differ; or if too many do, the targets and those that moved most."""
        names = data.differing(goal)
        if len(names) <= MOST_NAMED or not data.months.empty:
            return names
        one, other = (pd.concat([w.data, w.edge]) for w in map(self._window, (data, goal)))
        sizes = ((other - one).abs() / one.std()).tail(2 * self.old.window.periods_per_year).max()
        sizes[list(self.old.window.targets)] = np.inf
        chosen = sizes[names].fillna(0).nlargest(MOST_NAMED)
        return [name for name in names if name in chosen]
