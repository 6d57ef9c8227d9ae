"""The scoring stage. Shares of the origins can be collected side by side, and are then joined."""

from pathlib import Path

from rollcast.evaluation.collect import Reader, Tables, collect
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.tables import summarise
from rollcast.planning.plan import Plan
from rollcast.store.snapshots import read_snapshot
from rollcast.store.tables import write_table


def collect_share(study: Path, plan: Plan, read: Reader, share: int, shares: int) -> Tables:
    first, end = (len(plan.origins) * part // shares for part in (share, share + 1))
    return collect(plan, stored_outcomes(study, plan), read, plan.origins[first:end])


def write_tables(study: Path, plan: Plan, shares: list[Tables], folder: Path) -> None:
    tables = summarise(plan, stored_outcomes(study, plan), shares)
    # The workflow takes the scores as the sign that all tables are there.
    for name in sorted(tables, key=lambda name: name == "scores"):
        write_table(folder, name, tables[name])


def stored_outcomes(study: Path, plan: Plan) -> Outcomes:
    return Outcomes(plan, read_snapshot(study / plan.snapshot_path, plan.frequency))
