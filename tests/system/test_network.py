"""A clinic's network, TLS and proxies. Every connection goes to a loopback address."""

import shutil
import socket
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import psutil
import pytest

from tests.live import Instance, Server
from tests.services import free_port
from tests.system.helpers import Browser, invitation_in, shell


@pytest.fixture
def tls(tmp_path, monkeypatch):
    """A self-signed certificate and its key. The tests' clients trust this one alone."""
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    names = ["-subj", "/CN=acumark", "-addext", "subjectAltName=IP:127.0.0.1"]
    shell(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        *names,
        "-keyout",
        key,
        "-out",
        certificate,
    )
    monkeypatch.setattr("certifi.where", lambda: str(certificate))
    return certificate, key


def invitations(server, admin):
    """A link from each of the page, the API and the command."""
    admin.call("POST", "/api/projects/", slug="clinic")
    return [
        invitation_in(admin.post("/projects/clinic/team/", data={"invite": "", "role": "expert"})),
        admin.call("POST", "/api/projects/clinic/invitations/", role="expert")["url"],
        server.instance.json("invite", "clinic")["url"],
    ]


def origins(links):
    return {link.partition("/join/")[0] for link in links}


def own_addresses():
    states, cards = psutil.net_if_stats(), psutil.net_if_addrs()
    entries = [entry for name in cards if states[name].isup for entry in cards[name]]
    return {entry.address for entry in entries if entry.family == socket.AF_INET}


def test_on_the_network_links_hold_the_machines_address(tmp_path):
    instance = Instance(tmp_path / "home", ACUMARK_HOSTS="acumark.clinic.test").migrated()
    with instance.serve("--host", "0.0.0.0") as server:
        public = urlsplit(server.url)
        own = own_addresses()
        assert public.hostname in (own - {"127.0.0.1"} or own)

        local = f"http://127.0.0.1:{public.port}"
        admin = Browser(f"http://localhost:{public.port}").join(urlsplit(server.setup_link).path, "admin")
        links = invitations(server, admin)
        assert origins([server.setup_link, *links]) == {server.url}
        tablet = Browser(local, Host=public.netloc, Origin=server.url).join(urlsplit(links[0]).path, "expert")
        assert tablet.get("/projects/clinic/").status_code == 200

        hosts = [socket.gethostname(), "acumark.clinic.test", "elsewhere.test"]
        assert [Browser(local, Host=host).get("/healthz").status_code for host in hosts] == [200, 200, 400]
    log = server.process.log.read_text()
    assert "add 'elsewhere.test' to ACUMARK_HOSTS" in log
    assert "Traceback" not in log


def test_by_default_only_this_machine_can_connect(live):
    processes = psutil.Process(live.process.pid).children(recursive=True)
    sockets = [entry for process in processes for entry in process.net_connections("tcp")]
    assert {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN} == {"127.0.0.1"}


def test_log_in_over_tls(instance, tls):
    with instance.serve("--tls-certificate", tls[0], "--tls-key", tls[1]) as server:
        assert server.url.startswith("https://127.0.0.1:")
        Browser(server.url).join(server.setup_link, "admin")
        admin = Browser(server.url)
        assert admin.log_in("admin").status_code == 302
        assert {cookie.secure for cookie in admin.cookies.jar} == {True}
        assert origins(invitations(server, admin)) == {server.url}
    assert len(server.process.log.read_text().splitlines()) == 5


class Forwarder(BaseHTTPRequestHandler):
    """Does what docs/operating.md asks of a proxy. `X-Visitor` stands in for the visitor's address."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        added = {"X-Forwarded-Proto": "https", "X-Forwarded-For": self.headers.get("X-Visitor", "127.0.0.9")}
        url, headers = self.server.backend + self.path, dict(self.headers) | added
        answer = httpx.request(self.command, url, headers=headers, content=body, trust_env=False, timeout=60)
        self.send_response_only(answer.status_code)
        for name, value in answer.headers.multi_items():
            if name != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.content)

    do_POST = do_GET


@contextmanager
def tls_proxy(backend, certificate, key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as proxy:
        proxy.socket, proxy.backend = context.wrap_socket(proxy.socket, server_side=True), backend
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            yield f"https://127.0.0.1:{proxy.server_port}"
        finally:
            proxy.shutdown()


def test_behind_a_tls_proxy(instance, tls):
    port = free_port()
    with (
        tls_proxy(f"http://127.0.0.1:{port}", *tls) as url,
        instance.start("serve", "--port", port, "--public-url", url) as process,
    ):
        server = Server(instance, process, url)
        admin = Browser(url).join(server.setup_link, "admin")
        assert {cookie.secure for cookie in admin.cookies.jar} == {True}
        assert origins([server.setup_link, *invitations(server, admin)]) == {url}
        admin.call("POST", "/api/projects/", slug="second")
        assert admin.call("GET", "/api/projects/?limit=1")["next"].startswith(url)
        assert admin.post("/api/projects/", headers={"Origin": "https://elsewhere.test"}).status_code == 403

        assert admin.get("/account/").headers["Strict-Transport-Security"].startswith("max-age=31536000")
        plain = Browser(f"http://127.0.0.1:{port}")
        assert plain.get("/account/login/").headers["Location"] == f"{url}/account/login/"
        assert plain.get("/healthz").status_code == 200

        # One visitor's wrong passwords must not lock out the others.
        clumsy = Browser(url, **{"X-Visitor": "127.0.0.10"})
        for attempt in range(10):
            clumsy.log_in(f"nobody-{attempt}")
        assert clumsy.log_in("admin").status_code != 302
        assert Browser(url).log_in("admin").status_code == 302
