"""A run's tables on disk."""

from pathlib import Path

import pandas as pd

from rollcast.formatting import extra_digits
from rollcast.store.atomic import atomically

USUAL_DIGITS, DIGITS_OF_A_SPREAD = 8, 6
MAX_CSV_ROWS = 1_000_000  # about what a spreadsheet opens; a larger table is Parquet alone


def write_table(folder: Path, name: str, table: pd.DataFrame) -> None:
    if len(table) <= MAX_CSV_ROWS:
        with atomically(folder / f"{name}.csv") as scratch:
            as_text(table).to_csv(scratch, index=False, float_format=f"%.{_digits(table)}g")
    with atomically(folder / f"{name}.parquet") as scratch:
        table.to_parquet(scratch, index=False, compression="zstd")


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
    return {path.stem: pd.read_parquet(path) for path in sorted(folder.glob("*.parquet"))}


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any name that a spreadsheet would run as a formula."""
    names = [name for name in table if pd.api.types.is_string_dtype(table[name])]
    return table.assign(**{
        name: table[name].mask(table[name].str.match(r"[-=+@\t\r]"), "'" + table[name])
        for name in names
    })  # fmt: skip
