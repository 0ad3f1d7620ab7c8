import os
import sys
import threading
import warnings
from pathlib import Path
from typing import Annotated

from celery import signals
from celery.exceptions import CPendingDeprecationWarning
from django.conf import settings
from django.utils.module_loading import import_string
from typer import Option

from projects.jobs import apart, lanes, presence
from projects.jobs.worker import watch
from projects.management.base import AcumarkCommand
from projects.serving.lifeline import end_with_supervisor


class Command(AcumarkCommand):
    help = "Run a Celery worker alone. It needs the web server's database, broker and files."

    def handle(
        self,
        jobs: Annotated[int, Option(min=1, help="How many long jobs run at once.")] = 4,
        pulse: Annotated[
            Path | None, Option(help="A file to touch every few seconds, for health checks.")
        ] = None,
        supervised: Annotated[bool, Option(hidden=True)] = False,
        only: Annotated[str, Option(hidden=True)] = "",
    ) -> None:
        if only:
            apart.run_as_child(only)
            return
        presence.check_shared_key()
        lanes.long.places = jobs
        sys.setswitchinterval(0.001)  # a quick job waits this long for the interpreter after each query
        if supervised:
            end_with_supervisor()
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # only Celery's farewell goes there
        # Celery warns about root because of pickled messages; ours are a job's id in JSON.
        warnings.filterwarnings("ignore", module="celery.platforms")
        warnings.filterwarnings("ignore", category=CPendingDeprecationWarning)
        # Before the broker answers, since jobs do not depend on it.
        watcher = threading.Thread(target=watch, args=[pulse], daemon=True)
        signals.worker_init.connect(lambda **_signal: watcher.start(), weak=False)
        threads = jobs + lanes.QUICK_JOBS + 1  # one is always free to take a message
        # Threads: the heavy work is in NumPy, Pillow and OpenCV, which release the interpreter's lock.
        options = ["--pool=threads", f"--concurrency={threads}", "--without-mingle", "--without-gossip"]
        import_string(settings.CELERY_APP).start(["--quiet", "--skip-checks", "worker", *options])
