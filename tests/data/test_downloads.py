import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import Backtest, made_up_data, write_study

from rollcast.data import downloads
from rollcast.errors import InputError
from rollcast.planning.planner import plan_study

CSV = made_up_data().to_csv().encode()


@pytest.fixture
def server(monkeypatch):
    """Gives its `answers` in turn, the last for ever."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            status, body, *headers = server.answers[min(len(server.asked), len(server.answers)) - 1]
            if status is None:
                return time.sleep(1)
            self.send_response(status)
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.address = [], f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(downloads, "FRED", server.address + "/fredgraph.csv?id={}")
        monkeypatch.setattr(downloads, "FRED_PANELS", server.address + "/{}")
        monkeypatch.setattr(downloads, "RETRIES", 1)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_data_is_downloaded_once_and_again_only_when_asked(server, tmp_path, cli):
    server.answers = [(503, b""), (200, CSV), (200, made_up_data(61).to_csv().encode())]
    study = write_study(tmp_path, data={"fred": "gdp", "series": {"gdp": "growth"}})
    assert "rollcast download" in cli("plan", study, "--results", tmp_path, code=2)
    first, second = (plan_study(study, tmp_path, "once").plan for _ in range(2))
    assert server.asked == ["/fredgraph.csv?id=gdp"] * 2 and first.key == second.key
    assert first.sources[0].keys() == {"name", "sha256", "downloaded"}
    cli("download", study, "--results", tmp_path)
    assert plan_study(study, tmp_path).plan.origins[-1] == "2015Q1"


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, b"\n<!DOCTYPE html><p>Not found"), "a web page"),
        ((404, b""), "answered 404"),
        ((429, b"", ("Retry-After", "3600")), "a wait of 3,600 s"),
        ((None, b""), "cannot be downloaded"),
    ],
)
def test_a_failed_refresh_loses_nothing(answer, message, server, tmp_path, monkeypatch):
    server.answers = [(200, CSV), answer]
    study = write_study(tmp_path, data={"fred_qd": "2026-10", "series": {"gdp": "growth"}})
    before = plan_study(study, tmp_path, "once").plan
    monkeypatch.setattr(downloads, "TIMEOUT", 0.3 if answer[0] is None else 30)
    with pytest.raises(InputError, match=message):
        plan_study(study, tmp_path, "again")
    assert server.asked[0] == "/quarterly/2026-10-qd.csv"
    assert plan_study(study, tmp_path).plan.key == before.key


def test_a_download_that_is_cut_short_is_tried_again_aloud(server, tmp_path, capsys):
    server.answers = [(200, CSV[:500], ("Content-Length", len(CSV))), (200, CSV)]
    path, _ = downloads.download(f"{server.address}/data.csv", tmp_path)
    assert path.read_bytes() == CSV and "Trying again" in capsys.readouterr().err


def test_a_password_is_neither_stored_nor_printed(server, tmp_path, cli):
    address = (
        server.address.replace("//", "//me:hunter2@")
        + "/data.csv?api_key=hunter2&registrationkey=hunter2"
    )
    server.answers = [(200, CSV), (200, b"origin,horizon,value\n2014Q1,1,0\n"), (404, b"")]
    models = {"theirs": {"type": "imported", "path": address + "&x=1"}}
    study = write_study(
        tmp_path, data={"path": address, "series": {"gdp": "growth"}}, models=models
    )
    Backtest(study)
    stored = [path.read_bytes() for path in tmp_path.glob("results/**/*.*")]
    assert "hunter2" in server.asked[0] and not any(b"hunter2" in text for text in stored)
    printed = cli("download", study, "--results", tmp_path / "results", code=2)
    assert "404" in printed and "hunter2" not in printed
