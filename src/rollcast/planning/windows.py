"""What one fit sees: its training window and its random numbers."""

import numpy as np
import pandas as pd

from rollcast.data.transforms import transformed
from rollcast.fingerprint import digest
from rollcast.models.base import Window


def training_window(
    raw: pd.DataFrame, transforms: dict[str, str], targets: list[str], first: str, last: str
) -> Window:
    return Window(transformed(raw.loc[:last], transforms).loc[first:], tuple(targets))


def random_stream(seed: int, origin: str, variable: str | None) -> np.random.Generator:
    """Independent of the key and the order of jobs, so that refactoring changes no draw."""
    return np.random.default_rng([seed, int(digest([origin, variable]), 16)])
