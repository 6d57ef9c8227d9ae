"""Tables of the current forecast."""

import math
from collections.abc import Mapping, Sequence

from rollcast.data.frequencies import PER_YEAR
from rollcast.evaluation.outlook import GROWTH, LEVEL, TWO_FALLS
from rollcast.planning.plan import Plan
from rollcast.planning.units import PERIOD_NAMES, published_unit
from rollcast.report.charts import Panel
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.outlook import Outlook, Point, Year
from rollcast.report.tables import (
    Cell,
    Column,
    Row,
    Table,
    number,
    share,
    without_empty_columns,
    words,
)
from rollcast.report.words import ABSENT, Digits, Name, Text, ahead, say

MOST_PERIODS, MOST_MODELS = 12, 50  # across a table, and down it
KNOWN_NOTE = "An underlined value is already published, and so is no forecast."


def some_periods(periods: Sequence[str], most: int = MOST_PERIODS) -> list[str]:
    """All of them; or the first few, and then evenly to the last."""
    if len(periods) <= most:
        return list(periods)
    firsts = most // 3
    step = math.ceil((len(periods) - firsts) / (most - firsts))
    return [*periods[:firsts], *periods[: firsts - 1 : -step][::-1]]


def mean_cell(point: Point | None, digits: Digits) -> Cell:
    if point is None:
        return Cell(text=ABSENT)
    return number(point.mean, digits)._replace(style="known" if point.known else "")


def known_notes(rows: Sequence[Row]) -> list[Text]:
    return [KNOWN_NOTE] if any(cell.style == "known" for row in rows for cell in row.cells) else []


def quantile_cell(point: Point, field: str, digits: Digits) -> Cell:
    return number(math.nan if point.known else getattr(point, field), digits)


def glance(summary: Summary, fans: Mapping[str, Panel], most: int = 3) -> Table:
    """Every variable's leading forecast of the first few periods, and the verdict."""
    periods, rows = summary.periods[:most], []
    for variable in summary.variables:
        if lead := variable.lead:
            cells = [mean_cell(lead.at(period), variable.digits) for period in periods]
            cells.append(Cell(picture=fans[variable.name]))
            verdict = variable.verdicts[summary.view]
            cells.append(words(say("{}. {}.", verdict.headline, verdict.sureness.value)))
            detail = say("{}; by {}", variable.unit, Name(lead.model))
            rows.append(Row(variable.label, cells, detail, is_flagged=bool(lead.flag)))
    columns = [
        *map(Column, periods),
        Column("Data and fan"),
        Column("Which model to trust", style="words"),
    ]
    subtitle = "Mean forecasts. Verdicts are over all horizons and the whole sample"
    return Table("At a glance", subtitle, "", columns, rows, known_notes(rows))


def path(variable: Variable, outlook: Outlook) -> Table:
    """One model's forecast, period by period."""
    digits, previous, rows = variable.digits, variable.previous.get(outlook.model), []
    for point in outlook.points:
        before = previous.mean_at(point.target) if previous else math.nan
        cells = [mean_cell(point, digits), quantile_cell(point, "median", digits)]
        cells += [number(before, digits), number(point.mean - before, digits, signed=True)]
        cells += [quantile_cell(point, field, digits) for field in ("q05", "q25", "q75", "q95")]
        rows.append(Row(point.target, cells))
    columns = [Column("Forecast", "mean"), Column("Median")]
    columns += [Column("Last round", previous.when if previous else "", "apart"), Column("Change")]
    columns += [Column("90% band", "from", "apart"), Column("50% band", "from")]
    columns += [Column("50% band", "to"), Column("90% band", "to")]
    title = say("{}: the forecast of {}", variable.label, marked(outlook))
    table = Table(title, variable.unit, "Period", columns, rows, known_notes(rows))
    return without_empty_columns(table)


def marked(outlook: Outlook) -> Text:
    return say("{} (flagged)", Name(outlook.model)) if outlook.flag else Name(outlook.model)


def year_unit(plan: Plan, variable: Variable, measure: str) -> str:
    last = "Q4" if plan.frequency == "Q" else "Dec"
    own = published_unit(plan, variable.name)
    return {
        GROWTH["annual"]: "Growth of the year's average, %",
        GROWTH["year_end"]: f"Growth, {last} over {last}, %",
        LEVEL["annual"]: f"Average level, {own}",
        LEVEL["year_end"]: f"Level in {last}, {own}",
    }[measure]


def year_digits(years: Sequence[Year]) -> Digits:
    width = years[-1].q95 - years[-1].q05
    return Digits(width if width > 0 else abs(years[-1].mean) or 1)


