"""Rolling-origin backtests of Bayesian macroeconomic forecasts."""
