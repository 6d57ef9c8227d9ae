"""A user's code, loaded apart from every other study's, and with a record of what it read."""

import ast
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from importlib import import_module
from importlib.machinery import (
    EXTENSION_SUFFIXES,
    SOURCE_SUFFIXES,
    ExtensionFileLoader,
    FileFinder,
    SourceFileLoader,
)
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from rollcast.models.python.own_files import Watch, contents_digest, is_own, watching

# Compiled libraries open these without a word to Python, so one that is named counts as read.
UNSEEN_SUFFIXES = (".parquet", ".feather", ".arrow", ".h5", ".hdf5", ".nc", ".xlsx", ".duckdb")


class Program:
    """`place` is a file's name or a module's, and `source` the text at `path`."""

    def __init__(self, place: str, path: Path, source: bytes, folder: Path) -> None:
        self.path, self.folder = path, folder
        self.search_path = [str(path.parent)] if place.endswith(".py") else []
        self.modules: dict[str, ModuleType] = {}
        with self._running() as watch:
            self.module = self._run_file(source) if self.search_path else import_module(place)
            constants = (n.value for n in ast.walk(ast.parse(source)) if type(n) is ast.Constant)
            self._note_unseen(watch, constants)
        self.files = watch.files
        self.is_spent = False

    def can_be_reused(self) -> bool:
        unchanged = (contents_digest(self.folder / n) == was for n, was in self.files.items())
        return not self.is_spent and all(unchanged)

    def call(self, name: str, /, *arguments: Any, **options: Any) -> tuple[Any, dict[str, str]]:
        """What the function returns, and the files behind that, besides its own."""
        function: Callable[..., Any] = getattr(self.module, name)
        self.is_spent = True
        with self._running() as watch:
            self._note_unseen(watch, iter(options.values()))
            returned = function(*arguments, **options)
        # It may remember what it has read, and then a later call would use that unseen.
        self.is_spent = bool(watch.files)
        files = self.files | watch.files
        files.pop(Path(os.path.relpath(self.path, self.folder)).as_posix(), None)
        return returned, dict(sorted(files.items()))

    def _run_file(self, source: bytes) -> ModuleType:
        module = ModuleType(f"rollcast_model_{self.path.stem}")
        module.__file__, sys.modules[module.__name__] = str(self.path), module
        exec(compile(source, self.path, "exec"), vars(module))
        return module

    def _note_unseen(self, watch: Watch, values: Iterator[Any]) -> None:
        for value in values:
            if isinstance(value, str) and value.endswith(UNSEEN_SUFFIXES):
                watch.note_program([self.folder / value, self.path.parent / value])

    @contextmanager
    def _running(self) -> Iterator[Watch]:
        """In the study's folder, with this program's modules in place of any other's."""
        before = sys.path[:], sys.path_hooks[:], sys.path_importer_cache.copy(), set(sys.modules)
        sys.path[:0] = self.search_path
        sys.path_hooks.insert(0, self._own_finder)
        for entry in filter(self._is_own, before[2]):
            del sys.path_importer_cache[entry]
        sys.modules.update(self.modules)
        try:
            with chdir(self.folder), watching(self.folder) as watch:
                yield watch
        finally:
            for name in sys.modules.keys() - before[3]:
                if self._is_own_module(sys.modules[name]):
                    self.modules[name] = sys.modules.pop(name)
            self.search_path = [entry for entry in sys.path if entry not in before[0]]
            sys.path[:], sys.path_hooks[:], sys.path_importer_cache = before[:3]

    def _is_own(self, path: str) -> bool:
        return is_own(Path(path).absolute(), self.folder)

    def _is_own_module(self, module: ModuleType) -> bool:
        attributes = getattr(module, "__dict__", {})  # asking a lazy module would load it
        places = [attributes["__file__"]] if attributes.get("__file__") else []
        return any(self._is_own(str(place)) for place in places or attributes.get("__path__", []))

    def _own_finder(self, entry: str) -> FileFinder:
        if not (Path(entry).is_dir() and self._is_own(entry)):
            raise ImportError("left to Python's own finders")
        loaders = (ExtensionFileLoader, EXTENSION_SUFFIXES), (_FromSource, SOURCE_SUFFIXES)
        return FileFinder(entry, *loaders)


class _FromSource(SourceFileLoader):
    """Python's cache of bytecode can miss a quick edit, and would hide the file that was used."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


_LOADED: dict[tuple[Path, bytes, Path], Program] = {}


def load_program(place: str, path: Path, source: bytes, folder: Path) -> Program:
    """Loading can cost more than a fit, so it is done again only if it must be."""
    key = (path, source, folder)
    if key not in _LOADED or not _LOADED[key].can_be_reused():
        _LOADED[key] = Program(place, path, source, folder)
    return _LOADED[key]
