"""One pass over a run's fits, origin by origin, which holds only that origin's draws."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from rollcast.data.frequencies import PER_YEAR
from rollcast.evaluation.convergence import diagnose
from rollcast.evaluation.energy import energy_scores
from rollcast.evaluation.forecasts import score_forecast
from rollcast.evaluation.model_tables import table_parts
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.outlook import outlook_rows
from rollcast.evaluation.pools import Pools
from rollcast.evaluation.predictive import Predictive, derived, predictives
from rollcast.evaluation.scores import gaussian_crps
from rollcast.planning.plan import Fit, Plan
from rollcast.store.draws import StoredFit

Tables = dict[str, pd.DataFrame]
Reader = Callable[[Fit], StoredFit]
RECORD = "_record"  # what performance pools keep of each fit. It is collected, but is no result.


def collect(
    plan: Plan,
    outcomes: Outcomes,
    read: Reader,
    origins: Sequence[str],
    record: pd.DataFrame | None = None,
) -> Tables:
    """The rows of some origins, for each month of `origins.as_of`."""
    current, parts = plan.current_fits[0], []
    for as_of, part in plan.by_as_of.items():
        newest = current.origin if as_of == current.as_of else None
        tables = Collector(part, outcomes.of(part), read, newest).tables(origins, record)
        parts.append(with_as_of(tables, as_of))
    return concatenated(parts)


def with_as_of(tables: Tables, as_of: int) -> Tables:
    return {name: table.assign(as_of=as_of) if as_of else table for name, table in tables.items()}


def concatenated(parts: list[Tables]) -> Tables:
    names = dict.fromkeys(name for part in parts for name in part)
    return {name: pd.concat([part[name] for part in parts if name in part]) for name in names}


class Collector:
    def __init__(self, plan: Plan, outcomes: Outcomes, read: Reader, newest: str | None) -> None:
        """The plan has one `as_of`. `newest` is the current forecast's origin, if that is in it."""
        self.plan, self.outcomes, self.read, self.newest = plan, outcomes, read, newest
        self.pieces: dict[str, list[dict[str, Any]]] = defaultdict(list)
        self.pools = Pools(plan, outcomes, read)
        self.units = outcomes.units

    def tables(self, origins: Sequence[str], record: pd.DataFrame | None) -> Tables:
        """`record` has the earlier rows of the table RECORD, which spare reading their fits."""
        if record is not None:
            self.pools.record.restore(record)
        for origin in origins:
            if fits := self.plan.fits_by_origin.get(origin):
                self._add_origin(origin, fits[0].vintage, fits)
                self.pieces[RECORD] += self.pools.record.as_rows(fits)
        return {name: _table(parts) for name, parts in self.pieces.items() if parts}

    def _add_origin(self, origin: str, vintage: str, fits: list[Fit]) -> None:
        held = {}
        for model, group in groupby(fits, lambda fit: fit.model):
            forecasts, keys = dict[str, Predictive](), dict[str, str]()
            for fit in group:
                found = self._add_fit(fit)
                forecasts, keys = forecasts | found, keys | dict.fromkeys(found, fit.key)
            self._add_forecasts(model, origin, vintage, forecasts, keys)
            if model in self.pools.members:
                held[model] = forecasts
        for label, forecasts, weights in self.pools.combine(fits, held):
            self._add_forecasts(label, origin, vintage, forecasts, {})
            self.pieces["pool_weights"].append({"model": label, "origin": origin} | weights)

    def _add_fit(self, fit: Fit) -> dict[str, Predictive]:
        """Keep its diagnostics, and whatever tables its model gave."""
        stored, names = self.read(fit), {"model": fit.model, "origin": fit.origin}
        was_driven = stored.lineage["format"] > 1 and not self.plan.models[fit.model].own_code
        diagnostics = diagnose(stored.forecast, stored.lineage["targets"], was_driven)
        self.pieces["convergence"].append(names | {"variable": fit.variable or ""} | diagnostics)
        for name, part in table_parts(self.plan, fit, stored.forecast.tables).items():
            self.pieces[name].append(part)
        is_latest = fit.origin == self.newest
        with_levels = is_latest or bool(self.plan.scoring.quantities) or self.pools.need_levels
        return predictives(stored, with_levels)

    def _add_forecasts(
        self,
        model: str,
        origin: str,
        vintage: str,
        targets: dict[str, Predictive],
        keys: dict[str, str],
    ) -> None:
        plan, outcomes, forecasts = self.plan, self.outcomes, dict(targets)
        for name, how in plan.scoring.quantities.items():
            if (series := how["series"]) in targets:
                year, modelled = PER_YEAR[plan.frequency], plan.transforms[series]
                forecasts[name] = derived(targets[series], how["transform"], modelled, year)
        when = {
            "horizon": np.arange(1, plan.horizons + 1),
            "target": outcomes.labels[outcomes.targets(origin)],
        }
        for variable, draws in forecasts.items():
            names = {"model": model, "origin": origin, "vintage": vintage, "variable": variable}
            actual = outcomes.actual(variable, origin)
            naive = gaussian_crps(*outcomes.historical_mean(variable, origin, vintage), actual)
            last: dict[str, Any] = {
                "naive_crps": naive,
                "key": keys.get(outcomes.sources[variable], ""),
            }
            last["known"] = outcomes.was_known(variable, origin)
            scored = score_forecast(draws, actual, outcomes.bounds(variable))
            self.pieces["forecasts"].append(names | when | scored | last)
            if origin == self.newest:
                for table, row in outlook_rows(plan, variable, origin, draws):
                    self.pieces[table].append(names | row)
        actuals = {name: outcomes.actual(name, origin) for name in targets}
        joint = energy_scores(targets, actuals, self.units)
        self.pieces["energy"] += [{"model": model, "origin": origin} | rows for rows in joint]


def joined(plan: Plan, shares: list[Tables]) -> Tables:
    """Model by model, and within that by month and origin."""
    order = {label: n for n, label in enumerate([*plan.models, *plan.scoring.pools])}
    tables = {}
    for name, unordered in concatenated(shares).items():
        table = unordered.sort_values(
            ["model", "as_of", "origin"] if plan.fits[0].as_of else ["model", "origin"],
            key=lambda column: column.map(order) if column.name == "model" else column,
            kind="stable",
            ignore_index=True,
        )
        tables[name] = table.astype({c: "str" for c in table if _is_mixed(table[c])})
    return tables


def _is_mixed(column: pd.Series) -> bool:
    """Users' models may fill one column with kinds of value that Parquet cannot hold together."""
    return column.dtype == object and column.dropna().map(type).nunique() > 1


def _table(parts: list[dict[str, Any]]) -> pd.DataFrame:
    """Users' models may give one table's name to different columns."""
    runs = [_stack(list(alike)) for _, alike in groupby(parts, key=list)]
    return pd.concat(runs, ignore_index=True)


def _stack(parts: list[dict[str, Any]]) -> pd.DataFrame:
    """Join columns, repeating scalars. A data frame for each fit would cost more than scoring."""
    arrays = [name for name, value in parts[0].items() if np.ndim(value)]
    sizes = [len(part[arrays[0]]) for part in parts] if arrays else 1
    columns = {}
    for name in parts[0]:
        values = [part[name] for part in parts]
        columns[name] = (
            pd.Series(np.concatenate(values))
            if name in arrays
            else pd.Series(values).repeat(sizes).reset_index(drop=True)
        )
    return pd.DataFrame(columns)
