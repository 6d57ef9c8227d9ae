"""A first study for a data file."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from rollcast.data.archives import read_latest
from rollcast.data.frequencies import periods_per_year
from rollcast.data.options import Reading
from rollcast.data.panel import Panel
from rollcast.data.transforms import resolve_transform, transformed
from rollcast.data.vintages import published_in
from rollcast.errors import InputError

MOST_SERIES, MOST_TARGETS, MOST_ORIGINS = 6, 2, 40
SHORTEST_WINDOW = 16

TEMPLATE = """\
# Run this with `rollcast run {file}`. `rollcast models` lists the types and their settings.
name: {name}
data:
  {source}: {path}
{reading}\
  # Check each transform: level, diff, diff2, log, growth, annualised or yoy.{more}
  series:
{series}
  start: {start}
targets: [{targets}]  # forecast and scored; other series are predictors in a VAR
origins: {{first: {first}}}  # an origin is the last period trained on
horizons: {horizons}
window: expanding  # or a number of periods
baseline: mean
models:
  mean: {{type: mean}}
  random_walk: {{type: random_walk}}
  ar_sv: {{type: ar_sv}}
{var}\
  # arima: {{type: arima}}
  # deep_gp: {{type: deep_gp, layers: 2}}  # about a second a fit
pools:
  pool: {{weights: performance}}
"""
VARS = """\
  bvar: {type: bvar_sv, lags: 2}
  # trees: {type: tree_var, split_prior: minnesota}  # some five seconds a fit
"""


def starter_study(data: Path, study: Path, reading: Reading) -> str:
    panel, vintages = read_latest(data, reading)
    if real_time := bool(vintages):
        dates = list(vintages)
        lasting = [
            name for name in panel.columns if all(name in v.columns for v in vintages.values())
        ]
        panel = replace(panel, values=panel.values[lasting])
    transforms, periods = _choose_series(panel)
    origins = periods[max(SHORTEST_WINDOW, len(periods) // 2) - 1 :]
    if real_time:
        origins = origins[origins + 1 >= published_in(dates[0], periods.freq)]
    ends_in_gap = panel.values.loc[periods[-1] + 2 :, list(transforms)].notna().all(axis=1).any()
    others = panel.values.shape[1] - len(transforms)
    return TEMPLATE.format(
        file=re.sub(r"\s", " ", study.name),
        name=_quoted(re.sub(r"[^A-Za-z0-9_.-]+", "-", study.stem).strip("_.-")[:80] or "study"),
        source="vintages" if real_time else "path",
        path=_quoted(os.path.relpath(data.resolve(), study.parent.resolve())),
        reading="".join(
            f"  {k}: {json.dumps(v)}\n"
            for k, v in reading.model_dump(exclude_defaults=True).items()
        ),
        more=f"\n  # There are {others} more series: `rollcast data` shows them." if others else "",
        series="\n".join(f"    {_quoted(name)}: {how}" for name, how in transforms.items()),
        start=f"{periods[0]}" + (f"\n  end: {periods[-1]}  # a gap follows" if ends_in_gap else ""),
        targets=", ".join(map(_quoted, list(transforms)[:MOST_TARGETS])),
        first=origins[-MOST_ORIGINS:][0],
        horizons={1: 2, 4: 4, 12: 12}[periods_per_year(periods)],
        var=VARS if len(transforms) > 1 else "",
    )


def _choose_series(panel: Panel) -> tuple[dict[str, str], pd.PeriodIndex]:
    """The first series, those that share at least half of its periods, and the shared run."""
    transforms: dict[str, str] = {}
    periods, needed = panel.values.index, 0
    for name in panel.values.columns.difference(list(panel.unreadable), sort=False):
        how = _guess_transform(panel.values[name].dropna(), panel.codes.get(name))
        data = transformed(panel.values, transforms | {name: how})
        complete = data.notna().all(axis=1)
        runs = (~complete).cumsum()[complete]
        shared = runs.index[runs == runs.mode().max()]
        varies = data.loc[shared, name].head(max(SHORTEST_WINDOW, len(shared) // 2)).std() > 1e-9
        if varies and len(shared) >= max(SHORTEST_WINDOW + 2, needed):
            transforms[name], periods, needed = how, shared, needed or len(shared) // 2
        if len(transforms) == MOST_SERIES:
            break
    if not transforms:
        raise InputError(
            f"{panel.name} has no series that varies over {SHORTEST_WINDOW + 2} periods in a row."
        )
    return transforms, periods


def _guess_transform(values: pd.Series, code: str | None) -> str:
    if code:
        return resolve_transform("fred", code)
    if values.nunique() < 3 or values.diff().var() > 0.2 * values.var():  # not persistent
        return "level"
    trend = np.corrcoef(values, np.arange(len(values)))[0, 1]
    return "growth" if values.min() > 0 and (trend > 0.7 or values.min() > 30) else "diff"


def _quoted(text: str) -> str:
    is_keyword = text.casefold() in ("true", "false", "null")
    is_plain = re.fullmatch(r"[A-Za-z.][\w./-]*", text) and not is_keyword
    return text if is_plain else json.dumps(text, ensure_ascii=False)
