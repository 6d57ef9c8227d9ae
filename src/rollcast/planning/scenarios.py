"""Check and resolve a study's scenarios."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from rollcast.data.frequencies import frequency_of
from rollcast.data.periods import parse_period
from rollcast.errors import InputError, about
from rollcast.inputs.sample import find_names
from rollcast.models.registry import Var
from rollcast.planning.code import scenario_code
from rollcast.planning.plan import Assumption, Plan
from rollcast.study.grids import Variant
from rollcast.study.schema import Range, Study

MOST_ASSUMPTIONS = 120  # in one scenario: the work grows with their cube


def with_scenarios(plan: Plan, study: Study, variants: dict[str, Variant]) -> Plan:
    if not study.scenarios:
        return plan
    labels = [label for label, (model, _) in variants.items() if isinstance(model, Var)]
    if not labels:
        raise InputError("scenarios: only a VAR takes them. Add one, such as bvar_conjugate.")
    last, scenarios = pd.Period(plan.origins[-1], plan.frequency) + plan.horizons, {}
    for name, asked in study.scenarios.items():
        with about(f"scenarios.{name}"):
            scenarios[name] = resolve_scenario(
                asked, plan.transforms, plan.scoring.quantities, last
            )
    return replace(plan, scenarios=scenarios, scenario_models=labels, scenario_code=scenario_code())


def resolve_scenario(
    asked: Mapping[str, Mapping[str, float | Range]],
    transforms: dict[str, str],
    quantities: dict[str, dict[str, str]],
    last: pd.Period,
) -> list[Assumption]:
    """`transforms` are those of all series, and `last` is the last period that is forecast."""
    units = {name: {"series": name, "transform": how} for name, how in transforms.items()}
    units |= quantities
    found: dict[Any, Assumption] = {}
    for name, path in asked.items():
        (variable,) = find_names([name], list(units), "the series and quantities")
        series, transform = units[variable]["series"], units[variable]["transform"]
        for label, given in path.items():
            with about(name):
                period = parse_period(label, frequency_of(pd.PeriodIndex([last])))
                if period > last:
                    raise InputError(f"{period} is past the last horizon, {last}. Raise horizons.")
                if (series, period) in found:
                    raise InputError(f"{series} has two conditions in {period}. Keep one.")
            ends = (given.above, given.below) if isinstance(given, Range) else (given, given)
            found[series, period] = Assumption(variable, series, transform, str(period), *ends)
    if not 1 <= len(found) <= MOST_ASSUMPTIONS:
        raise InputError(f"it has {len(found)} conditions. Give 1 to {MOST_ASSUMPTIONS}.")
    return [found[place] for place in sorted(found)]
