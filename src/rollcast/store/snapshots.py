"""The stored copy of the published values that a study uses, vintage by vintage."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rollcast.errors import InputError
from rollcast.store.atomic import atomically


def snapshot_digest(vintages: dict[str, pd.DataFrame]) -> str:
    """Of the contents, so that it does not depend on the version of Parquet."""
    running = hashlib.sha256()
    for label, raw in vintages.items():
        running.update(json.dumps([label, str(raw.index[0]), list(raw.columns)]).encode())
        running.update(np.nan_to_num(raw.to_numpy("<f8"), nan=np.inf).tobytes())
    return running.hexdigest()[:16]


def write_snapshot(path: Path, vintages: dict[str, pd.DataFrame]) -> None:
    """The vintages have the same periods and series."""
    first = next(iter(vintages.values()))
    levels = [list(vintages), first.index.astype(str)]
    rows = pd.MultiIndex.from_product(levels, names=["vintage", "period"])
    with atomically(path) as scratch:
        pd.DataFrame(np.vstack(list(vintages.values())), rows, first.columns).to_parquet(scratch)


def read_snapshot(path: Path, frequency: str) -> dict[str, pd.DataFrame]:
    try:
        stored = pd.read_parquet(path)
        labels = stored.index.unique(0)
        periods = pd.period_range(
            stored.index[0][1], periods=len(stored) // len(labels), freq=frequency
        )
        blocks = np.split(stored.to_numpy(), len(labels))
    except (OSError, ValueError, pa.ArrowException) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    vintages = {
        label: pd.DataFrame(block, periods, stored.columns)
        for label, block in zip(labels, blocks, strict=True)
    }
    if snapshot_digest(vintages) != path.stem:
        raise InputError(f"{path} does not match its digest.")
    return vintages


def month_columns(name: str) -> list[str]:
    """Where a quarterly snapshot keeps a monthly indicator: a column for each of its months."""
    return [f"{name} (month {month})" for month in (1, 2, 3)]
