"""A user's own function as a model."""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

import numpy as np
from numpy.random import Generator
from pydantic import Field, JsonValue, PrivateAttr

from rollcast.errors import InputError
from rollcast.models.base import Forecast, Model, Window


class Python(Model):
    """Your own function(window, horizons, draws, rng, **options), which returns paths."""

    type: Literal["python"] = "python"
    function: str = Field(pattern=r"^.+:\w+$")
    """file.py:name, relative to the study file, or package.module:name."""
    options: dict[str, JsonValue] = {}
    """Passed to the function as keywords."""
    multivariate: bool = False
    """Whether one call forecasts all targets from all series."""
    version: str = "1"
    """Change it to refit after a change outside the function's own file."""
    _folder: Path = PrivateAttr(Path())
    _loaded: dict[str, bytes] = PrivateAttr({})

    def model_post_init(self, context: Any) -> None:
        self._folder = (context or {}).get("folder", Path())

    @property
    def is_multivariate(self) -> bool:
        return self.multivariate

    def outside_code(self) -> dict[str, bytes]:
        """After a fit, the text that it ran."""
        return self._loaded or {self._path().name: self._path().read_bytes()}

    def fit(self, window: Window, horizons: int, rng: Generator) -> Forecast:
        self._loaded = self.outside_code()
        given = self._load(*self._loaded.values())(
            window, horizons, self.draws, rng, **self.options
        )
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
        return given

    def _path(self) -> Path:
        place = self.function.rpartition(":")[0]
        try:
            spec = None if place.endswith(".py") else find_spec(place)
        except ImportError:
            spec = None
        path = Path(spec.origin) if spec and spec.origin else self._folder / place
        if not path.is_file():
            raise InputError(f"function: {place} is neither a file nor an installed module.")
        return path

    def _load(self, source: bytes) -> Callable[..., Any]:
        place, _, name = self.function.rpartition(":")
        module = _run_file(self._path(), source) if place.endswith(".py") else import_module(place)
        function: Callable[..., Any] = getattr(module, name)
        return function


@cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    """From its text, since a cached copy of an edited file would not match the fit's key."""
    module = sys.modules[f"rollcast_model_{path.stem}"] = ModuleType(f"rollcast_model_{path.stem}")
    module.__file__ = str(path)
    sys.path.append(str(path.parent))
    exec(compile(source, path, "exec"), vars(module))
    return module
