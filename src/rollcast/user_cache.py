"""Where compiled kernels, parsed files and digests of code are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path


def cache_folder(name: str) -> Path:
    return Path(os.environ.get("ROLLCAST_CACHE") or user_cache_path("rollcast")) / name
