"""A grid of settings as many models."""

import math
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from rollcast.errors import InputError
from rollcast.models.base import Forecaster
from rollcast.models.registry import parse_forecaster

MAX_VARIANTS, MAX_MODELS = 2000, 20_000  # in a grid, and in a study


class Variant(NamedTuple):
    model: Forecaster
    grid: dict[str, str]  # the settings that its grid gave it


def expand_grids(models: dict[str, Forecaster], folder: Path) -> dict[str, Variant]:
    for label, model in models.items():
        if not 0 < _combinations(model) <= MAX_VARIANTS:
            raise InputError(
                f"models.{label}.grid: it should have 1 to {MAX_VARIANTS} combinations."
            )
    if sum(map(_combinations, models.values())) > MAX_MODELS:
        raise InputError(f"models: there are over {MAX_MODELS:,}. Split them among studies.")
    variants: dict[str, Variant] = {}
    seen = set()
    for label, model in models.items():
        for name, variant in _expand(label, model, folder):
            if name.casefold() in seen:  # as folders, they would be one on some systems
                raise InputError(f"models: two are labelled {name}. Rename one.")
            seen.add(name.casefold())
            variants[name] = variant
    return variants


def _combinations(model: Forecaster) -> int:
    return math.prod(map(len, model.grid.values()))


def _expand(label: str, model: Forecaster, folder: Path) -> Iterator[tuple[str, Variant]]:
    if not model.grid:
        yield label, Variant(model, {})
        return
    for values in product(*model.grid.values()):
        chosen = dict(zip(model.grid, values, strict=True))
        shown = {name: _plain(value) for name, value in chosen.items()}
        try:
            variant = parse_forecaster(_with_settings(model, chosen), folder)
        except ValidationError as error:
            problem = error.errors()[0]["msg"].removeprefix("Input ").removesuffix(".")
            given = ", ".join(f"{name}: {value}" for name, value in shown.items())
            raise InputError(f"models.{label}.grid: with {given}: {problem}") from None
        suffixes = [f"{_plain(name)}_{value}" for name, value in shown.items()]
        yield "-".join([label, *suffixes]), Variant(variant, shown)


def _with_settings(model: Forecaster, chosen: dict[str, Any]) -> dict[str, Any]:
    """For a user's function, a name that is no setting is one of its options."""
    settings = model.model_dump(exclude_unset=True, exclude={"grid"})
    for name, value in chosen.items():
        if model.type == "python" and name not in type(model).model_fields:
            settings.setdefault("options", {})[name] = value
        else:
            settings[name.casefold()] = value
    return settings


def _plain(value: Any) -> str:
    return re.sub(r"[^A-Za-z0-9_.-]+", "_", str(value)).strip("_")[:40]
