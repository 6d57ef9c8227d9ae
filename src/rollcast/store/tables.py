"""A run's tables on disk."""

import math
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq

from rollcast.formatting import extra_digits
from rollcast.store.atomic import atomically

USUAL_DIGITS, DIGITS_OF_A_SPREAD = 8, 6
MAX_CSV_ROWS = 1_000_000  # about what a spreadsheet opens; a larger table is Parquet alone


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    if len(table) <= MAX_CSV_ROWS:
        with atomically(folder / f"{name}.csv") as scratch:
            _with_digits(as_text(table), _digits(table)).to_csv(scratch, index=False)
    with atomically(folder / f"{name}.parquet") as scratch:
        table.to_parquet(scratch, index=False, compression="zstd")


def _with_digits(table: pd.DataFrame, digits: int) -> pd.DataFrame:
    """As `to_csv` would format the numbers, in a third of its time."""
    pattern = f"%.{digits}g"
    columns = {
        name: pd.Series(
            ["" if math.isnan(x) else pattern % x for x in column.tolist()], table.index, object
        )
        if column.dtype.kind == "f"
        else column
        for name, column in table.items()
    }
    return pd.DataFrame(columns, copy=False)


def _digits(table: pd.DataFrame) -> int:
    """More than usual only where a band is narrow beside its level, as in 1e12 +- 1e3."""
    if {"mean", "sd"} <= set(table.select_dtypes(float)):
        centre, spread = table["mean"], table["sd"]
    elif {"q05", "q95"} <= set(table.select_dtypes(float)):
        centre, spread = table["q95"], table["q95"] - table["q05"]
    else:
        return USUAL_DIGITS
    ratio = (centre.abs() / spread)[spread > 0].max()
    shared = extra_digits(ratio, 1) if ratio > 0 else 0
    return min(max(USUAL_DIGITS, shared + DIGITS_OF_A_SPREAD), 17)


def read_tables(folder: Path) -> dict[str, pd.DataFrame]:
    """Not by `pd.read_parquet`, whose first call imports more than these take to read."""
    paths = sorted(folder.glob("*.parquet"))
    return {path.stem: pq.ParquetFile(path).read(use_threads=False).to_pandas() for path in paths}


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any name that a spreadsheet would run as a formula."""
    risky = {
        name: is_risky
        for name, column in table.items()
        if pd.api.types.is_string_dtype(column)
        and (is_risky := column.str.match(r"[-=+@\t\r]")).any()
    }
    return table.assign(**{n: table[n].mask(rows, "'" + table[n]) for n, rows in risky.items()})
