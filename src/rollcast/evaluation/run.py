"""The scoring stage. Shares of the origins can be collected side by side, and are then joined."""

from pathlib import Path
from typing import NamedTuple

from rollcast.evaluation.collect import Reader, Tables, collect, joined
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.reuse import Keys, keep_rows, kept_record, kept_rows, origin_keys
from rollcast.evaluation.tables import summarise
from rollcast.planning.plan import Plan
from rollcast.store.snapshots import read_snapshot
from rollcast.store.tables import write_table


class Share(NamedTuple):
    keys: Keys
    tables: list[Tables]  # those that were kept, and those that are new


def collect_share(study: Path, plan: Plan, read: Reader, share: int, shares: int) -> Share:
    first, end = (len(plan.origins) * part // shares for part in (share, share + 1))
    outcomes, origins = stored_outcomes(study, plan), plan.origins[first:end]
    keys = origin_keys(study, plan, outcomes, origins)
    unchanged, kept = kept_rows(study, keys)
    changed = [origin for origin in origins if origin not in unchanged]
    return Share(keys, [kept, collect(plan, outcomes, read, changed, kept_record(study, plan))])


def write_tables(study: Path, plan: Plan, shares: list[Share], folder: Path) -> None:
    collected = joined(plan, [tables for share in shares for tables in share.tables])
    keys = {origin: key for share in shares for origin, key in share.keys.items()}
    keep_rows(study, plan, keys, collected)
    tables = summarise(plan, stored_outcomes(study, plan), collected)
    # The workflow takes the scores as the sign that all tables are there.
    for name in sorted(tables, key=lambda name: name == "scores"):
        write_table(folder, name, tables[name])


def stored_outcomes(study: Path, plan: Plan) -> Outcomes:
    return Outcomes(plan, read_snapshot(study / plan.snapshot_path, plan.frequency))
