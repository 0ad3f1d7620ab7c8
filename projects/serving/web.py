"""Granian, as `serve` runs it. No management command: its workers load Django, so this process need not."""

import os
import sys
from pathlib import Path
from pkgutil import resolve_name

from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from projects.serving import logs
from projects.serving.lifeline import end_with_supervisor


def serve(address: str, port: str, certificate: str = "", key: str = "") -> None:
    Granian(
        "config.wsgi:application",
        address,
        int(port),
        interface=Interfaces.WSGI,
        workers=min(os.cpu_count() or 1, 4),
        blocking_threads=4,
        websockets=False,
        ssl_cert=Path(certificate) if certificate else None,
        ssl_key=Path(key) if key else None,
        log_level=LogLevels.error,
        log_dictconfig=logs.configuration(os.environ.get("ACUMARK_LOG", "")),
        respawn_failed_workers=True,
        workers_kill_timeout=3,
    ).serve(target_loader=resolve_name)  # Granian's own loader puts the working folder first on the path


if __name__ == "__main__":
    end_with_supervisor()
    # The web processes fill the cores between them, and idle BLAS threads would spin while the others load.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    serve(*sys.argv[1:])
