"""Choose a first study's models: those that suit each series, and a pool of the good ones."""

from typing import Any, NamedTuple

from rollcast.data.frequencies import periods_per_year
from rollcast.models.registry import parse_model
from rollcast.study.starter.series import Choice, Kind

# The simple rule that is hard to beat for each kind of series. Each is labelled by its type.
BENCHMARKS: dict[Kind, str] = {
    "reverting": "mean",
    "persistent": "random_walk",
    "inflation": "moving_average",
}
LAGS = {1: 1, 4: 4, 12: 6}  # by the periods in a year
PERIODS_A_LAG = 10  # in a short window


class Lineup(NamedTuple):
    models: dict[str, dict[str, Any]]
    baseline: str
    pool: dict[str, Any]
    suggestions: list[str]  # slower models, as lines to uncomment


def choose_models(choice: Choice, first_window: int) -> Lineup:
    year = periods_per_year(choice.periods)
    lags = min(LAGS[year], first_window // PERIODS_A_LAG)
    models: dict[str, dict[str, Any]] = {}

    def add(label: str, kind: Kind | None = None, **settings: Any) -> None:
        """For the targets of one kind, or for all, if the first window is long enough."""
        suited = [series.name for series in choice.targets if kind in (None, series.kind)]
        settings = {"type": label} | settings
        if suited and parse_model(settings).shortest_window <= first_window:
            is_for_all = len(suited) == len(choice.targets)
            models[label] = settings if is_for_all else settings | {"series": suited}

    for kind, benchmark in BENCHMARKS.items():
        if kind != "inflation" or first_window >= 3 * year + 4:  # it learns from its past errors
            add(benchmark, kind)
    benchmarks = list(models)
    add("ar_sv", lags=lags)
    add("ucsv", "inflation")
    suggestions = ["arima: {type: arima}"]
    if len(choice.targets + choice.predictors) > 1:
        add("bvar", type="bvar_sv", lags=lags)
        add("conjugate", type="bvar_conjugate", lags=lags)
        suggestions += ["trees: {type: tree_var}  # several seconds a fit"]
    else:
        suggestions += ["deep_gp: {type: deep_gp, layers: 2}  # about a second a fit"]

    # Models that err differently gain from being pooled; a benchmark is a member only for want of
    # others. Weights stay near equal unless a member is far behind on some target.
    members = [label for label in models if label not in benchmarks]
    members = members if len(members) > 1 else list(models)
    pool = {"weights": "performance", "per_target": True, "models": members}
    baseline = next(label for label, settings in models.items() if "series" not in settings)
    return Lineup(models, baseline, pool, suggestions)
