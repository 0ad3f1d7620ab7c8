"""Addresses, errors and retries, against stand-in servers. tests/system/test_pull.py uses the real one."""

import json
import socket
import ssl
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook
from typer.testing import CliRunner

from acumark.client import (
    BadSignature,
    Client,
    ClientError,
    Denied,
    JobFailed,
    Unreachable,
    command,
    connection,
    verify,
)
from acumark.client.address import Address
from acumark.client.webhooks import new_secret, signed_headers
from acumark.errors import Refusal
from tests.receivers import listening

TOKEN = "acumark_do-not-show"
NO_RELEASES = b'{"results": [], "next": null}'
ROWS = [{"image": "a.jpg", "point": "LI4", "x": 1, "y": 2}]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(connection, "PAUSES", (0, 0, 0))


def client(url, **options):
    return Client(f"{url}/api/projects/p/", TOKEN, **options)


@pytest.mark.parametrize(
    "url",
    [
        "https://lab.example/api/projects/手/",
        " https://lab.example/api/projects/%E6%89%8B\n",
        "https://lab.example//api/projects/手/releases/",
        "https://lab.example/projects/手/releases/?page=2#top",
        "HTTPS://lab.example/projects/手",
        "lab.example/projects/手/",
    ],
)
def test_the_forms_that_people_paste(url):
    assert Address.parse(url).api == "https://lab.example/api/projects/%E6%89%8B/"


def test_a_local_server_needs_no_scheme_and_a_project_may_be_called_projects():
    assert Address.parse("localhost:8000/projects/projects/jobs/") == Address(
        "http://localhost:8000", "projects"
    )


@pytest.mark.parametrize(
    "url",
    [
        TOKEN,
        "https://lab.example/",
        "ftp://lab.example/projects/p",
        f"http://{TOKEN}@lab.example/projects/p",
        "http://[",
    ],
)
def test_other_urls_are_refused_without_being_repeated(url):
    with pytest.raises(ClientError, match="The URL must") as refusal:
        Address.parse(url)
    assert TOKEN not in str(refusal.value)


def test_the_token_follows_no_redirect_and_no_link_to_another_origin():
    with listening() as other, listening() as server:
        server.respond = lambda request: request.answer(307, headers={"Location": f"{other.url}/{TOKEN}"})
        with pytest.raises(ClientError, match=f"redirects to {other.url}") as refusal:
            client(server.url).releases()
        first = json.dumps({"results": [], "next": f"{other.url}/?cursor=2"}).encode()
        server.respond = lambda request: request.answer(
            200, NO_RELEASES if "cursor" in request.path else first
        )
        assert client(server.url).releases() == []
    assert (len(server.requests), other.requests) == (3, [])
    assert TOKEN not in str(refusal.value)


@pytest.mark.parametrize(
    ("status", "body", "kind", "words"),
    [
        (401, json.dumps({"detail": f"{TOKEN} is revoked"}), Denied, "^… is revoked"),
        (200, "<html>", ClientError, "not as Acumark does"),
        (200, "{}", ClientError, "not as Acumark does"),
        (404, "<html>", ClientError, "not as Acumark does"),
        (500, "<html>", ClientError, "Its log has the cause"),
    ],
)
def test_answers_that_are_not_the_data(status, body, kind, words):
    with (
        listening(lambda request: request.answer(status, body.encode())) as server,
        pytest.raises(kind, match=words),
    ):
        client(server.url).releases()


def test_only_what_is_safe_is_sent_again():
    statuses = iter([503, 200, 503])
    with listening(lambda request: request.answer(next(statuses), NO_RELEASES)) as server:
        lab = client(server.url)
        assert lab.releases() == []
        with pytest.raises(ClientError, match="status 503"):
            lab.evaluate(ROWS, "mine")
    assert len(server.requests) == 3


def test_waiting_ends_with_the_jobs_error_or_the_time_out():
    job = {"id": 1, "kind": "import", "state": "queued", "step": "", "done": 0, "total": 0, "result": None}
    with listening(
        lambda request: request.answer(200, json.dumps(job | {"error": "Full."}).encode())
    ) as server:
        with pytest.raises(TimeoutError):
            client(server.url).wait(1, timeout=0)
        job["state"] = "failed"
        with pytest.raises(JobFailed, match="Full"):
            client(server.url).wait(1)


def test_a_server_that_is_down_and_a_token_that_is_no_token(monkeypatch):
    monkeypatch.delenv("ACUMARK_TOKEN", raising=False)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(Unreachable, match="server running"):
            client(url).releases()
        for token, words in [(None, "Set ACUMARK_TOKEN"), ("a\nb", "stray"), ("令牌", "stray")]:
            with pytest.raises(Denied, match=words):
                Client(f"{url}/projects/p", token)


def test_a_certificate_must_be_trusted(tmp_path):
    pem = tmp_path / "server.pem"
    openssl = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=lab"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", tmp_path / "key", "-out", pem]
    subprocess.run([*openssl.split(), *names], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem, tmp_path / "key")
    with listening(lambda request: request.answer(200, NO_RELEASES), tls) as server:
        with pytest.raises(Unreachable, match="is not trusted"):
            client(server.url).releases()
        assert client(server.url, ca_file=pem).releases() == []


@pytest.mark.parametrize(("option", "status"), [("--quick", 1), ("--format=xyz", 2), ("--version=0", 2)])
def test_the_commands_exit_statuses(option, status, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_arguments: None)
    assert CliRunner().invoke(command.app, ["no-project", str(tmp_path), option]).exit_code == status


def test_the_client_and_the_command_load_no_django_and_no_numpy():
    code = "import sys, acumark.client.command; print(*{'django', 'numpy', 'PIL', 'cv2'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b""


BODY = '{"type": "release.ready", "timestamp": "2026-01-01T00:00:00+00:00", "data": {"project": "手"}}'


def test_signatures_are_those_of_the_standards_own_library():
    secret, now = new_secret(), int(time.time())
    theirs = Webhook(secret).sign("msg_1", datetime.fromtimestamp(now, UTC), BODY)
    assert signed_headers(secret, "msg_1", now, BODY.encode())["webhook-signature"] == theirs
    headers = {"Webhook-Id": "msg_1", "Webhook-Timestamp": str(now), "Webhook-Signature": f"v1,é {theirs}"}
    message = verify(secret, headers, BODY.encode())
    assert (message.id, message.type, message.data) == ("msg_1", "release.ready", {"project": "手"})


def test_verify_refuses_what_was_changed_or_is_stale():
    secret, now, body = new_secret(), int(time.time()), BODY.encode()
    good = signed_headers(secret, "msg_1", now, body)
    for headers, sent in [
        (good, body + b" "),
        (good | {"webhook-id": "msg_2"}, body),
        (good | {"webhook-timestamp": str(now + 1)}, body),
        (good | {"webhook-timestamp": "soon"}, body),
        (signed_headers(new_secret(), "msg_1", now, body), body),
        (signed_headers(secret, "msg_1", now - 400, body), body),
        (signed_headers(secret, "msg_1", now + 400, body), body),
        ({}, body),
    ]:
        with pytest.raises(BadSignature):
            verify(secret, headers, sent)
    with pytest.raises(Refusal, match="secret"):
        verify("", good, body)
