"""The model types that a study file can name. A new model is one more entry here."""

from typing import Any

from pydantic_core import PydanticCustomError

from rollcast.errors import suggest
from rollcast.models.ar_sv import ArSv
from rollcast.models.arima import Arima
from rollcast.models.base import Model
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.deep_gp import DeepGp
from rollcast.models.markov_switching import MarkovSwitching
from rollcast.models.naive import Mean, RandomWalk
from rollcast.models.tree_var import TreeVar

_MODELS: list[type[Model]] = [
    Mean,
    RandomWalk,
    Arima,
    MarkovSwitching,
    ArSv,
    DeepGp,
    BvarSv,
    TreeVar,
]
MODEL_TYPES = {model.model_fields["type"].default: model for model in _MODELS}


def parse_model(given: Any) -> Model:
    """A model from its settings, or from its type's name alone."""
    if isinstance(given, Model):
        return given
    settings = given if isinstance(given, dict) else {"type": given or ""}
    name = next(
        (str(value) for key, value in settings.items() if str(key).casefold() == "type"), ""
    )
    if name.casefold() not in MODEL_TYPES:
        problem = f"{name} is not a model type." if name else "this key is required."
        context = {"key": "type", "problem": f"{problem} {suggest(name, MODEL_TYPES)}"}
        raise PydanticCustomError("key", "{problem}", context)
    return MODEL_TYPES[name.casefold()].model_validate(settings)
