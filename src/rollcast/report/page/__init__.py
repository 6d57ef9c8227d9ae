"""HTML pages that need no other file: the report and the brief."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from rollcast.report.charts import Chart, Key, Panel
from rollcast.report.charts.drawing import draw_key, draw_panel, margins
from rollcast.report.charts.svg import fluid_svg
from rollcast.report.words import Text, dated, render

COLUMNS_ON_A_PHONE = 4  # as page.css has it


@cache
def templates() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # folding constants takes longer than a page's one rendering
    )
    environment.filters |= {"words": _words, "plot": _plot, "swatch": _swatch, "bars": _bars}
    environment.filters["thumbnail"] = _thumbnail
    environment.globals |= {
        "margins": margins,
        "dated": dated,
        "columns_on_a_phone": COLUMNS_ON_A_PHONE,
    }
    return environment


def _words(text: Text) -> Markup:
    def name(label: str) -> str:
        return f'<span class="name">{escape(label)}</span>'

    return Markup(render(text, name, lambda other: str(escape(other))))


def _plot(panel: Panel, chart: Chart) -> Markup:
    return Markup(fluid_svg(draw_panel(panel), chart.height))


def _thumbnail(panel: Panel) -> Markup:
    bare = panel._replace(has_grid=False)
    return Markup(fluid_svg(draw_panel(bare)._replace(labels=[]), 38))


def _swatch(key: Key) -> Markup:
    return Markup(fluid_svg(draw_key(key), 12))


def _bars(counts: Sequence[int]) -> str:
    """A histogram as a path, ten high at its peak."""
    return "".join(f"M{x} 10v-{math.ceil(10 * n / max(counts))}" for x, n in enumerate(counts) if n)
