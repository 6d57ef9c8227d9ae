"""One fit as one Parquet file: draws in its columns; lineage and summaries in its metadata."""

import base64
import hashlib
import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rollcast.errors import InputError
from rollcast.models.base import Forecast
from rollcast.store.atomic import atomically
from rollcast.store.formats import DRAW_FORMAT

MEASURES = ("value", "location", "scale", "dof")
LARGEST_ROUNDING, SPREAD_DRAWS = 1e-4, 20  # as a share of the range of that many draws
_LINEAGE, _DIGEST = b"rollcast.lineage", b"rollcast.sha256"
_TRACES, _TABLE = b"rollcast.traces", b"rollcast.table."


class DamagedDraws(InputError):
    """A draw file is not what was written."""


@dataclass(frozen=True)
class StoredFit:
    forecast: Forecast
    lineage: dict[str, Any]  # names at least the targets, and the first horizon

    def as_table(self) -> pa.Table:
        chain, draw, variable, step = _indices(self.forecast.value.shape)
        dtype = _float_type(self.forecast)
        return pa.table({
            "chain": chain,
            "draw": draw,
            "variable": pa.DictionaryArray.from_arrays(variable, self.lineage["targets"]),
            "horizon": step + np.int32(self.lineage["first_horizon"]),
            **{name: getattr(self.forecast, name).astype(dtype).ravel() for name in MEASURES},
        })  # fmt: skip


@lru_cache(maxsize=2)
def _indices(shape: tuple[int, ...]) -> np.ndarray:
    return np.indices(shape, np.int32).reshape(len(shape), -1)


def _float_type(forecast: Forecast) -> type:
    """Single precision, unless its rounding would show beside the spread of the draws."""
    if forecast.value.dtype == np.float32:
        return np.float32
    paths = forecast.value.reshape(-1, forecast.value[0, 0].size)
    if np.isnan(forecast.scale).any():
        extremes = (paths == paths.min(axis=0)) | (paths == paths.max(axis=0))
        if extremes.sum(axis=0).max() > 2:
            return np.float64  # draws held at a bound must equal an outcome at that bound
    low, high = np.sort(paths[:SPREAD_DRAWS], axis=0)[[0, -1]]
    single = np.finfo(np.float32)
    rounding = np.maximum(single.eps * np.abs(high), single.tiny)
    return np.float64 if np.any(rounding > LARGEST_ROUNDING * (high - low)) else np.float32


def write_draws(path: Path, forecast: Forecast, lineage: dict[str, Any]) -> None:
    table, shape = StoredFit(forecast, lineage).as_table(), forecast.value.shape
    described = {"format": DRAW_FORMAT, "shape": shape, "warnings": forecast.warnings, **lineage}
    traces = {name: trace.astype(np.float32).ravel() for name, trace in forecast.traces.items()}
    metadata = {
        _LINEAGE: json.dumps(described).encode(),
        _TRACES: _embed(traces),
        **{_TABLE + name.encode(): _embed(frame) for name, frame in forecast.tables.items()},
    }
    metadata[_DIGEST] = _contents_digest(table, metadata)
    encodings = dict.fromkeys(["chain", "draw"], "DELTA_BINARY_PACKED")
    encodings |= dict.fromkeys(MEASURES, "BYTE_STREAM_SPLIT")
    with (
        atomically(path) as scratch,
        pq.ParquetWriter(
            scratch,
            table.schema,
            compression="zstd",
            use_dictionary=["variable", "horizon"],
            column_encoding=encodings,
            write_statistics=False,
        ) as writer,
    ):
        writer.write_table(table)
        writer.add_key_value_metadata(metadata)


def read_draws(path: Path, key: str) -> StoredFit:
    try:
        with pq.ParquetFile(pa.BufferReader(path.read_bytes())) as file:
            table, stored = file.read(use_threads=False), file.metadata.metadata
        metadata = {name: text for name, text in stored.items() if name.startswith(b"rollcast.")}
        intact = metadata.pop(_DIGEST) == _contents_digest(table, metadata)
    except (OSError, KeyError, ValueError, AttributeError, pa.ArrowException) as error:
        raise DamagedDraws(f"{path} cannot be read: {error}") from error
    if not intact:
        raise DamagedDraws(f"{path} does not match its digest")
    lineage = json.loads(metadata[_LINEAGE])
    if lineage["key"] != key:
        raise DamagedDraws(f"{path} holds another fit")
    shape = lineage["shape"]
    value, location, scale, dof = (table[name].to_numpy().reshape(shape) for name in MEASURES)
    traces = _extract(metadata[_TRACES])
    forecast = Forecast(
        value,
        location,
        scale,
        dof,
        {name: traces[name].to_numpy().reshape(shape[:2]) for name in traces.column_names},
        {
            name.removeprefix(_TABLE).decode(): _extract(embedded).to_pandas(use_threads=False)
            for name, embedded in sorted(metadata.items())
            if name.startswith(_TABLE)
        },
        tuple(lineage["warnings"]),
    )
    return StoredFit(forecast, lineage)


def _embed(frame: pd.DataFrame | dict[str, np.ndarray]) -> bytes:
    """A small table as an Arrow stream, in base64 since Parquet's metadata is text."""
    table, sink = pa.table({str(name): frame[name] for name in frame}), pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as stream:
        stream.write_table(table)
    return base64.b64encode(sink.getvalue())


def _extract(embedded: bytes) -> pa.Table:
    return pa.ipc.open_stream(base64.b64decode(embedded)).read_all()


def _contents_digest(table: pa.Table, metadata: dict[bytes, bytes]) -> bytes:
    running = hashlib.sha256()
    for key in sorted(metadata):
        running.update(key + metadata[key])
    for name in ("chain", "draw", "horizon", *MEASURES):
        running.update(table[name].to_numpy())
    variable = table["variable"].combine_chunks()
    running.update(json.dumps(variable.dictionary.to_pylist()).encode())
    running.update(variable.indices.to_numpy())
    return running.hexdigest().encode()
