"""Where a run's jobs find their plan."""

from pathlib import Path
from typing import NamedTuple


class Site(NamedTuple):
    study: Path  # its folder among the results
    run: str  # the key of its plan
    files: Path  # the study file's folder. It is not in the plan, so that both can be moved.
