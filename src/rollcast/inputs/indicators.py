"""Series that are published more often than the study's periods, and the models that use that."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.aggregation import aggregated, months_a_value
from rollcast.data.frequencies import frequency_of, months_a_period
from rollcast.data.transforms import TRANSFORMS
from rollcast.errors import InputError
from rollcast.inputs.checks import Vintage
from rollcast.models.base import Forecaster, Model
from rollcast.study.schema import Series, Study


def own_months(vintages: dict[str, Vintage], frequency: str) -> dict[str, int]:
    """The length in months of each series' own periods, where that is under the study's."""
    newest = {name: finer for vintage in vintages.values() for name, finer in vintage.finer.items()}
    lengths = {name: months_a_value(table[column]) for name, (table, column) in newest.items()}
    return {name: months for name, months in lengths.items() if months < months_a_period(frequency)}


def seen_by_month(study: Study, monthly: list[str]) -> tuple[list[str], list[str]]:
    """The monthly series that some model takes month by month; and those that no other one sees."""
    models = [model for model in study.models.values() if isinstance(model, Model)]
    by_month = [model for model in models if model.takes_months]
    by_period = [model for model in models if model.is_multivariate and not model.takes_months]
    indicators = [name for name in monthly if any(_sees(model, name) for model in by_month)]
    return indicators, [n for n in indicators if not any(_sees(model, n) for model in by_period)]


def _sees(model: Forecaster, name: str) -> bool:
    return not model.series or name.casefold() in map(str.casefold, model.series)


def with_months(vintage: Vintage, indicators: list[str], settings: dict[str, Series]) -> Vintage:
    """The vintage with its indicators month by month, through all of its periods."""
    months = {}
    for name in indicators:
        how = settings[name].aggregate if name in settings else "mean"
        months[name] = _by_month(vintage, name, how)
        transform = vintage.transforms[name]
        if TRANSFORMS[transform].takes_logs and (months[name] <= 0).any():
            at = int(np.argmax(months[name] <= 0))
            raise InputError(
                f"{vintage.source}: {name} is {months[name][at]:g} in "
                f"{vintage.raw.index[0].asfreq('M', 'start') + at}, and {transform} takes its log. "
                "Use level or diff."
            )
    return replace(vintage, months=months) if months else vintage


def _by_month(vintage: Vintage, name: str, how: str) -> Floats:
    periods = vintage.raw.index
    values = np.full(len(periods) * months_a_period(frequency_of(periods)), np.nan)
    if name in vintage.finer:
        table, column = vintage.finer[name]
        if frequency_of(table.index) == "D":
            table = aggregated(table[[column]], "M", {column: how})
        rows = table.index.asi8 - pd.Period(periods[0].start_time, "M").ordinal
        is_inside = (rows >= 0) & (rows < values.size)
        values[rows[is_inside]] = table[column].to_numpy()[is_inside]
    return values
