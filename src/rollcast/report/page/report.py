"""The report's page."""

from collections.abc import Sequence

from rollcast.evaluation.comparisons import OVERALL
from rollcast.planning.plan import WHOLE
from rollcast.planning.units import PERIOD_NAMES
from rollcast.report.charts.axes import MOST_LINES
from rollcast.report.figures import Figure
from rollcast.report.page import templates
from rollcast.report.summary import Summary
from rollcast.report.tables import accuracy, forecasts, models, scenarios
from rollcast.report.words import Name, ahead
from rollcast.store.manifest import BLANK

MOST_CARDS = 4  # that fit on a first screen. With more, a table of them all comes first.


def render_report(summary: Summary, figures: Sequence[Figure]) -> str:
    plan = summary.plan
    return (
        templates()
        .get_template("report.html")
        .render(
            summary=summary,
            plan=plan,
            figures=figures,
            digest=BLANK,
            overall=OVERALL,
            samples=[WHOLE, *plan.scoring.subsamples],
            period=PERIOD_NAMES[plan.frequency],
            horizons={h: ahead(h, plan.frequency) for h in range(1, plan.horizons + 1)},
            Name=Name,
            most_lines=MOST_LINES,
            fans={f.variable: f.chart.panels[0] for f in figures if f.section == "outlook"},
            most_cards=MOST_CARDS,
            histograms=accuracy.pit_histograms(summary),
            forecasts=forecasts,
            accuracy=accuracy,
            models=models,
            scenarios=scenarios,
        )
    )
