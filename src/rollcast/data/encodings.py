"""From bytes to text."""

import io

lazy from chardet import detect

from rollcast.errors import InputError

# Those that spreadsheets and editors save in. With more, a few accents are taken for Thai.
USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
USUAL += ["cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def open_text(content: bytes, encoding: str | None = None) -> io.TextIOWrapper:
    """A stream, since a large file's text would double the memory that reading it takes."""
    if encoding is None:
        encoding = detect(
            content, max_bytes=len(content) + 1, include_encodings=USUAL, no_match_encoding=None
        )["encoding"]
    if encoding is None:
        raise InputError("it cannot be read as text. Save it as UTF-8.")
    return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
