"""The Celery side: one task that runs any job, and a watch over what no message announces."""

import os
import threading
import time
from pathlib import Path

from celery import shared_task, signals
from django.db import close_old_connections, connection

from projects.jobs import lanes, presence, queueing, sweeping
from projects.jobs.progress import stopping
from projects.webhooks.delivering import keep_delivering

LOOK_SECONDS = 1
REPORT_SECONDS = 5
FIRST_SWEEP_SECONDS = 30
SWEEP_SECONDS = 6 * 3600


@shared_task(name=queueing.TASK_NAME)
def run_job(job_id: int) -> None:
    lanes.run(job_id)


@signals.worker_shutting_down.connect
def interrupt_jobs(**_signal: object) -> None:
    stopping.set()


def watch(pulse: Path | None) -> None:
    threading.Thread(target=keep_delivering, daemon=True).start()
    threading.Thread(target=_keep_sweeping, daemon=True).start()
    threading.Thread(target=_keep_looking, daemon=True).start()
    while not stopping.is_set():
        with lanes.surviving("report for work"):
            close_old_connections()
            presence.report_for_work()
            if pulse:
                pulse.touch()
        stopping.wait(REPORT_SECONDS)
    with lanes.surviving("sign off"):
        presence.sign_off()
    while not lanes.is_idle():
        time.sleep(0.05)
    os._exit(0)  # the jobs are back in their rows; Celery would idle through 5 s of time-outs


def _keep_looking() -> None:
    """For jobs that were lost, had to wait, or came while the broker was down, and for chunks."""
    next_burial = 0.0
    while not stopping.is_set():
        lanes.wake.clear()
        with lanes.surviving("look for jobs"):
            close_old_connections()
            if time.monotonic() >= next_burial:
                next_burial = time.monotonic() + LOOK_SECONDS
                queueing.bury_the_silent()
            lanes.fill()
        lanes.wake.wait(LOOK_SECONDS)


def _keep_sweeping() -> None:
    pause = FIRST_SWEEP_SECONDS
    while not stopping.wait(pause):
        with lanes.surviving("sweep"):
            sweeping.sweep()
        connection.close()
        pause = SWEEP_SECONDS
