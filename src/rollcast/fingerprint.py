"""Digests of values and of the project's own code."""

import ast
import hashlib
import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

PACKAGE_PARENT = Path(__file__).parent.parent
ONLY_WORDING = {"rollcast.errors", "rollcast.redaction"}
Function = TypeVar("Function", bound=Callable[..., Any])


def unhashed(function: Function) -> Function:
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
    """A module's code without its prose and wording, and the project modules that it names."""
    tree, imports = _WithoutWording().visit(without_prose(module_source(module))), set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            submodules = [f"{node.module}.{alias.name}" for alias in node.names]
            imports |= {name if _is_module(name) else node.module for name in submodules}
    return ast.unparse(tree), frozenset(filter(_is_module, imports))


@cache
def _is_module(name: str) -> bool:
    # Comparing with the listing keeps `Window` apart from window.py where case is ignored.
    path = source_path(name)
    return name.startswith("rollcast.") and path in path.parent.glob("*.py")


def _is_prose(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
