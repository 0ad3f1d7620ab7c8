import warnings
from typing import Annotated

from django.conf import settings
from django.utils.module_loading import import_string
from typer import Option

from projects.management.base import AcumarkCommand
from projects.serving.supervisor import end_with_supervisor


class Command(AcumarkCommand):
    help = "Run a Celery worker alone. It needs the web server's database, broker and home."

    def handle(
        self,
        jobs: Annotated[int, Option(min=1, help="How many jobs run at once.")] = 4,
        supervised: Annotated[bool, Option(hidden=True)] = False,
    ) -> None:
        if supervised:
            end_with_supervisor()
        # Celery warns about root because of pickled messages; ours are a job's id in JSON.
        warnings.filterwarnings("ignore", module="celery.platforms")
        # Threads: the heavy work is in NumPy, Pillow and OpenCV, which release the interpreter's lock.
        options = ["--pool=threads", f"--concurrency={jobs}", "--without-mingle", "--without-gossip"]
        import_string(settings.CELERY_APP).start(["--quiet", "--skip-checks", "worker", *options])
