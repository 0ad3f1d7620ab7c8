"""What `serve` and `demo` do: check the options, start the processes, and say where they are."""

import os
import re
import socket
import ssl
import tempfile
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from pathlib import Path

from django.conf import settings
from django.db import connections
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.actions.members import invite_administrator
from projects.jobs import presence
from projects.serving import addresses, supervisor

ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d{1,5})?/?")


@dataclass(frozen=True)
class Server:
    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str = ""
    certificate: Path | None = None
    key: Path | None = None
    worker: bool = True

    def check(self) -> None:
        if not Path(settings.DJANGO_VITE["default"]["manifest_path"]).exists():
            raise Refusal(_("The frontend is not built. Run `make install` in the checkout."))
        if self.public_url and not ORIGIN.fullmatch(self.public_url):
            raise Refusal(_("The public URL must look like https://acumark.example.org, with no path."))
        if settings.DEMO and (self.public_url or not addresses.is_loopback(self.host)):
            raise Refusal(_("The demo lets anyone in, so it listens on this machine alone."))
        if self.certificate or self.key:
            self._check_tls()
        self._check_port()
        presence.check_shared_key()

    def _check_tls(self) -> None:
        if not (self.certificate and self.key):
            raise Refusal(_("TLS needs both --tls-certificate and --tls-key."))
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(self.certificate, self.key, password="")
        except OSError as error:
            message = _("TLS needs a PEM certificate and its own key, with no passphrase ({detail}).")
            raise Refusal(message.format(detail=error.strerror)) from error

    def _check_port(self) -> None:
        """Granian would share a port with another server in silence, so look first."""
        try:
            family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
            socket.create_server((self._address(), self.port), family=family).close()
        except (OSError, UnicodeError) as error:
            number = getattr(error, "errno", None) or 0
            detail = os.strerror(number) if number > 0 else _("unknown host")
            message = _("Cannot listen on {host}:{port} ({detail}). Choose another --port or --host.")
            raise Refusal(message.format(host=self.host, port=self.port, detail=detail)) from error

    def _address(self) -> str:
        """Granian takes an address, not a name."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        return str(socket.getaddrinfo(self.host, None, family)[0][4][0])

    def run(self) -> None:
        names = addresses.names_for(self.host)
        scheme = "https" if self.certificate else "http"
        url = self.public_url.rstrip("/") or f"{scheme}://{names[0]}:{self.port}"
        addresses.remember(url)
        environment = {
            "ACUMARK_HOSTS": ",".join([*names, *settings.ALLOWED_HOSTS]),
            "ACUMARK_PUBLIC_URL": self.public_url,
            "ACUMARK_TLS": str(url.startswith("https:")),
            "PYTHONPATH": os.pathsep.join(filter(None, [str(settings.BASE_DIR), os.getenv("PYTHONPATH")])),
        }
        tls = [str(file) for file in (self.certificate, self.key) if file]
        commands = {"web": ["projects.serving.web", self._address(), str(self.port), *tls]}
        if self.worker:
            commands["worker"] = ["acumark", "worker", "--supervised"]
        lines = self._greeting(url)
        connections.close_all()

        def announce() -> bool:
            if ready := self._answers():
                print(*lines, sep="\n", flush=True)
            return ready

        with ExitStack() as stack:
            if settings.METRICS_TOKEN:
                # In memory where possible: on a full disk, writing to a mapped file kills the process.
                place = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
                counters = tempfile.TemporaryDirectory(prefix="acumark-metrics-", dir=place)
                environment["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(counters)
            supervisor.supervise(commands, environment, announce)

    def _answers(self) -> bool:
        """An open port proves nothing: Granian tries it, and closes it again, before its workers start."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)
        connection = HTTPConnection(host, self.port, timeout=2)
        if self.certificate:
            unverified = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # we are asking ourselves
            unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
            connection = HTTPSConnection(host, self.port, timeout=2, context=unverified)
        with suppress(OSError, HTTPException), closing(connection):
            connection.request("GET", "/healthz")
            return connection.getresponse().status == 200
        return False

    def _greeting(self, url: str) -> list[str]:
        lines = [_("Acumark is running at {url}  (Ctrl-C stops it)").format(url=url)]
        lines.append(_("Its data is in {home}").format(home=settings.HOME))
        if not settings.DEMO and (path := invite_administrator()):
            lines += ["", _("Open this link to create the administrator. It works once:"), f"  {url}{path}"]
        return lines
