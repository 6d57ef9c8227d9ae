"""Where everything in a chart goes, whichever format it is then written in."""

import math
import textwrap
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rollcast.report.charts import GREY, INK, Chart, Key, Panel, Shape, boxes, dots, line, rings

FONT_SIZE = 11  # pixels, like every length here
LETTER = 0.62  # a generous width of one, in font sizes
LINE_HEIGHT = 17
RULE, ZERO_RULE = "#e3e7ec", "#9aa3af"
SHEET_WIDTH, SHEET_MARGIN, GAP = 900, 16, 20
SWATCH = 18


class Label(NamedTuple):
    """Text whose baseline is `dx` and `dy` from a place given as shares of a box."""

    text: str
    x: float = 0
    y: float = 0  # from the top
    dx: float = 0
    dy: float = 0
    anchor: str = "start"  # or middle, or end
    size: float = FONT_SIZE
    colour: str = GREY
    is_bold: bool = False


class Drawing(NamedTuple):
    """Shapes are cut off at the edges of their box, which runs from 0 to 1, top left first."""

    shapes: list[Shape]
    labels: list[Label]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float
    drawing: Drawing


class Sheet(NamedTuple):
    """A chart of a fixed size with its titles and legend, as a file holds it."""

    width: float
    height: float
    boxes: list[Box]


def draw_panel(panel: Panel) -> Drawing:
    x, y = panel.x, panel.y
    rules = [line([x.low, x.high], [y.low, y.low], ZERO_RULE, 1)]
    if panel.has_grid:
        for value, _ in y.ticks:
            rules.append(line([x.low, x.high], [value, value], RULE if value else ZERO_RULE, 1))
        top = y.low + (y.high - y.low) / 40
        rules += [line([value, value], [y.low, top], ZERO_RULE, 1) for value, _ in x.ticks]
    origin, scale = np.array([x.low, y.high]), np.array([x.high - x.low, y.low - y.high])
    shapes = [
        shape._replace(runs=[(run - origin) / scale for run in shape.runs])
        for shape in [*rules, *panel.shapes]
        if shape.runs
    ]
    labels = [Label(text, 0, 1 - float(y.share(at)), -6, 4, "end") for at, text in y.ticks]
    labels += [Label(text, float(x.share(at)), 1, 0, 15, "middle") for at, text in x.ticks]
    if x.title:
        labels.append(Label(x.title, 0.5, 1, 0, 30, "middle"))
    return Drawing(shapes, labels)


def draw_key(key: Key) -> Drawing:
    if key.kind == "area":
        shapes = [boxes((0, 1), (0.1, 0.9), key.colour, key.opacity)]
    elif key.kind == "dot":
        shapes = [dots([0.5], [0.5], key.colour)]
    elif key.kind == "ring":
        shapes = rings([0.5], [0.5], key.colour)
    else:
        shapes = [line([0, 1], [0.5, 0.5], key.colour, 2, is_dashed=key.kind == "dashed")]
    return Drawing(shapes, [])


def margins(chart: Chart) -> tuple[int, int]:
    """The room that its panels' labels need, to the left and below."""
    longest = max((len(text) for panel in chart.panels for _, text in panel.y.ticks), default=0)
    has_title = any(panel.x.title for panel in chart.panels)
    return math.ceil(longest * LETTER * FONT_SIZE) + 8, 35 if has_title else 20


def draw_sheet(chart: Chart) -> Sheet:
    inner, (left, below) = SHEET_WIDTH - 2 * SHEET_MARGIN, margins(chart)
    heading = [*_paragraph(chart.title, 14, INK, True), *_paragraph(chart.subtitle, 12)]
    found = [_text_box(SHEET_MARGIN, SHEET_MARGIN, heading)]
    top: float = SHEET_MARGIN + LINE_HEIGHT * len(heading) + 10
    columns = min(chart.columns, len(chart.panels))
    width = (inner - GAP * (columns - 1)) / columns
    for start in range(0, len(chart.panels), columns):
        row = chart.panels[start : start + columns]
        titles = [list(_paragraph(panel.title, 12, INK, room=width)) for panel in row]
        above = LINE_HEIGHT * max(map(len, titles)) + 8
        for column, (panel, title) in enumerate(zip(row, titles, strict=True)):
            edge = SHEET_MARGIN + column * (width + GAP)
            found.append(_text_box(edge, top, title))
            found.append(
                Box(edge + left, top + above, width - left, chart.height, draw_panel(panel))
            )
        top += above + chart.height + below + 8
    edge = SHEET_MARGIN
    for key in chart.keys:
        needed = SWATCH + 20 + len(key.label) * LETTER * FONT_SIZE
        if edge + needed > SHEET_WIDTH:
            edge, top = SHEET_MARGIN, top + LINE_HEIGHT
        label = Label(key.label, 1, 1, 5, -2, colour=INK)
        found.append(Box(edge, top, SWATCH, 12, draw_key(key)._replace(labels=[label])))
        edge += needed
    top += LINE_HEIGHT if chart.keys else 0
    note = list(_paragraph(chart.note, FONT_SIZE))
    found.append(_text_box(SHEET_MARGIN, top, note))
    return Sheet(SHEET_WIDTH, top + LINE_HEIGHT * len(note) + SHEET_MARGIN, found)


def _paragraph(
    text: str,
    size: float,
    colour: str = GREY,
    is_bold: bool = False,
    room: float = SHEET_WIDTH - 2 * SHEET_MARGIN,
) -> Iterator[Label]:
    for part in textwrap.wrap(text, int(room / (LETTER * size))):
        yield Label(part, size=size, colour=colour, is_bold=is_bold)


def _text_box(left: float, top: float, lines: list[Label]) -> Box:
    stacked = [label._replace(dy=12 + LINE_HEIGHT * number) for number, label in enumerate(lines)]
    return Box(left, top, 1, 1, Drawing([], stacked))
