"""From bytes to text."""

# Those that spreadsheets and editors save in. With more, a few accents are taken for Thai.
USUAL = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
USUAL += ["cp1252", "cp1250", "cp1251", "cp932", "gb18030"]


def encoding_of(content: bytes) -> str:
    from chardet import detect

    found = detect(content, max_bytes=len(content) + 1, include_encodings=USUAL)
    return found["encoding"] or "utf-8"
