"""Forecasts that were made elsewhere, in the study's units."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollcast.arrays import Floats
from rollcast.data.cells import read_grids
from rollcast.data.frequencies import frequency_of, periods_per_year
from rollcast.data.numbers import EMPTY
from rollcast.data.panel import folded, read_panel
from rollcast.data.periods import parse_period
from rollcast.errors import InputError, about, some
from rollcast.inputs.sample import Sample
from rollcast.models.base import Forecast
from rollcast.models.imported import Imported
from rollcast.planning.plan import Fit, PlannedModel

NEEDED = {"origin", "horizon", "value"}
GROWTH_RATES = {"growth", "annualised", "percent", "annualised_compound"}


class Imports(NamedTuple):
    """One origin's forecasts."""

    forecast: Forecast
    digest: str


def import_fits(
    label: str,
    model: Imported,
    planned: PlannedModel,
    path: Path,
    sample: Sample,
    horizons: int,
    notes: list[str],
) -> dict[Fit, Imports]:
    """One for each of the study's origins that the file has. Its other rows are passed over."""
    read = _read_columns if model.columns else _read_rows
    rows = read(model, path, frequency_of(sample.periods))
    rows["origin"] -= sample.periods[0].ordinal + (model.dated == "first_target")
    rows, others = _of_targets(rows.dropna(subset="value"), planned.targets)
    if others and rows.empty:
        raise InputError(f"{model.path} forecasts {some(others)}, and none of the study's targets.")
    if others:
        notes.append(f"Of {label}'s forecasts, those of no target are left out: {some(others)}.")
    rows = rows[rows["origin"].isin(sample.origins) & rows["horizon"].between(1, horizons)]
    if rows.empty:
        raise InputError(f"{model.path} has no forecast of the study's targets and origins.")
    if "as_of" not in rows:
        rows = rows.assign(as_of=model.as_of or 0)
    if rows.duplicated(["origin", "as_of", "variable", "horizon", "draw"]).any():
        raise InputError(f"{model.path} repeats a forecast. Number draws in a column named draw.")
    by_origin, fits = dict(list(rows.groupby("origin"))), {}
    for date in [date for date in sample.dates if date.origin in by_origin]:
        period = str(sample.periods[date.origin])
        with about(f"{model.path}: at {period}"):
            if len(newest := _newest(by_origin[date.origin], date.as_of)):
                fit = Fit(label, period, "", "", period, period, date.vintage, None)
                fit = fit._replace(as_of=date.as_of, sees_all=date.sees_all)
                fits[fit] = _as_draws(newest, model.units, planned.targets, sample, horizons)
    if not fits:
        raise InputError(f"{model.path} has no forecast that was out by a month of origins.as_of.")
    return fits


def _newest(rows: pd.DataFrame, as_of: int) -> pd.DataFrame:
    """Of one origin's forecasts, the last that was out by the end of that month."""
    if not as_of and rows["as_of"].nunique() > 1:
        raise InputError("it has forecasts of several months. Set origins.as_of.")
    out = rows[rows["as_of"] <= as_of] if as_of else rows
    return out[out["as_of"] == out["as_of"].max()]


def _as_draws(
    rows: pd.DataFrame, units: str, targets: list[str], sample: Sample, horizons: int
) -> Imports:
    table = rows.pivot(index="draw", columns=["variable", "horizon"], values="value")
    if table.isna().any(axis=None):
        raise InputError("some draws lack a horizon or variable.")
    cells = pd.MultiIndex.from_product([targets, range(1, horizons + 1)])
    given = table.reindex(columns=cells).to_numpy().reshape(1, len(table), -1, horizons)
    transforms = [sample.transforms[name] for name in targets]
    value = _in_study_units(given, units, transforms, periods_per_year(sample.periods))
    unknown = np.full_like(value, np.nan), np.full_like(value, np.inf)
    # Conversions differ in the last bit between CPUs, so their result is hashed rounded.
    numbers = (np.nan_to_num(x, nan=np.inf).tobytes() for x in (given, value.astype("f4")))
    return Imports(Forecast(value, value, *unknown), hashlib.sha256(b"".join(numbers)).hexdigest())


def _read_columns(model: Imported, path: Path, frequency: str) -> pd.DataFrame:
    panel = read_panel(path, model, model.path)
    if frequency_of(panel.values.index) != frequency:
        raise InputError(f"{model.path} does not have the frequency of the data.")
    wide = panel.values[[panel.find(name) for name in model.columns]]
    wide = wide.set_axis(range(1, wide.shape[1] + 1), axis=1).assign(origin=wide.index.asi8)
    return wide.melt("origin", var_name="horizon").assign(draw=0)


def _read_rows(model: Imported, path: Path, frequency: str) -> pd.DataFrame:
    with about(model.path):
        found = [
            (grid, number)
            for grid in read_grids(path, model)
            for number in range(min(len(grid.kinds), 40))
            if model.sheet in (None, grid.sheet)
            and set(map(str.casefold, grid.row(number))) >= NEEDED
        ]
        if not found:
            raise InputError(
                "it has no columns origin, horizon and value. Add them, or set columns."
            )
        grid, header = found[0]
        columns = {name.casefold(): column for column, name in enumerate(grid.row(header))}
        lines = np.flatnonzero(grid.kinds[:, columns["value"]] != EMPTY)
        lines = lines[lines > header]
        rows = pd.DataFrame(
            {name: grid.take(lines, [j]).to_pandas() for name, j in columns.items()}
        )
        rows = rows.assign(draw=rows.get("draw", 0))
        decimal = model.decimal or grid.decimal_mark(lines, [columns["value"]])
        for name in [name for name in ("horizon", "value", "as_of") if name in columns]:
            numbers = grid.numbers(lines, [columns[name]], decimal)[:, 0]
            is_bad = ~np.isfinite(numbers) if name == "as_of" else np.isinf(numbers)
            if is_bad.any():
                bad = is_bad.argmax()
                raise InputError(f"row {lines[bad] + 1}: {rows[name][bad]!r} is not a number.")
            rows[name] = numbers
        origins = {text: parse_period(text, frequency).ordinal for text in set(rows["origin"])}
    return rows.assign(origin=rows["origin"].map(origins))


def _of_targets(rows: pd.DataFrame, targets: list[str]) -> tuple[pd.DataFrame, list[str]]:
    """Their rows, and the file's other variables, one of which may be a misspelt target."""
    if "variable" not in rows and len(targets) > 1:
        raise InputError("series: name the one target that the file forecasts.")
    if "variable" not in rows:
        return rows.assign(variable=targets[0]), []
    spellings, given = {folded(name): name for name in targets}, rows["variable"].fillna("")
    found = {name: spellings.get(folded(name)) for name in given.unique()}
    others = [repr(name) for name, target in found.items() if target is None]
    return rows.assign(variable=given.map(found)).dropna(subset="variable"), others


def _in_study_units(given: Floats, units: str, transforms: list[str], year: int) -> Floats:
    if units == "study":
        return given
    if not set(transforms) <= GROWTH_RATES:
        raise InputError("units: they convert only to a target whose transform is a growth rate.")
    logs = given if units == "annualised" else 100 * np.log1p(given / 100)
    growth = logs if units == "percent" else logs / year
    periods = np.array([[year if how.startswith("annualised") else 1] for how in transforms])
    compounds = np.array([[how in ("percent", "annualised_compound")] for how in transforms])
    return np.where(compounds, 100 * np.expm1(growth * periods / 100), growth * periods)
