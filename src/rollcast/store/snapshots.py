"""The stored copy of the published values that a study uses."""

from pathlib import Path

import pandas as pd

from rollcast.fingerprint import digest
from rollcast.store.atomic import atomically


def snapshot_digest(raw: pd.DataFrame) -> str:
    """Of the contents, so that it does not depend on the version of Parquet."""
    return digest([str(raw.index[0]), list(raw.columns), raw.to_numpy().tolist()])[:16]


def write_snapshot(path: Path, raw: pd.DataFrame) -> None:
    with atomically(path) as scratch:
        raw.set_axis(raw.index.astype(str)).rename_axis("period").to_parquet(scratch)


def read_snapshot(path: Path, frequency: str) -> pd.DataFrame:
    stored = pd.read_parquet(path)
    raw = stored.set_axis(pd.period_range(stored.index[0], periods=len(stored), freq=frequency))
    if snapshot_digest(raw) != path.stem:
        raise ValueError(f"{path} does not match its digest")
    return raw
