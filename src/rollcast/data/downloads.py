"""Published files, downloaded once and kept with a record of where and when."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import quote, urlsplit

from rollcast.data.cells import MAX_MEGABYTES
from rollcast.errors import InputError
from rollcast.fingerprint import digest, file_digest

FRED = "https://fred.stlouisfed.org/graph/fredgraph.csv?id={}"
FRED_PANELS = "https://www.stlouisfed.org/-/media/project/frbstl/stlouisfed/research/fred-md/{}"
TIMEOUT, RETRIES = 30, 3  # seconds of silence, and further attempts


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
    record = json.loads(record_path.read_text(encoding="utf-8"))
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
        record = {"name": _without_login(address), "sha256": sha256, "downloaded": now}
        scratch.write_text(json.dumps(record), encoding="utf-8")
        scratch.replace(cache / f"{digest(address)[:16]}.json")
    return path, record


def _file_name(address: str, sha256: str) -> str:
    suffix = PurePosixPath(urlsplit(address).path).suffix
    return sha256[:16] + (suffix if re.fullmatch(r"\.\w{1,8}", suffix) else ".csv")


def _without_login(address: str) -> str:
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _get(address: str) -> bytes:
    import requests
    from urllib3 import Retry

    mend = "Check the address, or save the file and give its path."
    retry = Retry(RETRIES, backoff_factor=0.5, status_forcelist=[429, 500, 502, 503, 504])
    body = bytearray()
    try:
        with requests.Session() as session:
            for scheme in ("http://", "https://"):
                session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
            with session.get(address, timeout=TIMEOUT, stream=True) as response:
                if not response.ok:
                    raise InputError(f"the server answered {response.status_code}. {mend}")
                for chunk in response.iter_content(2**16):
                    body += chunk
                    if len(body) > MAX_MEGABYTES * 2**20:
                        raise InputError(f"it is over the limit of {MAX_MEGABYTES} MB.")
    except requests.RequestException as error:
        raise InputError(f"it cannot be downloaded ({type(error).__name__}). {mend}") from error
    # The St. Louis Fed answers 200 with a page for a vintage that it has not published.
    if re.match(rb"(\xef\xbb\xbf)?\s*(<|$)", body):
        raise InputError(f"the server sent a web page or nothing, not data. {mend}")
    return bytes(body)
