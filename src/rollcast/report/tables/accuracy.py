"""Tables of the models' records."""

import math
from collections.abc import Iterator
from string import ascii_lowercase

import numpy as np

from rollcast.errors import count
from rollcast.evaluation.accuracy import common_sample, samples
from rollcast.evaluation.comparisons import NESTED, OVERALL, PARTIAL
from rollcast.planning.plan import WHOLE
from rollcast.report.summary import Summary, Variable
from rollcast.report.summary.record import LEVEL, PIT_BINS, Board, Result, View
from rollcast.report.tables import (
    Cell,
    Column,
    Row,
    Table,
    number,
    ratio,
    share,
    significance,
    whole,
    without_empty_columns,
)
from rollcast.report.tables.forecasts import MOST_MODELS, MOST_PERIODS, more_models
from rollcast.report.words import Digits, Name, Text, ahead

NO_RESULT = Result("", 0, math.nan, math.nan, math.nan, math.nan, math.nan, "")
Histograms = dict[tuple[str, View, str], list[int]]  # by variable, view and model


def scope(summary: Summary, view: View) -> str:
    """Which forecasts a table is of."""
    parts = [ahead(view.horizon, summary.plan.frequency) if view.horizon else "all horizons"]
    parts += [] if view.sample == WHOLE else [f"sample {view.sample}"]
    return ", ".join(parts + ([f"month {view.as_of}"] if view.as_of else []))


def _subtitle(summary: Summary, variable: Variable, size: str) -> str:
    return f"Errors in {variable.unit}; {size}; {summary.plan.data_kind} data"


def score_digits(board: Board) -> Digits:
    typical = float(np.median([row.mae for row in board.scores] or [1]))
    return Digits(typical if 0 < typical < math.inf else 1, 3 if typical < 1 else 2)


def shown_models(summary: Summary, board: Board) -> list[str]:
    """The best, and the baseline wherever it comes."""
    ranked = enumerate(board.ranking)
    return [model for place, model in ranked if place < MOST_MODELS or model == summary.baseline]


def standings(summary: Summary, variable: Variable, board: Board) -> Table | None:
    """The models, best first, with the tests."""
    if not board.errors or not board.main:
        return None
    digits, models = score_digits(board), shown_models(summary, board)
    by_crps = board.densities.results if board.densities else {}
    pairs = {m: (by_crps.get(m, NO_RESULT), board.errors.results.get(m, NO_RESULT)) for m in models}
    marks, notes = _footnotes({model: _caveats(*pair) for model, pair in pairs.items()}, summary)
    noise = {row.model: row.crps_mc for row in board.scores if board.view.horizon != OVERALL}
    rows = []
    for model, (crps, squared) in pairs.items():
        error = digits.text(noise.get(model, math.nan))
        small = f"±{error}" if noise.get(model, 0) > 0 and error.strip("0.") else ""
        in_set = board.main.results.get(model, NO_RESULT).mcs_p
        cells = [number(crps.mean, digits)._replace(small=small), ratio(crps.ratio)]
        cells += [significance(crps.dm_p), significance(in_set)]
        cells += [number(squared.mean**0.5, digits), ratio(squared.ratio**0.5)]
        cells += [significance(squared.dm_p), significance(squared.cw_p)]
        is_out = in_set < LEVEL and board.main.is_conclusive
        rows.append(Row(Name(model), cells, "", "ruled-out" if is_out else "", marks[model]))
    columns = [Column("Error of the fan", "CRPS"), Column("Ratio", "to baseline")]
    columns += [Column("Differs?", "DM p-value"), Column("Could be best?", "MCS p-value")]
    columns += [Column("Point error", "RMSE", "apart"), Column("Ratio", "to baseline")]
    columns += [Column("Differs?", "DM p-value"), Column("Adds to it?", "CW p-value")]
    title = f"{variable.label}: accuracy, {scope(summary, board.view)}"
    subtitle = _subtitle(summary, variable, count(board.main.best.n, "origin"))
    notes += more_models(len(board.ranking), "comparisons")
    return without_empty_columns(Table(title, subtitle, "Model", columns, rows, notes))


def _caveats(crps: Result, squared: Result) -> list[str]:
    """That on nested models belongs to a test and not to a row, so the page's terms give it."""
    found = (crps if crps.n else squared).caveats
    if PARTIAL in squared.caveats and PARTIAL not in found:
        found = [*found, f"RMSE is on {PARTIAL}"]
    return [caveat for caveat in found if caveat != NESTED]


def _footnotes(
    caveats: dict[str, list[str]], summary: Summary
) -> tuple[dict[str, str], list[Text]]:
    """Each model's marks, and each caveat once. One that every rival has needs no mark."""
    rivals = [each for model, each in caveats.items() if model != summary.baseline]
    distinct = list(dict.fromkeys(caveat for each in caveats.values() for caveat in each))
    shared = [c for c in distinct if all(c in each for each in rivals) and "driven" not in c]
    letters = dict(zip([c for c in distinct if c not in shared], ascii_lowercase, strict=False))
    notes: list[Text] = [f"Caveat: {caveat}." for caveat in shared]
    for caveat, letter in letters.items():
        subject = "Its gap to the baseline is " if caveat.startswith("driven") else "Caveat: "
        notes.append(f"({letter}) {subject}{caveat}.")
    marks = {m: ",".join(letters[c] for c in each if c in letters) for m, each in caveats.items()}
    return marks, notes


