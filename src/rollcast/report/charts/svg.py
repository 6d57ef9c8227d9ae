"""Charts as SVG, with real text."""

import re
from html import escape

import numpy as np

from rollcast.report.charts import GREY, Shape
from rollcast.report.charts.drawing import FONT_SIZE, Drawing, Label, Sheet

FONTS = "Helvetica, Arial, 'Liberation Sans', 'DejaVu Sans', sans-serif"
GRID = 2000  # steps across a box. Whole numbers of them keep paths short.
FURTHEST = 50  # boxes away, beyond which a point is cut off anyway
NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def fluid_svg(drawing: Drawing, height: float) -> str:
    """As wide as its place in a page. Its shapes stretch, but not its text or its lines' widths."""
    contents = _contents(drawing, (GRID, GRID), 1)
    return f'<svg class="plot" width="100%" height="{height}">{contents}</svg>'


def sheet_svg(sheet: Sheet, title: str) -> str:
    size = f'width="{sheet.width}" height="{sheet.height:g}"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {sheet.width} '
        f'{sheet.height:g}" font-family="{FONTS}" font-size="{FONT_SIZE}" fill="{GREY}">',
        f'<title>{_text(title)}</title><rect {size} fill="white"/>',
    ]
    for left, top, width, height, drawing in sheet.boxes:
        scale = GRID / max(width, height)  # the same both ways, which every reader of SVG handles
        contents = _contents(drawing, (width * scale, height * scale), scale)
        place = f'x="{left:g}" y="{top:g}" width="{width:g}" height="{height:g}"'
        parts.append(f'<svg {place} overflow="visible">{contents}</svg>')
    return "\n".join([*parts, "</svg>", ""])


def _contents(drawing: Drawing, steps: tuple[float, float], steps_a_pixel: float) -> str:
    labels = "".join(map(_label, drawing.labels))
    if not drawing.shapes:
        return labels
    paths = "".join(_path(shape, steps, steps_a_pixel) for shape in drawing.shapes)
    return (
        f'<svg viewBox="0 0 {steps[0]:g} {steps[1]:g}" preserveAspectRatio="none" fill="none" '
        f'stroke-linecap="round" stroke-linejoin="round">{paths}</svg>{labels}'
    )


def _path(shape: Shape, steps: tuple[float, float], steps_a_pixel: float) -> str:
    points = np.clip(np.concatenate(shape.runs), -FURTHEST, FURTHEST) * steps
    moves = np.diff(points.round().astype(int), axis=0, prepend=0).tolist()
    commands, start = [], 0
    for run in shape.runs:  # each point is given from the one before; a dot is a line to itself
        first, *rest = (f"{dx} {dy}" for dx, dy in moves[start : start + len(run)])
        commands.append(f"m{first} {' '.join(rest) or '0 0'}")
        start += len(run)
    style = f'fill="{shape.colour}"'
    if shape.width:
        style = f'stroke="{shape.colour}" stroke-width="{shape.width * steps_a_pixel:.3g}"'
    if shape.is_dashed:
        style += f' stroke-dasharray="{4 * steps_a_pixel:.3g}"'
    if shape.opacity < 1:
        style += f' opacity="{shape.opacity:.2g}"'
    return f'<path {style} d="{"".join(commands).replace(" -", "-")}"/>'


def _label(label: Label) -> str:
    attributes = {
        "x": f"{100 * label.x:.1f}%" if label.x else None,
        "y": f"{100 * label.y:.1f}%" if label.y else None,
        "dx": label.dx,
        "dy": label.dy,
        "text-anchor": label.anchor if label.anchor != "start" else None,
        "font-size": label.size if label.size != FONT_SIZE else None,
        "fill": label.colour if label.colour != GREY else None,
        "font-weight": "bold" if label.is_bold else None,
    }
    given = "".join(f' {name}="{value}"' for name, value in attributes.items() if value)
    return f"<text{given}>{_text(label.text)}</text>"


def _text(text: str) -> str:
    return escape(NOT_IN_XML.sub(" ", text))
