"""Which code and libraries each stage depends on."""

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
)
from rollcast.models.base import Forecaster, Model
from rollcast.models.python.watching import source_digest
from rollcast.planning.plan import KEY_LENGTH

SHARED_LIBRARIES = ("numpy", "pandas")
SCORING_LIBRARIES = ("scipy", "arviz-stats")
TASK = "rollcast.planning.task"  # makes every fit's window and random stream, and writes its file


@cache
def exact_libraries(names: tuple[str, ...]) -> dict[str, str]:
    return {name: version(name) for name in sorted({*SHARED_LIBRARIES, *names})}


def library_versions(names: tuple[str, ...]) -> dict[str, str]:
    """Minor versions: a patch release should not refit a study."""
    return {name: ".".join(full.split(".")[:2]) for name, full in exact_libraries(names).items()}


def own_code(model: Model) -> str:
    """A digest of the user's source that the study names; empty for a built-in model."""
    try:
        return "".join(source_digest(text)[:KEY_LENGTH] for text in model.outside_code().values())
    except SyntaxError as error:
        raise InputError(f"function: line {error.lineno} of its file: {error.msg}.") from None


def model_code(model: Forecaster) -> str:
    own = own_code(model) if isinstance(model, Model) else ""
    return digest([*map(code_digest, _modules(model)), own])[:KEY_LENGTH]


def model_sources(model: Forecaster) -> dict[str, bytes]:
    """The files behind `model_code`."""
    modules = {name for module in _modules(model) for name in imported_modules(module)}
    return (model.outside_code() if isinstance(model, Model) else {}) | {
        source_path(name).relative_to(PACKAGE_PARENT).as_posix(): module_source(name)
        for name in sorted(modules)
    }


def _modules(model: Forecaster) -> list[str]:
    """What is imported needs no fit, and its key has the values that were read."""
    return [type(model).__module__, TASK] if isinstance(model, Model) else [TASK]


def scoring_code() -> str:
    return code_digest("rollcast.evaluation.run")[:KEY_LENGTH]


def scenario_code() -> str:
    return code_digest("rollcast.scenarios.run")[:KEY_LENGTH]


def report_code() -> str:
    pages = sorted((source_path("rollcast.report").parent / "page").glob("*.*"))
    assets = [path.read_text(encoding="utf-8") for path in pages if path.suffix != ".py"]
    return digest([code_digest("rollcast.report.run"), assets])[:KEY_LENGTH]
