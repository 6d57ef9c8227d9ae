"""Transforms from published values to the series that are modelled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.data.periods import periods_per_year
from rollcast.errors import InputError, suggest


class Transform(NamedTuple):
    apply: Callable[[pd.Series, int], pd.Series]  # given the values and the periods in a year
    periods_lost: int = 0
    years_lost: int = 0
    takes_logs: bool = False


TRANSFORMS = {
    "level": Transform(lambda x, _: x),
    "diff": Transform(lambda x, _: x.diff(), 1),
    "diff2": Transform(lambda x, _: x.diff().diff(), 2),
    "log": Transform(lambda x, _: np.log(x), takes_logs=True),
    "growth": Transform(lambda x, _: 100 * np.log(x).diff(), 1, takes_logs=True),
    "growth_diff": Transform(lambda x, _: 100 * np.log(x).diff().diff(), 2, takes_logs=True),
    "percent_diff": Transform(lambda x, _: 100 * (x / x.shift()).diff(), 2),
    "annualised": Transform(lambda x, year: 100 * year * np.log(x).diff(), 1, takes_logs=True),
    "yoy": Transform(lambda x, year: 100 * np.log(x).diff(year), years_lost=1, takes_logs=True),
}
FRED_CODES = dict(zip("1234567", TRANSFORMS, strict=False))  # McCracken and Ng, in per cent


def resolve_transform(asked: str, file_code: str | None) -> str:
    """A transform's name, given that, a FRED code, or `fred` for the file's own code."""
    name = asked.casefold()
    if name == "fred":
        if not file_code:
            raise InputError("the file gives no transform code. Name a transform, such as growth.")
        name = file_code.removesuffix(".0")
    name = FRED_CODES.get(name, name)
    if name not in TRANSFORMS:
        raise InputError(f"{name} is not a transform. {suggest(name, [*TRANSFORMS, 'fred'])}")
    return name


def periods_lost(transform: str, periods: pd.PeriodIndex) -> int:
    lost = TRANSFORMS[transform]
    return lost.periods_lost + lost.years_lost * periods_per_year(periods)


def transformed(raw: pd.DataFrame, transforms: dict[str, str]) -> pd.DataFrame:
    """The named series, NaN wherever a transform has no finite value."""
    year = periods_per_year(raw.index)
    with np.errstate(all="ignore"):
        series = {name: TRANSFORMS[how].apply(raw[name], year) for name, how in transforms.items()}
    return pd.DataFrame(series).replace([np.inf, -np.inf], np.nan)
