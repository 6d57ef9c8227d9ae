"""The base of every block of settings in a study file."""

import ast
import inspect
from contextlib import suppress
from itertools import pairwise
from textwrap import dedent
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic_core import PydanticCustomError

from rollcast.errors import suggest
from rollcast.fingerprint import unhashed


@unhashed
def _describe(schema: dict[str, Any], block: type[BaseModel]) -> None:
    """Give each key its docstring, which Pydantic's own option would read at every start."""
    for base in reversed(block.__mro__[: block.__mro__.index(Settings)]):
        with suppress(OSError):  # a class that was made at run time has no source
            (definition,) = ast.parse(dedent(inspect.getsource(base))).body
            for field, following in pairwise(getattr(definition, "body", [])):
                match field, following:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        schema["properties"].get(name, {})["description"] = inspect.cleandoc(text)


class Settings(BaseModel):
    """Keys and fixed choices may be typed in any letter case. An unknown key is an error."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        json_schema_extra=_describe,
    )

    @model_validator(mode="before")
    @classmethod
    @unhashed  # a key has the settings that result
    def _match_spelling(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        matched = {}
        for key, value in given.items():
            name = str(key).casefold()
            if name not in cls.model_fields or name in matched:
                hint = suggest(name, cls.model_fields)
                problem = "this key is given twice." if name in matched else f"unknown key. {hint}"
                raise PydanticCustomError("key", "{problem}", {"key": key, "problem": problem})
            is_choice = _offers_choices(cls.model_fields[name].annotation)
            matched[name] = value.casefold() if is_choice and isinstance(value, str) else value
        return matched


def _offers_choices(annotation: Any) -> bool:
    return get_origin(annotation) is Literal or any(map(_offers_choices, get_args(annotation)))
