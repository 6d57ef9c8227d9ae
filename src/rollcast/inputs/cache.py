"""Files as they were read, kept so that a folder of vintages is parsed only once."""

import hashlib
import json
import os
import time
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.data.options import Reading
from rollcast.data.panel import Panel, parse_panels
from rollcast.fingerprint import digest, module_source, source_path
from rollcast.store.atomic import atomically
from rollcast.user_cache import cache_folder

KEPT_DAYS = 30  # since an entry was last used
LIBRARIES = ("babel", "chardet", "clevercsv", "pandas", "pyarrow", "python-calamine")
DESCRIBED = ("codes", "unreadable", "other_names", "shape")


def parse_cached(content: bytes, suffix: str, reading: Reading) -> list[Panel]:
    """As `parse_panels`. A cache that is damaged or cannot be written only costs time."""
    options = reading.model_dump(include=set(Reading.model_fields))
    year = date.today().year  # which settles the century of two-digit years
    key = digest([hashlib.sha256(content).hexdigest(), suffix, options, year, _reader_digest()])
    path = cache_folder("panels") / f"{key}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):
        return _load(path)
    panels = parse_panels(content, suffix, reading)
    with suppress(OSError):
        _prepare(path.parent)
        _save(path, panels)
    return panels


@cache
def _reader_digest() -> str:
    """Of whole files, since parsing them to leave out their comments is slower than a lookup."""
    names = sorted(path.stem for path in source_path("rollcast.data").parent.glob("[!_]*.py"))
    modules = [*(f"rollcast.data.{name}" for name in names), __name__]
    code = hashlib.sha256(b"".join(map(module_source, modules))).hexdigest()
    return digest([code, [version(library) for library in LIBRARIES]])


@cache
def _prepare(folder: Path) -> None:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # the data may be confidential
    for entry in folder.iterdir():
        with suppress(OSError):
            if entry.stat().st_mtime < time.time() - KEPT_DAYS * 86_400:
                entry.unlink()


def _save(path: Path, panels: list[Panel]) -> None:
    described = [
        {
            "frequency": frequency_of(panel.values.index),
            "periods": panel.values.index.asi8.tolist(),
            "series": list(panel.columns),
        }
        | {name: getattr(panel, name) for name in DESCRIBED}
        for panel in panels
    ]
    text = np.frombuffer(json.dumps(described).encode(), np.uint8)
    with atomically(path) as scratch, scratch.open("wb") as file:
        np.savez(file, *(panel.values.to_numpy() for panel in panels), described=text)


def _load(path: Path) -> list[Panel]:
    panels = []
    with path.open("rb") as file, np.load(file) as stored:  # which checks each array's CRC
        for number, about in enumerate(json.loads(stored["described"].tobytes())):
            periods = pd.PeriodIndex.from_ordinals(about["periods"], freq=about["frequency"])
            values = pd.DataFrame(stored[f"arr_{number}"], periods, about["series"], copy=False)
            panels.append(Panel("", values, **{name: about[name] for name in DESCRIBED}))
    with suppress(OSError):
        os.utime(path)
    return panels