def calibration(
    summary: Summary, variable: Variable, board: Board, histograms: Histograms
) -> Table | None:
    """At one horizon."""
    if not board.scores:
        return None
    digits, scores, rows = score_digits(board), {row.model: row for row in board.scores}, []
    for model in shown_models(summary, board):
        score, bars = scores[model], histograms.get((variable.name, board.view, model), ())
        cells = [share(score.coverage_50), share(score.coverage_90)]
        cells += [number(score.width_90, digits), Cell(bars=bars)]
        cells += [number(score.bias, digits, signed=True), number(score.mae, digits)]
        cells += [number(score.tail_crps, digits), number(score.log_score, Digits())]
        rows.append(Row(Name(model), cells))
    columns = [Column("In the 50% band"), Column("In the 90% band"), Column("Its width")]
    columns += [Column("Outcomes", "low to high")]
    columns += [Column("Bias", "+ is too high", "apart"), Column("Absolute error", "MAE")]
    columns += [Column("Error in the tails", "tail CRPS"), Column("Log score", "higher is better")]
    title = f"{variable.label}: bands and bias, {scope(summary, board.view)}"
    subtitle = _subtitle(summary, variable, count(board.scores[0].n, "origin"))
    return without_empty_columns(Table(title, subtitle, "Model", columns, rows))


def pit_histograms(summary: Summary) -> Histograms:
    found = {}
    for as_of, forecasts in summary.run.table("forecasts").groupby("as_of"):
        scored = common_sample(
            forecasts[["model", "variable", "origin", "horizon", "target", "actual", "pit"]]
        )
        for sample, rows in samples(scored.dropna(subset="pit"), summary.plan.scoring):
            bins = (rows["pit"] * PIT_BINS).clip(upper=PIT_BINS - 1).astype(int).rename("bin")
            counts = (
                rows.groupby(["variable", "horizon", "model", bins]).size().unstack(fill_value=0)
            )
            counts = counts.reindex(columns=range(PIT_BINS), fill_value=0)
            for (name, horizon, model), bars in zip(counts.index, counts.to_numpy(), strict=True):
                found[name, View(sample, horizon, as_of), model] = bars.tolist()
    return found


def by_month(summary: Summary, variable: Variable, view: View) -> Iterator[Table]:
    """How errors shrink as the data arrive."""
    boards = [variable.boards[view._replace(as_of=month)] for month in summary.run.months]
    scores = [{row.model: row for row in board.scores} for board in boards]
    latest = variable.boards[view._replace(as_of=summary.run.month)]
    if len(boards) < 2 or not latest.scores:
        return
    columns, digits = (
        [Column(f"Month {month}") for month in summary.run.months],
        score_digits(latest),
    )
    models = dict.fromkeys(m for board in [latest, *boards] for m in shown_models(summary, board))
    for score, what in [("rmse", "point error (RMSE)"), ("crps", "error of the fan (CRPS)")]:
        rows = [
            Row(Name(m), [number(getattr(s.get(m), score, math.nan), digits) for s in scores])
            for m in models
        ]
        sizes = [whole(board.scores[0].n if board.scores else math.nan) for board in boards]
        rows.append(Row("origins", sizes, style="minor"))
        title = f"{variable.label}: {what}, {scope(summary, view._replace(as_of=0))}"
        subtitle = _subtitle(summary, variable, "by month")
        yield without_empty_columns(Table(title, subtitle, "Model", columns, rows))


def by_setting(summary: Summary, variable: Variable, board: Board) -> Table | None:
    """For grids: how each value of each setting does, over the models that have it."""
    errors: dict[tuple[str, str], dict[str, list[float]]] = {}
    for label, model in summary.plan.models.items():
        if board.densities and (result := board.densities.results.get(label)):
            for name, value in model.grid.items():
                by_value = errors.setdefault((model.settings["type"], name), {})
                by_value.setdefault(value, []).append(result.mean)
    digits, rows = score_digits(board), []
    for (kind, name), by_value in errors.items():
        if max(map(len, by_value.values())) == 1:  # the standings say as much
            continue
        for value, each in by_value.items():
            cells = [number(error, digits) for error in np.quantile(each, [0, 0.5, 1])]
            rows.append(Row(f"{kind}: {name} = {value}", [whole(len(each)), *cells]))
    title = f"{variable.label}: error of the fan (CRPS) by setting, {scope(summary, board.view)}"
    columns = list(map(Column, ["Models", "Best", "Median", "Worst"]))
    return Table(title, variable.unit, "Setting", columns, rows) if rows else None


def energy(summary: Summary) -> Table | None:
    """Of whole paths, and of all targets together."""
    rows = summary.run.rows("energy")
    if rows.empty or (rows := rows[rows["horizon"].isin([OVERALL, 1])]).empty:
        return None
    wide = rows.pivot(index="model", columns="variable", values="energy")
    labels = {variable.name: variable for variable in summary.variables}
    names = [name for name in ["", *labels] if name in wide][:MOST_PERIODS]
    wide = wide[names].sort_values(names[0]).head(MOST_MODELS)
    together = Column("All targets", f"{ahead(1, summary.plan.frequency)}, in standard deviations")
    columns = [Column(labels[n].label, labels[n].unit) if n else together for n in names]
    digits = [Digits(size, 3 if size < 1 else 2) for size in wide.median()]
    body = [
        Row(Name(m), list(map(number, values, digits, strict=True)))
        for m, *values in wide.itertuples()
    ]
    title = "Errors of whole paths (energy score), on the whole sample"
    return Table(title, "Lower is better", "Model", columns, body)
