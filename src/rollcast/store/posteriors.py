"""A fit's posterior draws, as NumPy's archive of named arrays."""

from pathlib import Path

import numpy as np

from rollcast.fingerprint import file_digest
from rollcast.store.atomic import atomically
from rollcast.store.draws import DamagedDraws


def write_posterior(path: Path, arrays: dict[str, np.ndarray]) -> str:
    """Returns the file's SHA-256, which its fit's draw file records."""
    with atomically(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]
    return file_digest(path)


def check_posterior(path: Path, sha256: str) -> None:
    if not path.is_file() or file_digest(path) != sha256:
        raise DamagedDraws(f"{path} is missing, or does not match its digest")


def read_posterior(path: Path, sha256: str) -> dict[str, np.ndarray]:
    check_posterior(path, sha256)
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)
