"""A run's tables on disk."""

from pathlib import Path

import pandas as pd

from rollcast.store.atomic import atomically

MAX_CSV_ROWS = 1_000_000  # about what a spreadsheet opens; a larger table is Parquet alone


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    if len(table) <= MAX_CSV_ROWS:
        with atomically(folder / f"{name}.csv") as scratch:
            as_text(table).to_csv(scratch, index=False, float_format="%.8g")
    with atomically(folder / f"{name}.parquet") as scratch:
        table.to_parquet(scratch, index=False, compression="zstd")


def read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    return {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any name that a spreadsheet would run as a formula."""
    names = [name for name in table if pd.api.types.is_string_dtype(table[name])]
    return table.assign(**{
        name: table[name].mask(table[name].str.match(r"[-=+@\t\r]"), "'" + table[name])
        for name in names
    })  # fmt: skip
