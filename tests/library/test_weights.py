"""Fetching, against a hub and a package index of the tests' own."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from acumark import weights
from acumark.weights import command, store
from acumark.weights.table import MODELS, Hub, Model, Wheel
from tests.services import free_port

BIG, FIRST, SECOND = bytes(range(256)) * 4096, b"first model", b"second model"
HUB_PATH, WHEEL = "/maker/net/resolve/abc/model.bin", "nets-1.0-py3-none-any.whl"


def model(file, source, member, content):
    return Model(file, source, member, len(content), hashlib.sha256(content).hexdigest())


TABLE = {
    "big": model("big.bin", Hub("maker/net", "abc"), "model.bin", BIG),
    "first": model("first.bin", Wheel("nets==1.0", 900), "nets/a.bin", FIRST),
    "second": model("second.bin", Wheel("nets==1.0", 900), "nets/b.bin", SECOND),
}


def wheel():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("nets/a.bin", FIRST)
        archive.writestr("nets/b.bin", SECOND)
        archive.writestr("nets-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: nets\nVersion: 1.0\n")
        archive.writestr("nets-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
    return file.getvalue()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers))
        body = self.server.files.get(self.path)
        self.send_response(404 if body is None else 200)
        self.send_header("Content-Type", "text/html" if self.path.endswith("/") else "application/zip")
        self.send_header("Content-Length", str(len(body or b"") + self.server.withheld))
        self.end_headers()
        self.wfile.write(body or b"")

    def log_message(self, *arguments):
        pass


@pytest.fixture
def source(monkeypatch, tmp_path):
    """The only source that downloads can reach, with an empty cache and a table of small models."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.withheld = [], 0
    server.files = {HUB_PATH: BIG, "/nets/": f'<a href="/{WHEEL}">{WHEEL}</a>'.encode(), f"/{WHEEL}": wheel()}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in list(os.environ):
        if name.startswith(("PIP_", "HF_", "ACUMARK_")) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name in ("HF_ENDPOINT", "PIP_INDEX_URL"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setattr(store, "user_cache_path", lambda name: tmp_path)
    for module in (store, command):
        monkeypatch.setattr(module, "MODELS", TABLE)
    yield server
    server.shutdown()
    server.server_close()


def stored():
    return sorted(file.name for file in weights.folder().iterdir() if file.name != ".lock")


def test_a_file_is_fetched_once_with_progress_and_no_credentials(source, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "private")
    calls = []
    assert not weights.at_hand("big")
    with weights.fetching(True, lambda *call: calls.append(call)):
        assert weights.path("big").read_bytes() == weights.path("big").read_bytes() == BIG
    assert weights.at_hand("big") and stored() == ["big.bin"]
    assert len(calls) > 1 and calls == sorted(calls) and calls[-1] == (len(BIG), len(BIG))
    [(_, headers)] = source.asked
    assert set(headers) <= {"Host", "Accept", "Accept-Encoding", "Connection", "User-Agent"}


def test_one_wheel_from_the_users_index_serves_all_its_models(source):
    assert (weights.path("first").read_bytes(), weights.path("second").read_bytes()) == (FIRST, SECOND)
    assert [path for path, _ in source.asked] == ["/nets/", f"/{WHEEL}"]
    assert stored() == ["first.bin", "second.bin"]


def test_threads_share_one_download(source):
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: weights.path("big").read_bytes(), range(6))) == {BIG}
    assert len(source.asked) == 1


def test_processes_share_one_download(source, tmp_path):
    script = (
        "import sys, pathlib; from acumark.weights import store; from acumark.weights.table import *;"
        f"MODELS['big'] = {TABLE['big']!r}; store.fetch('big', pathlib.Path(sys.argv[1]))"
    )
    runs = [subprocess.Popen([sys.executable, "-c", script, weights.folder()]) for _ in range(3)]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert len(source.asked) == 1 and weights.at_hand("big")


@pytest.mark.parametrize(
    ("body", "withheld", "cause"),
    [(BIG[::-1], 0, "checksum"), (BIG * 2, 0, "checksum"), (BIG[:99], 5, "complete"), (None, 0, "404")],
    ids=["other bytes", "too long", "cut short", "absent"],
)
def test_a_bad_download_leaves_nothing_and_is_not_tried_again_at_once(source, body, withheld, cause):
    source.files[HUB_PATH], source.withheld = body, withheld
    for _ in range(2):
        with pytest.raises(weights.Unavailable, match=cause):
            weights.path("big")
    assert len(source.asked) == 1 and stored() == []


