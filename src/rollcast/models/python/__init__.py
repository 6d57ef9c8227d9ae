"""A user's own function as a model."""

import re
from dataclasses import replace
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field, JsonValue, PrivateAttr

from rollcast.errors import InputError
from rollcast.fingerprint import unhashed
from rollcast.models.base import Cost, Forecast, Model
from rollcast.models.python.program import load_program
from rollcast.models.window import Window


class Python(Model):
    """Your own function(window, horizons, draws, rng, **options), which returns paths."""

    libraries: ClassVar[tuple[str, ...]] = ("numba", "scipy", "statsmodels")  # it may use any
    reads_files: ClassVar[bool] = True

    type: Literal["python"] = "python"
    function: str = Field(pattern=r"^.+:\w+$")
    """The function, as file.py:name (relative to the study file) or package.module:name."""
    options: dict[str, JsonValue] = {}
    """Values that are passed to the function as keyword arguments."""
    multivariate: bool = False
    """Whether one call forecasts all targets from all series."""
    gaps: bool = False
    """Whether the function copes with missing values in its window. If not, a gap is refused."""
    version: str = "1"
    """Change it to refit after a change beyond your own files, such as in a package."""
    _folder: Path = PrivateAttr(Path())
    _loaded: dict[str, bytes] = PrivateAttr({})

    def model_post_init(self, context: Any) -> None:
        self._folder = (context or {}).get("folder", Path()).resolve()

    @property
    def is_multivariate(self) -> bool:
        return self.multivariate

    @property
    def takes_gaps(self) -> bool:
        return self.gaps

    def outside_code(self) -> dict[str, bytes]:
        """After a fit, the text that it ran."""
        return self._loaded or {self._path().name: self._path().read_bytes()}

    @unhashed
    def cost(self, periods: int, series: int) -> Cost:
        return Cost(1.0)  # until a run has timed it

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        self._loaded = self.outside_code()
        (source,), (place, _, name) = self._loaded.values(), self.function.rpartition(":")
        try:
            program = load_program(place, self._path(), source, self._folder)
            given, files = program.call(name, window, horizons, self.draws, rng, **self.options)
        except SystemExit as stop:
            raise RuntimeError(f"{self.function} called sys.exit({stop.code!r})") from stop
        return replace(self._as_forecast(given, window, horizons), own_files=files)

    def _as_forecast(self, given: Any, window: Window, horizons: int) -> Forecast:
        if not isinstance(given, Forecast):
            paths = np.asarray(given, float)
            paths = paths[None, :, None] if paths.ndim == 2 else paths[None]
            given = Forecast(paths, paths, np.full_like(paths, np.nan), np.full_like(paths, np.inf))
        shape, needed = given.value.shape, (len(window.targets), horizons)
        if len(shape) != 4 or shape[2:] != needed or shape[0] * shape[1] < 2:
            raise ValueError(
                f"{self.function} gave paths of shape {shape[1:]}. They should be (draws, targets, "
                f"horizons), here ({self.draws}, {needed[0]}, {horizons})"
            )
        for name in given.tables:  # which becomes a file's
            if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,79}", str(name)):
                raise ValueError(f"{name!r} cannot name a table. Use letters, digits, _ and -")
        return given

    def _path(self) -> Path:
        place = self.function.rpartition(":")[0]
        spec = None if place.endswith(".py") else _find_module(place)
        path = Path(spec.origin) if spec and spec.origin else self._folder / place
        if not path.is_file():
            raise InputError(f"function: {place} is neither a file nor an installed module.")
        return path


def _find_module(name: str) -> ModuleSpec | None:
    """Without importing its packages, whose files would then be read unseen."""
    package, *parts = name.split(".")
    spec = find_spec(package) if package else None
    for part in parts:
        folders = list(spec.submodule_search_locations or []) if spec else []
        spec = PathFinder.find_spec(part, folders)
    return spec
