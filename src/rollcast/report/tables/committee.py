"""The tables of a brief. The page takes the first few periods, and the workbook all."""

import math
from collections.abc import Sequence

import pandas as pd

from rollcast.data.frequencies import PER_YEAR
from rollcast.evaluation.outlook import GROWTH
from rollcast.planning.units import label_of
from rollcast.report.summary.outlook import Year
from rollcast.report.summary.round import Cause, Entry, Round
from rollcast.report.tables import (
    Cell,
    Column,
    Row,
    Table,
    number,
    ratio,
    share,
    whole,
    without_empty_columns,
    words,
)
from rollcast.report.tables.accuracy import NO_RESULT, score_digits
from rollcast.report.tables.forecasts import (
    known_notes,
    mean_cell,
    quantile_cell,
    year_digits,
    year_unit,
)
from rollcast.report.tables.scenarios import scenario_notes, scenario_rows
from rollcast.report.words import Digits, Name, Text, ahead, listed, say

PAST_PERIODS = 4
CAUSES = ["revised data", "news", "re-estimation", "settings", "Monte Carlo"]
QUANTILES = {"q05": "5%", "q25": "25%", "median": "Median", "q75": "75%", "q95": "95%"}
BLANK = Cell()


def _by(round_: Round, text: Text, model: str) -> Text:
    """With its model, unless that is the one that the first table's title names."""
    return text if model == round_.only_model else say("{}, by {}", text, Name(model))


def _row(round_: Round, entry: Entry, cells: Sequence[Cell]) -> Row:
    detail = _by(round_, entry.variable.unit, entry.outlook.model)
    return Row(entry.variable.label, cells, detail, "main", is_flagged=bool(entry.outlook.flag))


def forecast(round_: Round, periods: Sequence[str], most_years: int | None = None) -> Table:
    """Recent history, coming periods and calendar years, with the previous round underneath."""
    plan = round_.summary.plan
    recent = pd.period_range(end=plan.origins[-1], periods=PAST_PERIODS, freq=plan.frequency)
    past = list(recent.astype(str))
    outlooks = [entry.outlook for entry in round_.entries]
    years = sorted({year.year for one in outlooks for year in one.averages + one.year_ends})
    years = years[:most_years] if PER_YEAR[plan.frequency] > 1 else []
    rows, measures = [], dict[str, list[str]]()
    for entry in round_.entries:
        variable, outlook, earlier = entry
        cells = [number(variable.seen.get(p, math.nan), variable.digits) for p in past]
        cells += [mean_cell(outlook.at(period), variable.digits) for period in periods]
        rows.append(_row(round_, entry, cells + _years(entry, outlook.averages, years)))
        if earlier:
            cells = [number(earlier.value(p), variable.digits) for p in [*past, *periods]]
            cells += _years(entry, earlier.outlook.averages, years)
            is_flagged = bool(earlier.outlook.flag)
            rows.append(Row("previous round", cells, style="minor", is_flagged=is_flagged))
        if years and outlook.averages:
            unit = year_unit(plan, variable, outlook.averages[0].measure)
            measures.setdefault(unit, []).append(variable.label)
        # A level at the year's end is in the columns already.
        if years and any(year.measure == GROWTH["year_end"] for year in outlook.year_ends):
            cells = [BLANK] * (len(past) + len(periods)) + _years(entry, outlook.year_ends, years)
            unit = year_unit(plan, variable, outlook.year_ends[0].measure)
            rows.append(Row(unit, cells, style="minor"))
    columns = [*(Column(period, style="past") for period in past), *map(Column, periods)]
    columns += [Column(str(year), style="past") for year in years]
    notes: list[Text] = [
        say("Years for {}: {}.", listed(labels, 6), unit[0].lower() + unit[1:])
        for unit, labels in measures.items()
    ]
    if any(entry.earlier for entry in round_.entries):
        notes.append("The previous round's row has its data, and after that its forecasts.")
    subtitle = f"Data to {past[-1]}, then mean forecasts" + (
        ", then calendar years" if years else ""
    )
    title = (
        say("The forecast of {}", Name(round_.only_model)) if round_.only_model else "The forecast"
    )
    return Table(title, subtitle, "", columns, rows, notes + known_notes(rows))


def _years(entry: Entry, found: Sequence[Year], years: Sequence[int]) -> list[Cell]:
    means = {year.year: year.mean for year in found}
    digits = year_digits(entry.outlook.averages or found) if found else Digits()
    return [number(means[year], digits) if year in means else BLANK for year in years]


def changes(round_: Round, in_full: bool = False) -> Table | None:
    """Why the forecast moved: of every period and year, or of the next of each."""
    rows = []
    for entry in round_.entries:
        by_target: dict[str, list[Cause]] = {}
        for cause in entry.earlier.causes if entry.earlier else []:
            by_target.setdefault(cause.target, []).append(cause)
        periods = [point.target for point in entry.outlook.points if not point.known]
        years = [str(year.year) for year in entry.outlook.averages]
        nexts = (next((one for one in each if one in by_target), "") for each in (periods, years))
        for target in by_target if in_full else filter(None, dict.fromkeys(nexts)):
            row = _change_row(round_, entry, by_target[target])
            rows.append(row._replace(detail=by_target[target][0].unit) if in_full else row)
    columns = [Column("Previous"), Column("Now"), Column("Change")]
    columns += [Column(cause[0].upper() + cause[1:]) for cause in CAUSES]
    columns[3] = columns[3]._replace(style="apart")
    columns.append(Column("Largest news", style="words"))
    notes = []
    if any(cell.style == "noise" for row in rows for cell in row.cells):
        notes.append("A change in italics is within simulation noise.")
    subtitle = "Mean forecasts, in the units of the forecast's table. The causes add up"
    table = Table("Why it changed", subtitle, "", columns, rows, notes)
    return without_empty_columns(table) if rows else None


