"""A job that was in a worker when it died runs next in a process of its own.

If it was the cause, it then dies alone, and the way that it dies says why.
"""

import os
import signal
import subprocess
import sys

from django.conf import settings
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from projects.jobs import queueing, runner
from projects.jobs.progress import Progress, stopping
from projects.models import Job
from projects.serving.lifeline import end_with_supervisor


def run(job: Job) -> None:
    command = [sys.executable, "-P", "-m", "acumark", "worker", "--only", f"{job.pk}:{job.attempts}"]
    path = os.pathsep.join(filter(None, [str(settings.BASE_DIR), os.getenv("PYTHONPATH")]))
    row = runner.this_attempt(job)
    with (
        runner.beating(lambda: row.update(heartbeat=timezone.now())),
        subprocess.Popen(
            command, env=os.environ | {"PYTHONPATH": path}, stdin=subprocess.PIPE, start_new_session=True
        ) as process,
    ):
        while process.poll() is None:
            if stopping.wait(0.1):
                process.terminate()
                process.wait()
    if stopping.is_set():  # it may not have got as far as saying so itself
        row.filter(cancelling=False).update(state=Job.State.QUEUED, attempts=job.attempts - 1)
    with translation.override(job.language):
        queueing.after_death(row, queueing.MAX_ATTEMPTS, _cause(process.returncode))


def run_as_child(attempt: str) -> None:
    end_with_supervisor()
    signal.signal(signal.SIGTERM, lambda *_signal: stopping.set())
    pk, _colon, attempts = attempt.partition(":")
    if job := Job.objects.filter(pk=pk, state=Job.State.RUNNING, attempts=int(attempts)).first():
        runner.run(job, Progress(job.pk))


def _cause(status: int) -> str:
    if status == -signal.SIGKILL:
        return _("The job's process was killed each time that it ran. Is memory short?")
    how = signal.strsignal(-status) if status < 0 else f"exit {status}"
    return _("The job's process died each time that it ran ({how}). The server's log may have more.").format(
        how=how
    )
