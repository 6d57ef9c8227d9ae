"""Which code and libraries a fit depends on."""

import ast
from functools import cache
from importlib.metadata import version

from rollcast.errors import InputError
from rollcast.fingerprint import (
    PACKAGE_PARENT,
    code_digest,
    digest,
    imported_modules,
    module_source,
    source_path,
    without_prose,
)
from rollcast.models.base import Model
from rollcast.planning.plan import KEY_LENGTH

NUMERICAL_LIBRARIES = ("numba", "numpy", "pandas", "scipy", "statsmodels")
WINDOWS = "rollcast.planning.windows"  # makes every fit's training data and random stream


@cache
def exact_libraries() -> dict[str, str]:
    return {name: version(name) for name in NUMERICAL_LIBRARIES}


def library_versions() -> dict[str, str]:
    """Minor versions: a patch release should not refit a study."""
    return {name: ".".join(full.split(".")[:2]) for name, full in exact_libraries().items()}


def model_code(model: Model) -> str:
    try:
        outside = [ast.unparse(without_prose(text)) for text in model.outside_code().values()]
    except SyntaxError as error:
        raise InputError(f"function: line {error.lineno} of its file: {error.msg}.") from None
    return digest([code_digest(type(model).__module__), code_digest(WINDOWS), outside])[:KEY_LENGTH]


def model_sources(model: Model) -> dict[str, bytes]:
    """The files behind `model_code`."""
    modules = {*imported_modules(type(model).__module__), *imported_modules(WINDOWS)}
    return model.outside_code() | {
        source_path(name).relative_to(PACKAGE_PARENT).as_posix(): module_source(name)
        for name in sorted(modules)
    }


def evaluation_code() -> str:
    pages = sorted((source_path("rollcast.report").parent / "page").glob("*.*"))
    assets = [path.read_text(encoding="utf-8") for path in pages if path.suffix != ".py"]
    return digest([code_digest("rollcast.report.run"), assets])[:KEY_LENGTH]
