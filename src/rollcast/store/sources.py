"""The stored copy of the code behind a model."""

from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from rollcast.store.atomic import atomically


def write_sources(path: Path, files: dict[str, bytes]) -> None:
    with atomically(path) as scratch, ZipFile(scratch, "w") as archive:
        for name, text in files.items():
            archive.writestr(ZipInfo(name), text, ZIP_DEFLATED)  # undated, so always the same
