"""Why the forecast changed between two rounds.

| module     | job                                                       |
| `versions` | a stored fit, ready to forecast again on other data       |
| `arrivals` | the revised and the new data, and windows that hold some  |
| `means`    | the mean forecasts that both rounds have, and their noise |
| `causes`   | the steps from one model's old forecast to its new one    |
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from rollcast.audit.revisions.causes import LEARNED, SETTINGS, Ledger, account
from rollcast.audit.revisions.means import YEAR_LABELS, Means
from rollcast.audit.revisions.versions import Version
from rollcast.audit.runs import Run
from rollcast.data.levels import CUMULATIVE
from rollcast.errors import about
from rollcast.planning.plan import Plan
from rollcast.planning.units import unit_of
from rollcast.workflow.threads import one_thread

COLUMNS = ["model", "variable", "target", "cause", "series", "change", "old", "new", "within_noise"]


@one_thread()
def explain(old: Run, new: Run) -> pd.DataFrame:
    """For each model and pool of both runs, the parts of each change in its mean forecast."""
    ledgers = {label: list(_ledgers(old, new, label)) for label in new.plan.models}
    for label in new.plan.scoring.pools:
        if label in old.plan.scoring.pools:
            ledgers[label] = list(_pool_ledgers(old, new, label, ledgers))
    parts = [one.rows().assign(model=label) for label, each in ledgers.items() for one in each]
    rows = pd.concat(parts or [pd.DataFrame(columns=COLUMNS)], ignore_index=True)[COLUMNS]
    units = {variable: unit_of(new.plan, variable) for variable in new.plan.variables}
    return rows.assign(unit=rows["variable"].map(units))


def shared_periods(old: Version, new: Version) -> pd.PeriodIndex:
    """Those that the old round forecast, and that the new one forecasts or has as data."""
    return pd.period_range(old.origin + 1, min(old.last, new.last))


def _ledgers(old: Run, new: Run, label: str) -> Iterator[Ledger]:
    """One for each pair of fits that forecast the same targets in the same units."""
    if old.plan.frequency != new.plan.frequency:
        return
    for after in (fit for fit in new.plan.current_fits if fit.model == label):
        for before in (fit for fit in old.plan.current_fits if fit.model == label):
            (was, old_targets), (now, targets) = (
                old.plan.series_of(before),
                new.plan.series_of(after),
            )
            targets = [name for name in targets if name in old_targets and was[name] == now[name]]
            if not targets:
                continue
            pair = Version.of_fit(old, before), Version.of_fit(new, after)
            if len(periods := shared_periods(*pair)):
                quantities = _shared_quantities(old.plan, new.plan, targets)
                with about(f"explaining {label}"):
                    yield account(*pair, Means(targets, quantities, periods, with_years=True))


def _shared_quantities(old: Plan, new: Plan, targets: list[str]) -> dict[str, dict[str, str]]:
    """A change since the origin is another quantity once the origin has moved."""
    return {
        name: how
        for name, how in new.scoring.quantities.items()
        if how == old.scoring.quantities.get(name) and how["series"] in targets
        if how["transform"] != CUMULATIVE or old.origins[-1] == new.origins[-1]
    }


def _pool_ledgers(
    old: Run, new: Run, label: str, ledgers: dict[str, list[Ledger]]
) -> Iterator[Ledger]:
    """A pool's parts are its members' under its old weights. The rest is from its new ones."""
    is_same = old.plan.scoring.pools[label] == new.plan.scoring.pools[label]
    stored = [_stored_means(run, label) for run in (old, new)]
    for variable in new.plan.variables:
        weights = [_weights(run, label, variable) for run in (old, new)]
        members = {
            member: ledger
            for member in weights[0] | weights[1]
            for ledger in ledgers.get(member, [])
            if variable in ledger.old.index.unique("variable")
        }
        if not members or not all(weights):
            continue
        sides = [{member: one.old.loc[[variable]] for member, one in members.items()}]
        sides.append({member: one.new.loc[[variable]] for member, one in members.items()})
        before, after = map(_mixed, sides, weights, stored, strict=True)
        ledger = Ledger(*before.align(after, "inner"))
        for member in (member for member in weights[0] if member in members):
            for (cause, series), change in members[member].parts.items():
                ledger.add(cause, series, weights[0][member] * change)
        ledger.leap(LEARNED if is_same else SETTINGS, "", ledger.new)
        yield ledger


def _mixed(
    members: dict[str, pd.DataFrame], weights: dict[str, float], stored: pd.Series
) -> pd.DataFrame:
    """As the run's tables have it; and in a period that has become data, as its members do."""
    means, errors = (
        pd.DataFrame({member: table[column] for member, table in members.items()})
        for column in ("mean", "error")
    )
    mean = stored.reindex(means.index).fillna(means.mean(axis=1))
    shares = pd.Series(weights).reindex(means.columns).fillna(0)
    # Mixing draws adds noise of its own, which shows as the gap from the members' weighted mean.
    gap = (mean - means @ shares) if np.isclose(shares.sum(), 1) else 0
    error = np.hypot(errors.fillna(0) @ shares, gap)
    return pd.DataFrame({"mean": mean, "error": error}).dropna().assign(draws=np.nan)


def _weights(run: Run, label: str, variable: str) -> dict[str, float]:
    """Of the current forecast's mean. A pool that is centred on a model has that model's."""
    plan, now = run.plan, run.plan.current_fits[0]
    if centre := plan.scoring.pools[label].get("centre"):
        return {centre: 1.0}
    series = plan.scoring.quantities.get(variable, {"series": variable})["series"]
    rows = run.table("pool_weights") if "pool_weights" in run.table_names else pd.DataFrame()
    return {
        row["member"]: row["weight"]
        for row in rows.to_dict("records")
        if (row["model"], row["origin"], row.get("as_of", 0)) == (label, now.origin, now.as_of)
        if row.get("variable", "") in ("", series)
    }


def _stored_means(run: Run, label: str) -> pd.Series:
    tables = [run.table("current")]
    for name in (name for name in YEAR_LABELS if name in run.table_names):
        table = run.table(name)
        tables.append(table.assign(target=table["year"].map(YEAR_LABELS[name].format)))
    rows = pd.concat(tables).drop_duplicates(["model", "variable", "target"])
    return rows[rows["model"] == label].set_index(["variable", "target"])["mean"]
