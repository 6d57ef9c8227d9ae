"""Digests of values and of the project's own code."""

import ast
import hashlib
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rollcast.user_cache import cache_folder

PACKAGE_PARENT = Path(__file__).parent.parent
ONLY_WORDING = {"rollcast.errors", "rollcast.redaction", "rollcast.user_cache"}


def unhashed[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that cannot change a stored number, so that editing it refits nothing."""
    return function


def digest(value: object) -> str:
    """SHA-256 of a value's canonical JSON."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(module: str) -> str:
    """Digest of a module and all it imports from the project, less their words for people."""
    modules = [name for name in imported_modules(module) if name not in ONLY_WORDING]
    return digest({name: _parse(name)[0] for name in modules})


def imported_modules(module: str) -> list[str]:
    """The module and every project module that it imports, at any depth."""
    found, pending = set(), {module}
    while pending:
        name = pending.pop()
        found.add(name)
        pending |= _parse(name)[1] - found
    return sorted(found)


@cache
def source_path(module: str) -> Path:
    path = PACKAGE_PARENT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def without_prose(source: bytes) -> ast.Module:
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [statement for statement in node.body if not _is_prose(statement)]
    return tree


@cache
def module_source(module: str) -> bytes:
    """Read once, so that what is stored with a run is what was hashed."""
    return source_path(module).read_bytes()


class _WithoutWording(ast.NodeTransformer):
    """Drops what cannot change a stored number: unhashed functions, and errors' messages."""

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST | None:
        marks = {ast.unparse(decorator) for decorator in node.decorator_list}
        return None if unhashed.__name__ in marks else self.generic_visit(node)

    def visit_Raise(self, node: ast.Raise) -> ast.Raise:
        return ast.Raise(node.exc.func) if isinstance(node.exc, ast.Call) else node


@cache
def _parse(module: str) -> tuple[str, frozenset[str]]:
    """A digest of a module without its prose and wording, and the project modules that it names."""
    code, imports = _outline(module_source(module))
    found = {name if _is_module(name) else parent for parent, name in imports}
    return code, frozenset(filter(_is_module, found))


def _outline(source: bytes) -> tuple[str, list[tuple[str, str]]]:
    """Kept in the user's cache, since parsing the project would cost every process a second."""
    key = hashlib.sha256(source + module_source(__name__) + sys.version.encode()).hexdigest()
    path = cache_folder("code") / f"{key}.json"
    with suppress(OSError, ValueError):
        code, imports = json.loads(path.read_bytes())
        return code, imports
    tree, imports = _WithoutWording().visit(without_prose(source)), []
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports += [(alias.name, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module:
            imports += [(node.module, f"{node.module}.{alias.name}") for alias in node.names]
    code = digest(ast.unparse(tree))
    with suppress(OSError):  # a part of a file is not JSON, and so is written again
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps([code, imports]), encoding="utf-8")
    return code, imports


@cache
def _is_module(name: str) -> bool:
    # Comparing with the listing keeps `Window` apart from window.py where case is ignored.
    return name.startswith("rollcast.") and source_path(name) in _listing(source_path(name).parent)


@cache
def _listing(folder: Path) -> set[Path]:
    return set(folder.glob("*.py"))


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
