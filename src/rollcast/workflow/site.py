"""Where a run's jobs find their plan."""

from pathlib import Path
from typing import NamedTuple


class Site(NamedTuple):
    study: Path  # its folder among the results
    run: str  # the key of its plan
    files: Path  # the study file's folder. It is not in the plan, so that both can be moved.


class Launch(NamedTuple):
    """What the prepare phase tells the Snakefile, here and in every cluster job. It is JSON."""

    results: str
    runs: dict[str, tuple[str, str]]  # for each study, its plan's key and its file's folder
    skip_failed: bool

    def sites(self) -> dict[str, Site]:
        return {
            name: Site(Path(self.results, name), run, Path(files))
            for name, (run, files) in self.runs.items()
        }
