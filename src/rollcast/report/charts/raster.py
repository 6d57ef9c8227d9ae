"""Charts as PNG or PDF. Matplotlib takes a second to import, so only those who ask pay for it."""

from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path as Outline

from rollcast.report.charts import Shape
from rollcast.report.charts.drawing import Label, Sheet

POINTS_AN_INCH = 72  # a sheet's pixel becomes a point
ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}
SETTINGS: Any = {"pdf.fonttype": 42, "text.parse_math": False}  # text stays text


def save_sheet(sheet: Sheet, path: Path, kind: str) -> None:
    with rc_context(SETTINGS):
        figure = Figure((sheet.width / POINTS_AN_INCH, sheet.height / POINTS_AN_INCH))
        for left, top, width, height, drawing in sheet.boxes:
            corner = left / sheet.width, 1 - (top + height) / sheet.height
            axes = figure.add_axes((*corner, width / sheet.width, height / sheet.height))
            axes.set(xlim=(0, 1), ylim=(1, 0))
            axes.set_axis_off()
            for shape in drawing.shapes:
                _add_shape(axes, shape)
            for label in drawing.labels:
                _add_label(axes, label)
        undated = {"CreationDate": None} if kind == "pdf" else None
        figure.savefig(path, format=kind, dpi=2 * POINTS_AN_INCH, metadata=undated)


def _add_shape(axes: Axes, shape: Shape) -> None:
    style: dict[str, Any] = {"color": shape.colour, "alpha": shape.opacity, "zorder": 1}
    if runs := [Outline(run) for run in shape.runs if len(run) > 1]:
        style_of_line: dict[str, Any] = {"linestyle": "--" if shape.is_dashed else "-"}
        outline = Outline.make_compound_path(*runs)
        axes.add_artist(
            PathPatch(outline, fill=not shape.width, lw=shape.width, **style, **style_of_line)
        )
    if dots := [run[0] for run in shape.runs if len(run) == 1]:
        axes.plot(*zip(*dots, strict=True), "o", ms=shape.width, mew=0, **style)


def _add_label(axes: Axes, label: Label) -> None:
    axes.annotate(
        label.text,
        (label.x, label.y),
        (label.dx, -label.dy),
        textcoords="offset points",
        annotation_clip=False,
        ha=ALIGNMENTS[label.anchor],
        size=label.size,
        color=label.colour,
        weight="bold" if label.is_bold else "normal",
    )