def years(plan: Plan, variable: Variable, outlook: Outlook) -> Table | None:
    numbers = sorted({year.year for year in outlook.averages + outlook.year_ends})
    if not numbers or PER_YEAR[plan.frequency] == 1:
        return None
    digits, rows = year_digits(outlook.averages or outlook.year_ends), []
    for each in filter(None, [outlook.averages, outlook.year_ends]):
        by_year = [next((year for year in each if year.year == n), None) for n in numbers]
        mean, low, high = (
            [number(getattr(year, field, math.nan), digits) for year in by_year]
            for field in ("mean", "q05", "q95")
        )
        rows.append(Row(year_unit(plan, variable, each[0].measure), mean, style="main"))
        if each[0].q95 >= each[0].q05:
            rows += [Row("90% band, from", low, style="minor"), Row("to", high, style="minor")]
    title = say("{}: calendar years, by {}", variable.label, marked(outlook))
    return Table(title, "Mean forecasts", "", [Column(str(n)) for n in numbers], rows)


def _event_name(plan: Plan, event: str) -> str:
    if event == TWO_FALLS:
        return f"Level falls two {PERIOD_NAMES[plan.frequency]}s running"
    return event.capitalize()


def chances(summary: Summary, variable: Variable, outlook: Outlook) -> Table | None:
    periods, period = some_periods(summary.periods), PERIOD_NAMES[summary.plan.frequency]
    found = {(c.event, summary.periods[c.horizon - 1]): c for c in outlook.chances}
    rows = []
    for event in dict.fromkeys(chance.event for chance in outlook.chances):
        each = [found.get((event, target)) for target in periods]
        at = [share(chance.at_horizon if chance else math.nan) for chance in each]
        by = [share(chance.by_horizon if chance else math.nan) for chance in each]
        rows.append(Row(_event_name(summary.plan, event), at, style="main"))
        rows.append(Row("at least once by then", by, style="minor"))
    title = say("{}: chances, by {}", variable.label, marked(outlook))
    has_thresholds = any(chance.event != TWO_FALLS for chance in outlook.chances)
    subtitle = f"Thresholds: {variable.unit}" if has_thresholds else ""
    notes = [f"Two falls count in the {period} of the second."]
    notes = notes if any(chance.event == TWO_FALLS for chance in outlook.chances) else []
    return Table(title, subtitle, "", list(map(Column, periods)), rows, notes) if rows else None


def _model_row(outlook: Outlook, cells: Sequence[Cell]) -> Row:
    return Row(Name(outlook.model), cells, is_flagged=bool(outlook.flag))


def every_model(summary: Summary, variable: Variable) -> Table:
    periods, outlooks = some_periods(summary.periods), list(variable.outlooks.values())
    rows = [
        _model_row(outlook, [mean_cell(outlook.at(period), variable.digits) for period in periods])
        for outlook in outlooks[:MOST_MODELS]
    ]
    notes = known_notes(rows) + more_models(len(outlooks), "current")
    title = f"{variable.label}: every model's mean forecast, best record first"
    return Table(title, variable.unit, "Model", list(map(Column, periods)), rows, notes)


def more_models(count: int, table: str) -> list[Text]:
    if count <= MOST_MODELS:
        return []
    return [f"These are the best {MOST_MODELS} of {count} models. {table}.csv has them all."]


def one_period(summary: Summary, variable: Variable, horizon: int) -> Table:
    """Every model's band, and its chances of the events."""
    plan, target, digits = summary.plan, summary.periods[horizon - 1], variable.digits
    outlooks = list(variable.outlooks.values())[:MOST_MODELS]
    events = list(dict.fromkeys(c.event for outlook in outlooks for c in outlook.chances))
    rows = []
    for outlook in outlooks:
        if point := outlook.at(target):
            odds = {c.event: c.at_horizon for c in outlook.chances if c.horizon == horizon}
            cells = [mean_cell(point, digits)]
            cells += [quantile_cell(point, field, digits) for field in ("q05", "q95")]
            rows.append(_model_row(outlook, cells + [share(odds.get(e, math.nan)) for e in events]))
    columns = [Column("Forecast", "mean")]
    columns += [Column("90% band", "from", "apart"), Column("90% band", "to")]
    columns += [Column("Chance", _event_name(plan, event).lower(), "apart") for event in events]
    title = f"{variable.label} in {target}, {ahead(horizon, plan.frequency)}"
    table = Table(title, variable.unit, "Model", columns, rows, known_notes(rows))
    return without_empty_columns(table)
