import socket
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.translation import gettext as _

from acumark.errors import Refusal
from projects.actions.members import invite_administrator
from projects.serving import addresses, supervisor


@dataclass(frozen=True)
class Server:
    host: str = "127.0.0.1"
    port: int = 8000
    public_url: str = ""
    certificate: Path | None = None
    key: Path | None = None
    worker: bool = True

    def check(self) -> None:
        if bool(self.certificate) != bool(self.key):
            raise Refusal(_("TLS needs both --tls-certificate and --tls-key."))
        url = urlsplit(self.public_url)
        if self.public_url and not (
            url.scheme in ("http", "https") and url.hostname and url.path in ("", "/")
        ):
            raise Refusal(_("The public URL must look like https://acumark.example.org, with no path."))
        if settings.DEMO and (self.public_url or not addresses.is_loopback(self.host)):
            raise Refusal(_("The demo lets anyone in, so it listens on this machine alone."))
        supervisor.check_port(self.host, self.port)

    def run(self) -> None:
        names = addresses.names_for(self.host)
        scheme = "https" if self.certificate else "http"
        url = self.public_url.rstrip("/") or f"{scheme}://{names[0]}:{self.port}"
        addresses.remember(url)
        environment = {
            "ACUMARK_HOSTS": ",".join([*names, *settings.ALLOWED_HOSTS]),
            "ACUMARK_PUBLIC_URL": self.public_url,
            "ACUMARK_TLS": str(url.startswith("https:")),
        }
        # Granian takes an address, not a name.
        web = ["web", self.host if ":" in self.host else socket.gethostbyname(self.host)]
        web += [str(self.port), *(str(file) for file in (self.certificate, self.key) if file)]
        lines = self._greeting(url)

        def announce() -> bool:
            if listening := supervisor.is_listening(self.host, self.port):
                print(*lines, sep="\n", flush=True)
            return listening

        supervisor.supervise([web, ["worker"]] if self.worker else [web], environment, announce)

    def _greeting(self, url: str) -> list[str]:
        lines = [_("Acumark is running at {url}  (Ctrl-C stops it)").format(url=url)]
        lines.append(_("Its data is in {home}").format(home=settings.HOME))
        if not settings.DEMO and (path := invite_administrator()):
            lines += ["", _("Open this link to create the administrator. It works once:"), f"  {url}{path}"]
        return lines
