from pathlib import Path
from typing import Annotated

from django.conf import settings
from typer import Option

from projects.management.base import AcumarkCommand
from projects.serving.server import Server


class Command(AcumarkCommand):
    help = "Run the web server and a worker. Ctrl-C stops both."

    def handle(
        self,
        host: Annotated[str, Option(help="0.0.0.0 lets other devices on the network in.")] = "127.0.0.1",
        port: Annotated[int, Option(min=1, max=65535)] = 8000,
        public_url: Annotated[str, Option(help="The address that people type, if a proxy is in front.")] = "",
        tls_certificate: Annotated[
            Path | None, Option(exists=True, dir_okay=False, help="A PEM file.")
        ] = None,
        tls_key: Annotated[Path | None, Option(exists=True, dir_okay=False, help="Its PKCS#8 key.")] = None,
        worker: Annotated[bool, Option(help="Turn off where workers run elsewhere.")] = True,
    ) -> None:
        server = Server(host, port, public_url or settings.PUBLIC_URL, tls_certificate, tls_key, worker)
        server.check()
        server.run()
