"""A brief for a committee: one printable page, and a workbook of the same numbers."""

from collections.abc import Sequence
from pathlib import Path

from rollcast.report.charts.forecasts import outlook_chart
from rollcast.report.page import templates
from rollcast.report.summary.round import Round
from rollcast.report.tables import Column, Row, Table, committee, words
from rollcast.report.words import Name, Sentence, say
from rollcast.report.workbook import write_workbook
from rollcast.store.atomic import write_text

PAGE, WORKBOOK = "brief.html", "brief.xlsx"
MOST_PERIODS, FEWEST_PERIODS, MOST_YEARS = 8, 4, 3
LETTERS_ACROSS = 120  # that the page holds at a size that can be read


def write_brief(round_: Round, digests: Sequence[str], folder: Path) -> None:
    """`digests` are the run's, and then the previous round's if there is one."""
    about = _about(round_, digests)
    write_text(folder / PAGE, _page(round_, about))
    write_workbook(folder / WORKBOOK, _sheets(round_, about))


def _about(round_: Round, digests: Sequence[str]) -> Table:
    runs = zip(
        ["This round", "Previous round"], [round_.summary, round_.previous], digests, strict=False
    )
    rows = [
        Row(name, [words(x) for x in (run.plan.name, run.plan.origins[-1], run.plan.key, digest)])
        for name, run, digest in runs
        if run
    ]
    columns = list(map(Column, ["Study", "Origin", "Run", "Digest"]))
    subtitle = "rollcast verify checks a run's files, and prints its digest again"
    return Table("Where this came from", subtitle, "", columns, rows, _warnings(round_))


def _warnings(round_: Round) -> list[Sentence]:
    flags = {(e.outlook.model, e.outlook.flag): None for e in round_.entries if e.outlook.flag}
    flagged = [say("{} is flagged: {}.", Name(model), why.replace("`", "")) for model, why in flags]
    return flagged + round_.notes


def _periods_that_fit(round_: Round) -> list[str]:
    periods = round_.summary.periods[:MOST_PERIODS]
    while len(periods) > FEWEST_PERIODS:
        if committee.forecast(round_, periods, MOST_YEARS).letters_across <= LETTERS_ACROSS:
            break
        periods.pop()
    return periods


def _page(round_: Round, about: Table) -> str:
    plan, periods = round_.summary.plan, _periods_that_fit(round_)
    fans = [
        (
            variable,
            outlook_chart(plan, variable, outlook, earlier and earlier.outlook, "previous round"),
        )
        for variable, outlook, earlier in round_.entries
    ]
    return (
        templates()
        .get_template("brief.html")
        .render(
            plan=plan,
            previous=round_.previous,
            forecast=committee.forecast(round_, periods, MOST_YEARS),
            changes=committee.changes(round_),
            fans=fans,
            keys=list(dict.fromkeys(key for _, chart in fans for key in chart.keys)),
            scenarios=committee.scenarios(round_, periods),
            record=committee.record(round_),
            about=about,
        )
    )


def _sheets(round_: Round, about: Table) -> dict[str, Table]:
    summary = round_.summary
    sheets = {
        "Forecast": committee.forecast(round_, summary.periods),
        "Changes": committee.changes(round_, in_full=True),
        "Causes": committee.causes_by_series(round_),
        "Fans": committee.bands(round_),
        "Scenarios": committee.scenarios(round_, summary.periods, in_full=True),
        "Record": committee.record(round_),
        "About": about,
    }
    return {name: table for name, table in sheets.items() if table}
