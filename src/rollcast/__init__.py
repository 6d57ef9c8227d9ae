"""Rolling-origin backtests of Bayesian macroeconomic forecasts."""

# Lazy, since the command line and every cluster job import this package too.
lazy from rollcast.api import Fitted, explain, fit, load, run
lazy from rollcast.audit.runs import Run
lazy from rollcast.errors import InputError
lazy from rollcast.models.base import Forecast
lazy from rollcast.models.window import Window

__all__ = ["Fitted", "Forecast", "InputError", "Run", "Window", "explain", "fit", "load", "run"]