def _change_row(round_: Round, entry: Entry, causes: list[Cause]) -> Row:
    first = causes[0]
    is_in_own_unit = first.unit == entry.variable.unit or not entry.outlook.averages
    digits = entry.variable.digits if is_in_own_unit else year_digits(entry.outlook.averages)
    total = number(first.new - first.old, digits, signed=True)
    cells = [number(first.old, digits), number(first.new, digits)]
    cells.append(total._replace(style="noise") if first.within_noise else total)
    for name in CAUSES:
        cells.append(number(sum(c.change for c in causes if c.cause == name), digits, signed=True))
    news = [c for c in causes if c.cause == "news" and c.series and c.change]
    largest = ""
    if most := max(news, key=lambda cause: abs(cause.change), default=None):
        label = label_of(round_.summary.plan, most.series)
        largest = f"{digits.text(most.change, signed=True)} from news of {label}"
    return Row(f"{entry.variable.label}, {first.target}", [*cells, words(largest)])


def causes_by_series(round_: Round) -> Table | None:
    rows = [
        Row(
            entry.variable.label,
            [
                *(words(c.target), words(c.cause)),
                words(label_of(round_.summary.plan, c.series)),
                number(c.change, entry.variable.digits),
            ],
            c.unit,
        )
        for entry in round_.entries
        if entry.earlier
        for c in entry.earlier.causes
    ]
    columns = list(map(Column, ["Period", "Cause", "Series", "Change"]))
    title, subtitle = "Every cause, by series", "Changes in the mean forecast"
    return Table(title, subtitle, "Variable", columns, rows) if rows else None


def bands(round_: Round) -> Table:
    rows = []
    for entry in round_.entries:
        digits = entry.variable.digits
        for point in entry.outlook.points:
            cells = [words(point.target), mean_cell(point, digits)]
            rows.append(
                _row(round_, entry, cells + [quantile_cell(point, q, digits) for q in QUANTILES])
            )
    columns = list(map(Column, ["Period", "Mean", *QUANTILES.values()]))
    rows = [row._replace(style="") for row in rows]
    return Table("The fans", "Quantiles", "Variable", columns, rows, known_notes(rows))


def scenarios(round_: Round, periods: Sequence[str], in_full: bool = False) -> Table | None:
    rows, shown = list[Row](), dict[str, str]()
    for name in round_.summary.scenarios:
        for entry in round_.entries:
            if outlook := round_.under(name, entry):
                shown[name] = outlook.model
                label = _by(round_, say("{}: {}", Name(name), entry.variable.label), outlook.model)
                mean, *differences = scenario_rows(entry.variable, outlook, name, periods, label)
                if in_full:
                    rows += [mean._replace(detail=entry.variable.unit), *differences]
                else:
                    rows.append(_in_one_row(mean, differences[0]))
    if not round_.summary.scenarios:
        return None
    subtitle = "Mean forecasts"
    if not in_full:
        subtitle += (
            ", in the units above. In brackets, the difference from the same model's plain forecast"
        )
    notes = list(scenario_notes(round_.summary, shown))
    return Table("Scenarios", subtitle, "", list(map(Column, periods)), rows, notes)


def _in_one_row(mean: Row, difference: Row) -> Row:
    pairs = zip(mean.cells, difference.cells, strict=True)
    return mean._replace(
        cells=[cell._replace(small=f"({by.text})") for cell, by in pairs], style=""
    )


def record(round_: Round) -> Table:
    summary, rows = round_.summary, []
    for variable, outlook, _ in round_.entries:
        board, model = variable.boards[summary.view], outlook.model
        standings = next(
            (s for s in (board.densities, board.errors) if s and model in s.results), None
        )
        result = standings.results[model] if standings else NO_RESULT
        relative = result.ratio if standings is board.densities else result.ratio**0.5
        held = standings.average("coverage_90", model) if standings else math.nan
        first = next((s.rmse for s in board.scores if (s.model, s.horizon) == (model, 1)), math.nan)
        verdict = variable.verdicts[summary.view]
        cells = [whole(result.n), number(first, score_digits(board)), ratio(relative), share(held)]
        cells.append(words(say("{}. {}.", verdict.headline, verdict.sureness.value)))
        rows.append(Row(_by(round_, variable.label, model), cells))
    columns = [Column("Past forecasts"), Column("Error (RMSE)", ahead(1, summary.plan.frequency))]
    columns += [Column("Error ratio", "to the baseline"), Column("Outcomes", "in the 90% band")]
    columns.append(Column("Verdict", style="words"))
    subtitle = say(
        "On {} data. A ratio under 1 beats the baseline, {}, over all horizons",
        *(summary.plan.data_kind, Name(summary.baseline)),
    )
    return Table("The record", subtitle, "", columns, rows)