def test_a_failure_is_forgotten_in_time(source, monkeypatch):
    monkeypatch.setattr(store, "REMEMBER_S", 0)
    source.files[HUB_PATH] = None
    with pytest.raises(weights.Unavailable):
        weights.path("big")
    source.files[HUB_PATH] = BIG
    assert weights.path("big").read_bytes() == BIG


@pytest.mark.parametrize("name", ["big", "first"])
def test_with_no_network_the_message_says_what_to_do(source, monkeypatch, name):
    for variable in ("HF_ENDPOINT", "PIP_INDEX_URL"):
        monkeypatch.setenv(variable, f"http://127.0.0.1:{free_port()}")
    with pytest.raises(weights.Unavailable, match=r"acumark models --folder.*ACUMARK_MODELS"):
        weights.path(name)


def test_a_damaged_file_in_the_cache_is_fetched_again(source):
    weights.path("big").write_bytes(BIG[::-1])
    assert not weights.at_hand("big")
    assert weights.path("big").read_bytes() == BIG


def test_a_cancelled_download_leaves_nothing_and_can_be_repeated(source):
    def cancel(done, total):
        raise KeyboardInterrupt

    with weights.fetching(True, cancel), pytest.raises(KeyboardInterrupt):
        weights.path("big")
    assert stored() == []
    assert weights.path("big").read_bytes() == BIG


def test_forbidding_reaches_a_pools_threads_and_ends_with_its_block(source):
    with weights.fetching(False), ThreadPoolExecutor(1) as pool:
        for ask in (lambda: weights.path("big"), pool.submit(weights.path, "big").result):
            with pytest.raises(weights.Unavailable, match="acumark models"):
                ask()
    assert not source.asked
    file = weights.path("big")
    with weights.fetching(False):
        assert weights.path("big") == file


@pytest.mark.parametrize("variable", ["ACUMARK_OFFLINE", "HF_HUB_OFFLINE"])
def test_the_offline_switch_overrules_a_permission(source, monkeypatch, variable):
    monkeypatch.setenv(variable, "1")
    with weights.fetching(True), pytest.raises(weights.Unavailable, match=variable):
        weights.path("first")
    assert not source.asked


def run_command(capsys, *arguments):
    with pytest.raises(SystemExit) as leaving:
        command.app(list(arguments))
    return leaving.value.code, capsys.readouterr()


def test_the_command_fills_a_folder_that_a_server_then_only_reads(source, tmp_path, monkeypatch, capsys):
    folder = tmp_path / "carried"
    monkeypatch.setenv("ACUMARK_MODELS", str(folder))
    with pytest.raises(weights.Unavailable, match="carried"):
        weights.path("big")
    status, output = run_command(capsys, "--list")
    assert (status, output.out.count("missing"), source.asked, folder.exists()) == (0, 3, [], False)
    status, output = run_command(capsys, "big", "--folder", str(folder), "--json")
    assert (status, [row["ready"] for row in json.loads(output.out)["models"]]) == (0, [True])
    assert weights.path("big") == folder / "big.bin"


def test_the_command_goes_on_past_a_failure_and_reports_it(source, capsys):
    del source.files[HUB_PATH]
    status, output = run_command(capsys, "--json")
    result = json.loads(output.out)
    assert (status, [row["ready"] for row in result["models"]]) == (1, [False, True, True])
    assert "404" in result["error"] and result["error"] in output.err
    assert run_command(capsys, "oracle")[0] == 2


def test_the_installed_command_needs_no_home(unused, tmp_path):
    unused.environment |= {"ACUMARK_OFFLINE": "1"}
    command_line = [sys.executable, "-m", "acumark", "models", "--folder", tmp_path / "models", "--json"]
    done = subprocess.run(command_line, env=unused.environment, capture_output=True, text=True)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert [row["name"] for row in json.loads(done.stdout)["models"]] == list(MODELS)
    assert not unused.home.exists()
