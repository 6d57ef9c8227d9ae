"""Lazy imports, on which a quick start depends."""

import ast
import subprocess
import sys

import pytest
from support import ROOT


def test_no_package_lazily_imports_a_name_that_one_of_its_modules_has():
    """Importing that module would put it in the name's place, in some orders of imports only."""
    clashes = [
        (package.parent.name, name)
        for package in (ROOT / "src").rglob("__init__.py")
        for statement in ast.parse(package.read_bytes()).body
        if isinstance(statement, ast.ImportFrom) and statement.is_lazy
        for name in (alias.asname or alias.name for alias in statement.names)
        if name in {path.stem for path in package.parent.iterdir()}
    ]
    assert clashes == []


@pytest.mark.parametrize(
    ("module", "spared"),
    [
        ("rollcast.cli", {"numpy", "pydantic", "snakemake"}),
        ("rollcast.workflow.engine", {"pandas", "pydantic"}),
        ("rollcast.planning.planner", {"numba", "scipy", "statsmodels"}),
    ],
)
def test_a_stage_does_not_load_the_libraries_of_later_ones(module, spared):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert module in loaded and not spared.intersection(loaded)
