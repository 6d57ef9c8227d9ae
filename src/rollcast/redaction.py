"""Take what is private out of text that is stored, printed or handed on."""

import re
from collections.abc import Iterable

_LOGIN = re.compile(r"(?<=://)[^/\s]+@")
_SECRET_PARAMETER = re.compile(
    r"""([?&][\w-]*(?:key|token|secret|password|pwd|signature|sig|userid)=)[^&#\s"',}\]\\]+""",
    re.IGNORECASE,
)
_ROOT = r"(?:~?/|(?:\.\./)+|[A-Za-z]:[/\\])"
_FOLDERS = re.compile(rf"""(?<![\w:/.~-]){_ROOT}(?:[^\s/\\"',}}\]]+[/\\]+)*(?=[\w.])""")


def without_secrets(text: str) -> str:
    """With no login in any address, and no value for a parameter such as api_key."""
    return _SECRET_PARAMETER.sub(r"\1...", _LOGIN.sub("", text))


def without_folders(text: str, paths: Iterable[str]) -> str:
    """With only the file's name of any path that leaves the study's folder.

    A pattern cannot tell where a path with spaces ends, so those that are known go first.
    """
    if "/" not in text and "\\" not in text:
        return text
    for path in sorted(paths, key=len, reverse=True):
        if re.match(_ROOT, path):
            text = text.replace(path, re.split(r"[/\\]", path.rstrip("/\\"))[-1])
    return _FOLDERS.sub("", text)
