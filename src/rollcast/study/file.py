"""Read a study file, and say in a line what is wrong with it."""

import math
from itertools import chain
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.nodes import CollectionNode

from rollcast.data.encodings import open_text
from rollcast.errors import InputError, about
from rollcast.study.schema import Study

MAX_KILOBYTES, MAX_VALUES = 500, 250_000
NAME = "use only letters, digits, _, - and . in a name"
FORMS = dict.fromkeys(["fred_qd", "fred_md"], "write the vintage like 2026-02")
FORMS["function"] = "write it like my_model.py:forecast"


def read_study(path: Path) -> tuple[Study, str]:
    """The study, and the text that it was read from."""
    with about(path):
        if not path.is_file():
            raise InputError("there is no such study file.")
        if path.stat().st_size > MAX_KILOBYTES * 1024:
            raise InputError(f"it is over the limit of {MAX_KILOBYTES} kB for a study file.")
        text = open_text(path.read_bytes()).read()
        document = parse_yaml(text)
        try:
            return Study.model_validate(document, context={"folder": path.parent}), text
        except ValidationError as error:
            raise InputError(explain(error, document)) from None


def parse_yaml(text: str) -> CommentedMap:
    try:
        is_too_large = "*" in text and _values_under(YAML().compose(text), {}) > MAX_VALUES
        document = None if is_too_large else YAML().load(text)
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = str(getattr(error, "problem", None) or error).splitlines()[0][:200]
        place = f"line {mark.line + 1}: " if mark else ""
        raise InputError(
            f"{place}not valid YAML: {problem}. Indent with spaces, and close each bracket."
        ) from None
    if is_too_large:
        raise InputError(f"its YAML aliases stand for over {MAX_VALUES:,} values. Use fewer.")
    if not isinstance(document, CommentedMap):
        raise InputError("a study file holds the keys name, data, origins and models.")
    return document


def _values_under(node: Any, counted: dict[int, float]) -> float:
    """With aliases written out, and long text counted by its length. Each node is visited once."""
    if id(node) not in counted:
        counted[id(node)] = math.inf  # for an alias inside its own anchor
        if isinstance(node, CollectionNode):
            pairs = (item if isinstance(item, tuple) else [item] for item in node.value)
            inside = sum(_values_under(child, counted) for child in chain.from_iterable(pairs))
        else:
            inside = len(node.value) // 20 if node else 0
        counted[id(node)] = 1 + inside
    return counted[id(node)]


def explain(error: ValidationError, document: dict[str, Any]) -> str:
    """The first problem. A key that allows several kinds of value fails once for each."""
    problems = [(_locate(problem, document), problem) for problem in error.errors()]
    keys, line = problems[0][0]
    messages = dict.fromkeys(_reword(problem) for place, problem in problems if place[0] == keys)
    message = ", or ".join(messages).replace(", or should be", ", or").removesuffix(".")
    sentence = message if message.endswith("?") else f"{message}."
    return ": ".join(filter(None, [f"line {line}" if line else "", ".".join(keys), sentence]))


def _locate(problem: Any, document: Any) -> tuple[list[str], int]:
    """The keys that lead to a problem, as the user spelled them, and the last one's line."""
    steps = [*problem["loc"], *([problem["ctx"]["key"]] if problem["type"] == "key" else [])]
    keys, line = [], 0
    for step in map(str, steps):
        given = document if isinstance(document, dict) else {}
        alike = [key for key in given if str(key).casefold() == step.casefold()]
        if alike:
            key = step if step in alike else alike[0]
            # A key that came by a YAML merge has no line of its own.
            if isinstance(document, CommentedMap):
                line = (document.lc.data or {}).get(key, [line - 1])[0] + 1
            document = document[key]
            keys.append(str(key))
        elif problem["type"] in ("missing", "key") and step == steps[-1]:
            keys.append(step)
    return keys, line


def _reword(problem: Any) -> str:
    plain = {
        "missing": "this key is required",
        "string_pattern_mismatch": FORMS.get(str(problem["loc"][-1:] and problem["loc"][-1]), NAME),
        "model_type": "should be a block of keys and values",
        "dict_type": "should be a block of keys and values",
    }
    message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return plain.get(problem["type"], message.split(", unable to")[0])
