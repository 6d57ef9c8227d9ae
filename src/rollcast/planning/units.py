"""What every table and figure calls a variable, and the unit that it gives."""

from rollcast.data.levels import CUMULATIVE
from rollcast.data.transforms import TRANSFORMS
from rollcast.planning.plan import Plan

PERIOD_NAMES = {"Y": "year", "Q": "quarter", "M": "month"}
# `own` is the unit of the series as published.
UNITS = {
    "level": "{own}",
    "diff": "change on the previous {period}, {own}",
    "diff2": "change in the {period}'s change, {own}",
    "log": "natural log of the level",
    "growth": "% on the previous {period}, log change",
    "growth_diff": "change in the {period}'s log growth, percentage points",
    "percent_diff": "change in the {period}'s growth, percentage points",
    "annualised": "% at an annual rate, log change",
    "yoy": "% on a year earlier, log change",
    "yoy_diff": "change on a year earlier, {own}",
    "percent": "% on the previous {period}",
    "annualised_compound": "% at an annual rate",
    "yoy_percent": "% on a year earlier",
}
UNSTATED = "in the data's units"


def label_of(plan: Plan, variable: str) -> str:
    """Of a series or a quantity: its `label`, or else its name."""
    return plan.labels.get(variable, variable)


def published_unit(plan: Plan, series: str) -> str:
    return plan.units.get(series, UNSTATED)


def unit_of(plan: Plan, variable: str) -> str:
    """Of a series as it is modelled, or of a quantity. For example, "% at an annual rate"."""
    quantity = plan.scoring.quantities.get(variable)
    series = quantity["series"] if quantity else variable
    transform = quantity["transform"] if quantity else plan.transforms[series]
    own = published_unit(plan, series)
    if transform == CUMULATIVE:
        in_logs = TRANSFORMS[plan.transforms[series]].takes_logs
        return "% since the origin, log change" if in_logs else f"change since the origin, {own}"
    if transform == "level" and series not in plan.units:
        return f"level, {own}"
    return UNITS[transform].format(own=own, period=PERIOD_NAMES[plan.frequency])
