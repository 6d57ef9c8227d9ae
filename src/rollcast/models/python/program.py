"""A user's code, loaded apart from every other study's, and with a record of what it read."""

import ast
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import lru_cache, partial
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

from rollcast.models.python.watching import Watch, contents_digest, is_own, watching

# Compiled libraries open files without a word to Python, so a data file that is named is read.
DATA_SUFFIXES = (".parquet", ".feather", ".arrow", ".h5", ".hdf5", ".nc", ".xlsx", ".duckdb")
TEXT_SUFFIXES, TEXT_READERS = (".csv", ".tsv", ".json"), re.compile(rb"pyarrow|polars|duckdb")


class Program:
    """`place` is a file's name or a module's, and `source` the text at `path`."""

    def __init__(self, place: str, path: Path, source: bytes, folder: Path) -> None:
        is_file = place.endswith(".py")
        self.path, self.folder, self.sources = path, folder, [source]
        self.search_path = [str(path.parent)] if is_file else []
        self.modules: dict[str, ModuleType] = {}
        with self._running() as watch:
            self.module = self._run_file(source) if is_file else import_module(place)
        self.loaded_files = watch.files()
        self.may_remember = False  # a file that it read, which a later call would then use unseen

    def can_be_reused(self) -> bool:
        files = self.loaded_files.items()
        is_unchanged = all(contents_digest(self.folder / name) == was for name, was in files)
        return is_unchanged and not self.may_remember

    def call(self, name: str, /, *arguments: Any, **options: Any) -> tuple[Any, dict[str, str]]:
        """What the function returns, and the files behind that, besides its own."""
        function: Callable[..., Any] = getattr(self.module, name)
        try:
            with self._running() as watch:
                returned = function(*arguments, **options)
                watch.note_named(self._data_files_named(options))
        finally:
            self.may_remember = bool(watch.files())
        files = self.loaded_files | watch.files()
        files.pop(Path(os.path.relpath(self.path, self.folder)).as_posix(), None)
        return returned, dict(sorted(files.items()))

    def _run_file(self, source: bytes) -> ModuleType:
        module = ModuleType(f"rollcast_model_{self.path.stem}")
        module.__file__, sys.modules[module.__name__] = str(self.path), module
        exec(compile(source, self.path, "exec"), vars(module))
        return module

    def _data_files_named(self, options: dict[str, Any]) -> Iterator[Path]:
        reads_text_unseen = any(map(TEXT_READERS.search, self.sources))
        suffixes = DATA_SUFFIXES + TEXT_SUFFIXES if reads_text_unseen else DATA_SUFFIXES
        for source in [*self.sources, repr(options).encode()]:
            for name in filter(lambda text: text.endswith(suffixes), _texts_in(source)):
                yield from (self.folder / name, self.path.parent / name)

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
        from_source = partial(_FromSource, sources=self.sources)
        loaders: Any = (ExtensionFileLoader, EXTENSION_SUFFIXES), (from_source, SOURCE_SUFFIXES)
        return FileFinder(entry, *loaders)


class _FromSource(SourceFileLoader):
    """Python's cache of bytecode can miss a quick edit, and would hide the file that was used."""

    def __init__(self, fullname: str, path: str, sources: list[bytes]) -> None:
        super().__init__(fullname, path)
        self.sources = sources

    def get_code(self, fullname: str) -> CodeType:
        self.sources.append(source := self.get_data(self.path))
        return self.source_to_code(source, self.path)


@lru_cache(maxsize=256)
def _texts_in(source: bytes) -> list[str]:
    constants = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [node.value for node in constants if isinstance(node.value, str)]


_LOADED: dict[tuple[Path, bytes, Path], Program] = {}


def load_program(place: str, path: Path, source: bytes, folder: Path) -> Program:
    """Loading can cost more than a fit, so it is done again only if it must be."""
    key = (path, source, folder)
    if key not in _LOADED or not _LOADED[key].can_be_reused():
        _LOADED[key] = Program(place, path, source, folder)
    return _LOADED[key]
