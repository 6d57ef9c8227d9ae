"""The table of docs/choosing.md: default models beside the Bank of England's `bvar`."""

import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from benchmarks.support import (
    PEERS,
    QUARTERLY,
    ROOT,
    SEVEN_SERIES,
    data_file,
    peer_python,
    run_study,
    seven_series_study,
)
from rollcast.data.options import Reading
from rollcast.data.panel import read_panel
from rollcast.evaluation.scores import crps
from rollcast.study.starter import starter_study

LAGS, HORIZONS = 4, 8
RATES = ["UNRATE", "FEDFUNDS", "GS10"]  # the Bank's model sees the others as log levels
ORIGINS = pd.period_range("1994Q4", "2023Q4", freq="Q")[::2]
SAMPLES = {"1995 to 2019": ("1994Q4", "2017Q4"), "2020 to 2025": ("2019Q4", "2023Q4")}
SLOWER_MODELS = {"trees": {"type": "tree_var"}, "gp_var": {"type": "gp_var"}}


def _bank_paths() -> np.ndarray:
    """(origin, target, horizon, path)."""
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


def _bank_scores() -> pd.DataFrame:
    study, paths = seven_series_study(), _bank_paths()
    outcomes = study.data[list(study.targets)]
    outcomes = np.array([outcomes.loc[origin + 1 : origin + HORIZONS].T for origin in ORIGINS])
    low, high = np.quantile(paths, [0.05, 0.95], axis=-1)
    is_inside = (low <= outcomes) & (outcomes <= high)
    columns = {"crps": crps(np.sort(paths), outcomes), "coverage_90": is_inside.astype(float)}
    index = pd.MultiIndex.from_product(
        [ORIGINS.astype(str), study.targets, range(1, HORIZONS + 1)],
        names=["origin", "variable", "horizon"],
    )
    table = pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)
    return table.reset_index().assign(model="the Bank's")


def _our_scores(with_floor: bool) -> pd.DataFrame:
    """Of the models and the pool that `rollcast init` chooses for this file."""
    path = data_file(QUARTERLY)
    chosen = YAML(typ="safe").load(starter_study(path, ROOT / "first.yaml", Reading()))
    series = dict(SEVEN_SERIES)
    if with_floor:
        series["FEDFUNDS"] = chosen["data"]["series"]["FEDFUNDS"]
    run = run_study(
        {
            "name": "accuracy-floor" if with_floor else "accuracy",
            "data": {"path": str(path), "series": series, "start": "1965Q2"},
            "targets": seven_series_study().targets,
            "origins": {"first": str(ORIGINS[0]), "last": str(ORIGINS[-1]), "every": 2},
            "horizons": HORIZONS,
            "baseline": chosen["baseline"],
            "models": chosen["models"] | ({} if with_floor else SLOWER_MODELS),
            "pools": chosen["pools"],
        }
    )
    scores = run.table("forecasts").astype({"model": str, "origin": str, "variable": str})
    if with_floor:
        scores["model"] += ", with a floor"
    return scores


def beside_the_bank():
    """Mean CRPS over all horizons and a sample's origins, as a share of the Bank's."""
    scores = pd.concat([_bank_scores(), _our_scores(False), _our_scores(True)], ignore_index=True)
    for sample, (first, last) in SAMPLES.items():
        rows = scores[scores["origin"].between(first, last)]
        losses = rows.pivot_table("crps", "model", "variable")[list(seven_series_study().targets)]
        for model, ratios in (losses / losses.loc["the Bank's"]).iterrows():
            yield {
                "outcomes": sample,
                "model": model,
                **ratios,
                "geometric mean": np.exp(np.log(ratios).mean(skipna=False)),
                "% in the 90% band": 100 * rows.loc[rows["model"] == model, "coverage_90"].mean(),
            }
