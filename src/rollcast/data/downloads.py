"""Published files, downloaded once and kept with a record of where and when."""

import json
import re
import sys
import time
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

lazy import requests
lazy from urllib3 import Retry
lazy from urllib3.exceptions import InvalidHeader

from rollcast.data.cells import MAX_MEGABYTES
from rollcast.errors import InputError
from rollcast.fingerprint import digest, file_digest
from rollcast.redaction import without_secrets

FRED = "https://fred.stlouisfed.org/graph/fredgraph.csv?id={}"
FRED_PANELS = "https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md/{}"
TIMEOUT, RETRIES = 30, 3  # seconds of silence, and further attempts
LONGEST_WAIT = 60  # seconds between attempts
PASSING_STATUSES = {429, 500, 502, 503, 504}
MEND = "Check the address, or save the file and give its path."


def fred_address(series: str) -> str:
    return FRED.format(quote(series, safe=""))


def fred_panel_address(kind: str, vintage: str) -> str:
    """`kind` is qd or md, and a vintage is written 2026-02."""
    return FRED_PANELS.format(f"{'quarterly' if kind == 'qd' else 'monthly'}/{vintage}-{kind}.csv")


def is_address(location: str) -> bool:
    return location.casefold().startswith(("http://", "https://"))


def find_download(address: str, cache: Path) -> tuple[Path, dict[str, str]] | None:
    """The kept file and its record, if they are there and agree."""
    record_path = cache / f"{digest(address)[:16]}.json"
    if not record_path.exists():
        return None
    record = json.loads(record_path.read_text(encoding="utf-8")) | {
        "name": without_secrets(address)
    }
    path = cache / _file_name(address, record["sha256"])
    return (path, record) if path.exists() and file_digest(path) == record["sha256"] else None


def download(address: str, cache: Path) -> tuple[Path, dict[str, str]]:
    """Earlier copies stay. A copy that has not changed keeps its first record."""
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as folder:
        scratch = Path(folder, "download")
        scratch.write_bytes(_get(address))
        sha256, known = file_digest(scratch), find_download(address, cache)
        if known and known[1]["sha256"] == sha256:
            return known
        path = scratch.replace(cache / _file_name(address, sha256))
        now = datetime.now(UTC).isoformat(timespec="seconds")
        record = {"name": without_secrets(address), "sha256": sha256, "downloaded": now}
        scratch.write_text(json.dumps(record), encoding="utf-8")
        scratch.replace(cache / f"{digest(address)[:16]}.json")
    return path, record


def _file_name(address: str, sha256: str) -> str:
    suffix = PurePosixPath(urlsplit(address).path).suffix
    return sha256[:16] + (suffix if re.fullmatch(r"\.\w{1,8}", suffix) else ".csv")


class _Passing(Exception):
    """A failure that another attempt may not meet, and the seconds that the server asks for."""

    def __init__(self, cause: str, wait: float = 0) -> None:
        self.cause, self.wait = cause, wait


def _get(address: str) -> bytes:
    for attempt in range(RETRIES + 1):
        try:
            return _attempt(address)
        except _Passing as failure:
            cause, wait = failure.cause, max(failure.wait, 0.5 * 2**attempt)
        if wait > LONGEST_WAIT:
            raise InputError(
                f"{cause}, and asks for a wait of {wait:,.0f} s. Try again after that."
            )
        if attempt < RETRIES:
            name = without_secrets(address)
            print(f"{name}: {cause}. Trying again in {wait:g} s.", file=sys.stderr, flush=True)
            time.sleep(wait)
    raise InputError(f"it cannot be downloaded: {cause}. {MEND}")


def _attempt(address: str) -> bytes:
    body = bytearray()
    try:
        with requests.get(address, timeout=TIMEOUT, stream=True) as response:
            answer = f"the server answered {response.status_code}"
            if response.status_code in PASSING_STATUSES:
                raise _Passing(answer, _seconds(response.headers.get("Retry-After", "0")))
            if not response.ok:
                raise InputError(f"{answer}. {MEND}")
            for chunk in response.iter_content(2**16):
                body += chunk
                if len(body) > MAX_MEGABYTES * 2**20:
                    raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB.")
    except requests.RequestException as error:  # a body that is cut short, too
        raise _Passing(f"the connection failed ({type(error).__name__})") from None
    # The St. Louis Fed answers 200 with a page for a vintage that it has not published.
    if re.match(rb"(\xef\xbb\xbf)?\s*(<|$)", body):
        raise InputError(f"the server sent a web page or nothing, not data. {MEND}")
    return bytes(body)


def _seconds(retry_after: str) -> float:
    """The header holds seconds or a date."""
    try:
        return Retry().parse_retry_after(retry_after)
    except InvalidHeader:
        return 0
