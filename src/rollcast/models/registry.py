"""The model types that a study file can name. A new model is one more entry here."""

from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from pydantic_core import PydanticCustomError

from rollcast.errors import InputError, suggest
from rollcast.models.ar_sv import ArSv
from rollcast.models.arima import Arima
from rollcast.models.base import Forecaster, Model
from rollcast.models.bvar_conjugate import BvarConjugate
from rollcast.models.bvar_sv import BvarSv
from rollcast.models.deep_gp import DeepGp
from rollcast.models.dynamic_factor import DynamicFactor
from rollcast.models.gp_var import GpVar
from rollcast.models.imported import Imported
from rollcast.models.markov_switching import MarkovSwitching
from rollcast.models.naive import Mean, MovingAverage, RandomWalk
from rollcast.models.nowcast import Nowcast
from rollcast.models.python import Python
from rollcast.models.tree_var import TreeVar
from rollcast.models.ucsv import Ucsv
from rollcast.models.var import VectorAutoregression

_MODELS: list[type[Forecaster]] = [
    Mean,
    RandomWalk,
    MovingAverage,
    Arima,
    MarkovSwitching,
    ArSv,
    Ucsv,
    DeepGp,
    BvarConjugate,
    BvarSv,
    TreeVar,
    GpVar,
    Nowcast,
    DynamicFactor,
    Python,
    Imported,
]
MODEL_TYPES = {model.model_fields["type"].default: model for model in _MODELS}
Var = BvarConjugate | VectorAutoregression  # the models that take scenarios


def installed_functions() -> dict[str, str]:
    """Types that other packages register, and the function behind each."""
    return {point.name.casefold(): point.value for point in entry_points(group="rollcast.models")}


def parse_model(given: Any, folder: Path = Path()) -> Model:
    """As `parse_forecaster`, where it must be one that can be fitted."""
    model = parse_forecaster(given, folder)
    if not isinstance(model, Model):
        raise InputError(f"{model.type} forecasts are read from a file, so they need a study.")
    return model


def parse_forecaster(given: Any, folder: Path = Path()) -> Forecaster:
    """A model from its settings, or from its type's name alone. Its files are in `folder`."""
    if isinstance(given, Forecaster):
        return given
    settings = given if isinstance(given, dict) else {"type": given or ""}
    key = next((key for key in settings if str(key).casefold() == "type"), "type")
    name = str(settings.get(key, "")).casefold()
    if name in MODEL_TYPES:
        return MODEL_TYPES[name].model_validate(settings, context={"folder": folder})
    if name in (installed := installed_functions()):
        return Python.model_validate({**settings, key: "python", "function": installed[name]})
    problem = f"{name} is not a model type." if name else "this key is required."
    context = {"key": "type", "problem": f"{problem} {suggest(name, [*MODEL_TYPES, *installed])}"}
    raise PydanticCustomError("key", "{problem}", context)
