"""The table of docs/choosing.md: default models beside the Bank of England's `bvar`.

Paths are kept in results/accuracy under their model's code, so a stopped run carries on.
"""

import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from benchmarks.support import (
    PEERS,
    QUARTERLY,
    ROOT,
    data_file,
    peer_python,
    seven_series_study,
)
from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.evaluation.scores import crps
from rollcast.fingerprint import digest
from rollcast.models.registry import parse_model
from rollcast.models.window import Bounds, Window
from rollcast.planning.code import model_code
from rollcast.study.starter import starter_study

LAGS, HORIZONS, PATHS = 4, 8, 2000
RATES = ["UNRATE", "FEDFUNDS", "GS10"]  # the Bank's model sees the others as log levels
SAMPLES = {
    "1995 to 2019": pd.period_range("1994Q4", "2017Q4", freq="Q")[::2],
    "2020 to 2025": pd.period_range("2019Q4", "2023Q4", freq="Q")[::2],
}
ORIGINS = [origin for origins in SAMPLES.values() for origin in origins]
MODELS = {
    "bvar_sv": {},
    "ar_sv": {"lags": LAGS},
    "ucsv": {"series": ["PCEPILFE"]},
    "bvar_conjugate": {},
    "tree_var": {},
}
KEPT = ROOT / "results/accuracy"


def _kept(name: str, make) -> np.ndarray:
    path = KEPT / f"{name}.npy"
    if not path.exists():
        KEPT.mkdir(parents=True, exist_ok=True)
        np.save(path, make())
    return np.load(path)


def _bank_paths() -> np.ndarray:
    """(origin, target, horizon, path), like all paths here."""
    study, python = seven_series_study(), peer_python("ROLLCAST_BVAR", "the Bank's bvar")
    levels = read_panel(data_file(QUARTERLY)).values.loc["1965Q1":, study.data.columns]
    levels = levels.apply(lambda series: series if series.name in RATES else np.log(series))
    with TemporaryDirectory() as folder:
        given, made = Path(folder, "levels.csv"), Path(folder, "paths.npz")
        levels.to_csv(given)
        command = [python, PEERS / "bank_backtest.py", given, made, LAGS, HORIZONS, *ORIGINS]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        paths = np.array([np.load(made)[str(origin)].T for origin in ORIGINS])
    last = np.broadcast_to(levels.loc[ORIGINS].to_numpy()[..., None, None], paths[:, :, :1].shape)
    growth = 400 * np.diff(paths, axis=2, prepend=last)
    modelled = np.where(levels.columns.isin(RATES)[:, None, None], paths, growth)
    return modelled[:, levels.columns.get_indexer(study.targets)]


def _paths(settings: dict, bounds: dict[str, Bounds]) -> np.ndarray:
    """NaN for a target that is not among the model's `series`."""
    model, study = parse_model(settings), seven_series_study()
    settings = model.model_dump(mode="json", exclude={"series"})

    def fit(targets: tuple[str, ...], origin: pd.Period) -> np.ndarray:
        data = study.data.loc[:origin, study.data.columns if model.is_multivariate else [*targets]]
        window = Window(data, targets, bounds={n: bounds[n] for n in bounds if n in data})

        def make() -> np.ndarray:
            forecast = model.fit(window, HORIZONS, np.random.default_rng([1, origin.ordinal]))
            for warning in forecast.warnings:
                print(f"{model.type} at {origin}: {warning}", flush=True)
            paths = forecast.value.reshape(-1, len(targets), HORIZONS)
            return np.moveaxis(paths[np.arange(PATHS) * len(paths) // PATHS], 0, -1)

        key = digest([model_code(model), settings, targets, window.bounds])[:16]
        return _kept(f"{model.type}-{origin}-{key}", make)

    if model.is_multivariate:
        return np.array([fit(study.targets, origin) for origin in ORIGINS])
    paths = np.full((len(ORIGINS), len(study.targets), HORIZONS, PATHS), np.nan)
    for number, target in enumerate(study.targets):
        if target in (model.series or [target]):
            paths[:, number] = [fit((target,), origin)[0] for origin in ORIGINS]
    return paths


@cache
def _first_study() -> dict:
    """What `rollcast init` writes for this file."""
    return YAML(typ="safe").load(starter_study(data_file(QUARTERLY), KEPT / "s.yaml", Reading()))


def _pool_paths(bounds: dict[str, Bounds]) -> np.ndarray:
    """For each target, an equal share of the paths of each member that forecasts it."""
    study = _first_study()
    assert study["pools"]["pool"].get("weights", "equal") == "equal"
    members = [_paths(study["models"][label], bounds) for label in study["pools"]["pool"]["models"]]
    pooled = np.empty_like(members[0])
    for target in range(pooled.shape[1]):
        able = [paths[:, target] for paths in members if np.isfinite(paths[:, target]).all()]
        pooled[:, target] = np.choose(np.arange(PATHS) % len(able), able)
    return pooled


def _scores(paths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """CRPS, and the share of outcomes in the 90% band, each (origin, target)."""
    study = seven_series_study()
    outcomes = study.data[list(study.targets)]
    outcomes = np.array([outcomes.loc[origin + 1 : origin + HORIZONS].T for origin in ORIGINS])
    low, high = np.quantile(paths, [0.05, 0.95], axis=-1)
    is_inside = np.where(np.isnan(low), np.nan, (low <= outcomes) & (outcomes <= high))
    return crps(np.sort(paths), outcomes).mean(axis=-1), is_inside.mean(axis=-1)


def _forecasts():
    yield "the Bank's `bvar`", _kept("bank", _bank_paths)
    floor = {"FEDFUNDS": Bounds(floor=_first_study()["data"]["series"]["FEDFUNDS"]["floor"])}
    yield "`init`'s pool, with its floor", _pool_paths(floor)
    yield "`init`'s pool", _pool_paths({})
    yield "`bvar_sv`, with that floor", _paths({"type": "bvar_sv"}, floor)
    for kind, settings in MODELS.items():
        yield f"`{kind}`", _paths({"type": kind} | settings, {})


def beside_the_bank():
    """Mean CRPS over all horizons and a sample's origins, as a share of the Bank's."""
    scores = {label: _scores(paths) for label, paths in _forecasts()}
    theirs = next(iter(scores.values()))[0]
    for sample, origins in SAMPLES.items():
        rows = np.isin(ORIGINS, origins)
        for label, (loss, coverage) in scores.items():
            ratios = loss[rows].mean(axis=0) / theirs[rows].mean(axis=0)
            yield {
                "outcomes": sample,
                "model": label,
                **dict(zip(seven_series_study().targets, ratios, strict=True)),
                "geometric mean": np.exp(np.log(ratios).mean()),
                "% in the 90% band": 100 * coverage[rows].mean(),
            }
