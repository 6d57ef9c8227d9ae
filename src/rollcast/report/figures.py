"""Which charts a run has, and the section of the page that each is in."""

from collections.abc import Iterator
from typing import NamedTuple

from rollcast.report.charts import Chart, accuracy, forecasts, models
from rollcast.report.charts.files import file_stems
from rollcast.report.summary import Summary, Variable

CHARTS = {
    "scenarios": [forecasts.scenario_chart],
    "forecasts": [forecasts.latest_forecasts],
    "months": [accuracy.scores_by_month],
    "scores": [accuracy.scores_by_horizon, accuracy.loss_paths, accuracy.losses_by_horizon],
    "calibration": [accuracy.calibration],
    "fits": [
        models.history,
        forecasts.first_forecasts,
        models.pool_weights,
        models.regimes,
        models.in_sample_fit,
        models.time_warp,
    ],
    "inclusion": [models.inclusion],
}


class Figure(NamedTuple):
    chart: Chart
    variable: str
    section: str
    stem: str | None  # of its files, if the study asks for its variable's figures


def figures_of(summary: Summary) -> Iterator[Figure]:
    """Every variable has its fan chart. The rest are for those that the study's `figures` names."""
    stems = file_stems(summary.plan.scoring.figures)
    for variable in summary.variables:
        stem = stems.get(variable.name)
        for section, chart in _charts(summary, variable, in_full=bool(stem)):
            yield Figure(chart, variable.name, section, stem and f"{stem}-{chart.name}")


def _charts(summary: Summary, variable: Variable, in_full: bool) -> Iterator[tuple[str, Chart]]:
    if lead := variable.lead:
        previous = variable.previous.get(lead.model)
        name = f"last round, {previous.when}" if previous else ""
        yield "outlook", forecasts.outlook_chart(summary.plan, variable, lead, previous, name)
    for section, makers in CHARTS.items() if in_full else []:
        yield from ((section, chart) for make in makers for chart in make(summary, variable))
