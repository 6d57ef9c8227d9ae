"""The rows that the last scoring collected, so that an update scores only what has changed.

Each origin's rows are kept under a key for all that they follow from, its draw files' bytes too.
They are only a cache: if they are absent or damaged, every origin is scored.
"""

import json
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollcast.evaluation.collect import RECORD, Tables
from rollcast.evaluation.outcomes import Outcomes
from rollcast.evaluation.track_record import judged_models
from rollcast.fingerprint import digest, file_digest
from rollcast.planning.plan import Fit, Plan
from rollcast.store.atomic import atomically, write_text

FOLDER, INDEX = "collected", "index.json"
DAMAGE = OSError, ValueError, KeyError, TypeError
Keys = dict[str, str]  # by origin


def origin_keys(study: Path, plan: Plan, outcomes: Outcomes, origins: list[str]) -> Keys:
    """Of those that can be kept. A user's model may give its tables other columns each time."""
    if any(model.own_code for model in plan.models.values()):
        return {}
    scoring = replace(plan.scoring, recessions={}, carried={}, unscored_origin="")
    settings = replace(plan, fits=[], snapshot="", scoring=scoring).scores_key
    hashes = {origin: sha256(settings.encode()) for origin in origins}
    for part in plan.by_as_of.values():
        known, judged, record = outcomes.of(part), judged_models(plan), sha256()
        units = json.dumps(known.units).encode()
        for origin, fits in part.fits_by_origin.items():
            # A performance pool weighs by all earlier forecasts.
            record.update(" ".join(fit.key for fit in fits if fit.model in judged).encode())
            if origin in hashes:
                files = digest([_stored(study, fit) for fit in fits]).encode()
                hashes[origin].update(units + record.digest() + files + _outcomes(known, fits[0]))
    hashes.pop(plan.origins[-1], None)  # which also gives the current forecast's tables
    return {origin: running.hexdigest() for origin, running in hashes.items()}


def _stored(study: Path, fit: Fit) -> list[str]:
    found = [fit.model]
    for path in (fit.path, fit.posterior_path):
        with suppress(FileNotFoundError):
            found.append(file_digest(study / path))
    return found


def _outcomes(outcomes: Outcomes, fit: Fit) -> bytes:
    parts = []
    for name in outcomes.sources:
        parts += [outcomes.actual(name, fit.origin), outcomes.was_known(name, fit.origin)]
        if name in outcomes.values:
            parts.append(outcomes.known_at(name, fit.origin, fit.vintage))
    return np.concatenate(parts).tobytes()


def kept_rows(study: Path, keys: Keys) -> tuple[set[str], Tables]:
    """The origins whose rows still hold, and those rows."""
    with suppress(*DAMAGE):
        index = _index(study)
        origins = {origin for origin, key in keys.items() if index["keys"].get(origin) == key}
        tables = {name: _read(study, name, index) for name in index["tables"] if origins}
        rows = {name: table[table["origin"].isin(origins)] for name, table in tables.items()}
        return origins, {name: table for name, table in rows.items() if len(table)}
    return set(), {}


def kept_record(study: Path, plan: Plan) -> pd.DataFrame | None:
    """Its rows go by their fits' keys, so they hold whatever else has changed."""
    with suppress(*DAMAGE):
        if (index := _index(study))["code"] == plan.scoring.code:
            return _read(study, RECORD, index)
    return None


def _index(study: Path) -> dict[str, Any]:
    return dict(json.loads((study / FOLDER / INDEX).read_bytes()))


def _read(study: Path, name: str, index: dict[str, Any]) -> pd.DataFrame:
    path = study / FOLDER / f"{name}.parquet"
    if file_digest(path) != index["tables"][name]:
        raise ValueError(f"{path} is not as it was written")
    return pd.read_parquet(path)


def keep_rows(study: Path, plan: Plan, keys: Keys, tables: Tables) -> None:
    if not keys:
        return
    digests = {}
    for name, table in tables.items():
        with atomically(path := study / FOLDER / f"{name}.parquet") as scratch:
            table.to_parquet(scratch, index=False)
        digests[name] = file_digest(path)
    write_text(
        study / FOLDER / INDEX,
        json.dumps({"code": plan.scoring.code, "keys": keys, "tables": digests}),
    )
