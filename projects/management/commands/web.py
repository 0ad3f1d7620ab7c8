import os
from pathlib import Path
from typing import Annotated

from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels
from typer import Argument

from projects.management.base import AcumarkCommand
from projects.serving.supervisor import end_with_supervisor


class Command(AcumarkCommand):
    help = "Run Granian alone. `serve` starts this."

    def handle(
        self,
        address: str,
        port: int,
        certificate: Annotated[Path | None, Argument()] = None,
        key: Annotated[Path | None, Argument()] = None,
        supervised: bool = False,
    ) -> None:
        if supervised:
            end_with_supervisor()
        connections.close_all()  # a connection must not cross into the forked workers
        Granian(
            "config.wsgi:application",
            address,
            port,
            interface=Interfaces.WSGI,
            workers=min(os.cpu_count() or 1, 4),
            blocking_threads=4,
            websockets=False,
            ssl_cert=certificate,
            ssl_key=key,
            log_level=LogLevels.error,
            respawn_failed_workers=True,
            workers_kill_timeout=3,
        ).serve()
