"""Charts as files of their own."""

import re
from collections.abc import Sequence
from pathlib import Path

from rollcast.report.charts import Chart
from rollcast.report.charts.drawing import draw_sheet
from rollcast.report.charts.svg import sheet_svg
from rollcast.store.atomic import atomically, write_text
lazy from rollcast.report.charts.raster import save_sheet


def save_chart(chart: Chart, folder: Path, stem: str, other_formats: Sequence[str] = ()) -> None:
    sheet = draw_sheet(chart)
    write_text(folder / f"{stem}.svg", sheet_svg(sheet, chart.title))
    for kind in other_formats:
        with atomically(folder / f"{stem}.{kind}") as scratch:
            save_sheet(sheet, scratch, kind)


def file_stems(names: Sequence[str]) -> dict[str, str]:
    """Plain names for files, distinct even where letter case is ignored."""
    stems = [re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:60] or "series" for name in names]
    folded = [stem.casefold() for stem in stems]
    return {
        name: f"{stem}.{number + 1}" if folded.count(stem.casefold()) > 1 else stem
        for number, (name, stem) in enumerate(zip(names, stems, strict=True))
    }
