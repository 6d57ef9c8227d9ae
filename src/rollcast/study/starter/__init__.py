"""A first study for a data file, as `rollcast init` writes it."""

import json
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rollcast.data.archives import read_latest
from rollcast.data.frequencies import periods_per_year
from rollcast.data.options import Reading
from rollcast.data.panel import Panel
from rollcast.data.vintages import published_in
from rollcast.errors import about
from rollcast.study.starter.models import Lineup, choose_models
from rollcast.study.starter.series import SHORTEST_WINDOW, Choice, choose_series

# By the periods in a year. Origins span more than one business cycle, and a run takes minutes.
HORIZONS, EVERY = {1: 2, 4: 8, 12: 12}, {1: 1, 4: 1, 12: 3}
MOST_ORIGINS = 60


def starter_study(data: Path, study: Path, reading: Reading, targets: Sequence[str] = ()) -> str:
    panel, vintages = read_latest(data, reading)
    if vintages:
        lasting = [n for n in panel.columns if all(n in v.columns for v in vintages.values())]
        panel = replace(panel, values=panel.values[lasting])
    with about("--targets"):
        asked = _find_targets(panel, targets)
    choice = choose_series(panel, asked)

    periods, year = choice.periods, periods_per_year(choice.periods)
    origins = periods[max(SHORTEST_WINDOW, len(periods) // 2) - 1 :]
    if vintages:
        origins = origins[origins + 1 >= published_in(next(iter(vintages)), periods.freq)]
    every = EVERY[year] if len(origins) > MOST_ORIGINS else 1
    origins = origins[-MOST_ORIGINS * every :] if len(origins) else periods[-1:]
    lineup = choose_models(choice, first_window=(origins[0] - periods[0]).n + 1)

    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", study.stem).strip("_.-")[:80] or "study"
    path = os.path.relpath(data.resolve(), study.parent.resolve())
    spacing = {"first": origins[0]} | ({"every": every} if every > 1 else {})
    lines = [
        f"# Run this with `rollcast run {' '.join(study.name.split())}`.",
        f"name: {_yaml(name)}",
        "data:",
        f"  {'vintages' if vintages else 'path'}: {_yaml(path)}",
        *_entries(reading.model_dump(exclude_defaults=True)),
        *_series_lines(panel, choice),
        f"targets: {_yaml([series.name for series in choice.targets])}",
        f"origins: {_yaml(spacing)}  # an origin is the last period trained on",
        f"horizons: {HORIZONS[year]}",
        "window: expanding  # or a number of periods",
        *_model_lines(lineup),
        *_scoring_lines(choice, origins),
    ]
    return "\n".join([*lines, ""])


def _find_targets(panel: Panel, asked: Sequence[str]) -> list[str]:
    """Each is a name, or names with commas between them. Eurostat's own have commas."""
    names = [
        name for text in asked for name in ([text] if panel.look_up(text) else text.split(","))
    ]
    return list(dict.fromkeys(panel.find(name.strip()) for name in names if name.strip()))


def _series_lines(panel: Panel, choice: Choice) -> Iterator[str]:
    everything = choice.targets + choice.predictors
    yield "  # Check each transform: level, diff, log, growth, annualised, yoy or yoy_diff."
    if others := len(panel.columns) - len(everything):
        yield f"  # The file has {others} more series: `rollcast data` shows them."
    yield "  series:"
    for series in everything:
        if choice.predictors and series is choice.predictors[0]:
            yield "    # Predictors, which only a VAR sees"
        settings = series.settings if len(series.settings) > 1 else series.settings["transform"]
        line = f"    {_yaml(series.name)}: {_yaml(settings)}"
        if series.is_seasonal:
            line += "  # seasonal, so compared with a year earlier"
        elif "floor" in series.settings:
            line += "  # check the floor"
        yield line
    yield f"  start: {choice.periods[0]}"
    parted = [s for s in everything if s.periods[-1] < panel.values[s.name].last_valid_index()]
    if parted:
        yield f"  end: {choice.periods[-1]}  # a long gap follows"


def _model_lines(lineup: Lineup) -> Iterator[str]:
    yield f"baseline: {lineup.baseline}"
    yield "models:  # `rollcast models` lists the types, and `rollcast models TYPE` their settings"
    yield from _entries(lineup.models)
    yield from (f"  # {line}" for line in lineup.suggestions)
    yield "pools:"
    yield from _entries({"pool": lineup.pool})


def _scoring_lines(choice: Choice, origins: pd.PeriodIndex) -> Iterator[str]:
    if seasonal := [series.name for series in choice.targets if series.is_seasonal]:
        yield "quantities:  # as published, with the seasonal pattern"
        yield from _entries(
            {f"{name} level": {"series": name, "transform": "level"} for name in seasonal}
        )
    if origins[0].year <= 2016 and origins[-1].year >= 2020:
        yield "subsamples:  # the pandemic can outweigh every other year"
        yield from _entries({"before_2020": {"last": pd.Period("2019-12-31", origins.freq)}})


def _entries(mapping: Mapping[str, Any]) -> Iterable[str]:
    return (f"  {_yaml(key)}: {_yaml(value)}" for key, value in mapping.items())


def _yaml(value: Any) -> str:
    """On one line, with quotes only where they are needed."""
    if isinstance(value, dict):
        pairs = (f"{_yaml(key)}: {_yaml(inner)}" for key, inner in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_yaml, value))}]"
    if isinstance(value, pd.Period):
        return str(value)
    is_plain = isinstance(value, str) and re.fullmatch(r"([A-Za-z]|\.\./)([\w ./-]*\w)?", value)
    if is_plain and value.casefold() not in ("true", "false", "null"):
        return str(value)
    return json.dumps(value, ensure_ascii=False)
