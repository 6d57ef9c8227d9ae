"""Transforms from published values to the series that are modelled."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.frequencies import periods_per_year
from rollcast.errors import InputError, suggest


class Transform(NamedTuple):
    """Time runs along the first axis. Both functions are also given the periods in a year."""

    apply: Callable[[Floats, int], Floats]
    undo: Callable[[Floats, Floats, int], Floats]  # the next level, from a value and past levels
    periods_lost: int = 0
    years_lost: int = 0
    takes_logs: bool = False


def _lag(x: Floats, lag: int = 1) -> Floats:
    return np.concatenate([np.full_like(x[:lag], np.nan), x[:-lag]])


def _diff(x: Floats, lag: int = 1) -> Floats:
    return x - _lag(x, lag)


TRANSFORMS = {
    "level": Transform(lambda x, _: x, lambda y, x, _: y),
    "diff": Transform(lambda x, _: _diff(x), lambda y, x, _: x[-1] + y, 1),
    "diff2": Transform(lambda x, _: _diff(_diff(x)), lambda y, x, _: 2 * x[-1] - x[-2] + y, 2),
    "log": Transform(lambda x, _: np.log(x), lambda y, x, _: np.exp(y), takes_logs=True),
    "growth": Transform(
        lambda x, _: 100 * _diff(np.log(x)),
        lambda y, x, _: x[-1] * np.exp(y / 100),
        periods_lost=1,
        takes_logs=True,
    ),
    "growth_diff": Transform(
        lambda x, _: 100 * _diff(_diff(np.log(x))),
        lambda y, x, _: x[-1] ** 2 / x[-2] * np.exp(y / 100),
        periods_lost=2,
        takes_logs=True,
    ),
    "percent_diff": Transform(
        lambda x, _: 100 * _diff(x / _lag(x)),
        lambda y, x, _: x[-1] * (x[-1] / x[-2] + y / 100),
        periods_lost=2,
    ),
    "annualised": Transform(
        lambda x, year: 100 * year * _diff(np.log(x)),
        lambda y, x, year: x[-1] * np.exp(y / 100 / year),
        periods_lost=1,
        takes_logs=True,
    ),
    "yoy": Transform(
        lambda x, year: 100 * _diff(np.log(x), year),
        lambda y, x, year: x[-year] * np.exp(y / 100),
        years_lost=1,
        takes_logs=True,
    ),
    "yoy_diff": Transform(_diff, lambda y, x, year: x[-year] + y, years_lost=1),
    # As statistical offices publish them. The log changes above are a little smaller.
    "percent": Transform(
        lambda x, _: 100 * np.expm1(_diff(np.log(x))),
        lambda y, x, _: x[-1] * (1 + y / 100),
        periods_lost=1,
        takes_logs=True,
    ),
    "annualised_compound": Transform(
        lambda x, year: 100 * np.expm1(year * _diff(np.log(x))),
        lambda y, x, year: x[-1] * np.maximum(1 + y / 100, 0) ** (1 / year),
        periods_lost=1,
        takes_logs=True,
    ),
    "yoy_percent": Transform(
        lambda x, year: 100 * np.expm1(_diff(np.log(x), year)),
        lambda y, x, year: x[-year] * (1 + y / 100),
        years_lost=1,
        takes_logs=True,
    ),
}
FRED_CODES = dict(zip("1234567", TRANSFORMS, strict=False))  # McCracken and Ng, in per cent


def resolve_transform(asked: str, file_code: str | None) -> str:
    """A transform's name, given that, a FRED code, or `fred` for the file's own code."""
    name = asked.casefold().replace("annualized", "annualised")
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
        series = [
            TRANSFORMS[how].apply(raw[name].to_numpy(), year) for name, how in transforms.items()
        ]
    values = np.reshape(series, (len(series), len(raw))).T
    return pd.DataFrame(np.where(np.isfinite(values), values, np.nan), raw.index, list(transforms))
