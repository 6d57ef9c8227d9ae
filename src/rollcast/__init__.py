"""Rolling-origin backtests of Bayesian macroeconomic forecasts."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rollcast.api import Fitted, explain, fit, load, run
    from rollcast.audit.runs import Run
    from rollcast.errors import InputError
    from rollcast.models.base import Forecast
    from rollcast.models.window import Window

__all__ = ["Fitted", "Forecast", "InputError", "Run", "Window", "explain", "fit", "load", "run"]


def __getattr__(name: str) -> Any:
    """On first use, since the command line and every cluster job import this package too."""
    if name not in __all__:
        raise AttributeError(f"module 'rollcast' has no attribute {name!r}")
    return getattr(import_module("rollcast.api"), name)
