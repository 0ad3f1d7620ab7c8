"""Keeps the web server and a worker running, and stops both when asked to."""

import logging
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from django.utils.translation import gettext as _

from acumark.errors import Refusal

GRACE_SECONDS = 6
QUICK_EXIT_SECONDS = 10
MAX_QUICK_EXITS = 5

log = logging.getLogger(__name__)


class Child:
    """A Python module with its arguments, started again whenever it ends."""

    def __init__(self, name: str, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self.name, self.arguments, self.environment = name, arguments, environment
        self.quick_exits = 0
        self._start()

    def _start(self) -> None:
        # -P keeps the working folder off the path. In a session of its own, a child hears of Ctrl-C from us alone.
        command = [sys.executable, "-P", "-m", *self.arguments]
        self.process = subprocess.Popen(
            command, env={**os.environ, **self.environment}, stdin=subprocess.PIPE, start_new_session=True
        )
        self.started = time.monotonic()

    def revive(self) -> None:
        if self.process.poll() is None:
            return
        self.kill()
        # Not a death by signal: a few jobs that crash the worker must not end the whole server.
        gave_up = self.process.returncode >= 0 and time.monotonic() - self.started < QUICK_EXIT_SECONDS
        self.quick_exits = self.quick_exits + 1 if gave_up else 0
        if self.quick_exits >= MAX_QUICK_EXITS:
            message = _("The {name} process keeps stopping. Its messages are above.")
            raise Refusal(message.format(name=self.name))
        log.warning("The %s process stopped (%s); starting it again.", self.name, self.process.returncode)
        self._start()

    def kill(self) -> None:
        """End the process and any that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def supervise(
    commands: Mapping[str, Sequence[str]], environment: Mapping[str, str], announce: Callable[[], bool]
) -> None:
    """Run until interrupted. `announce` is called until it reports that the server is up."""
    # A list, since a handler that sets a threading.Event can deadlock with the wait that it interrupts.
    received: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # honour nohup
            signal.signal(number, lambda number, _frame: received.append(number))
    # The others start once the first answers, so that it has the cores to itself.
    first, *later = commands.items()
    children = [Child(*first, environment)]
    announced = False
    try:
        while not received:
            for child in children:
                child.revive()
            if not announced and (announced := announce()):
                children += [Child(*command, environment) for command in later]
            time.sleep(0.2 if announced else 0.05)
    finally:
        _stop(children)


def _stop(children: Sequence[Child]) -> None:
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        child.process.terminate()
    for child in children:
        with suppress(subprocess.TimeoutExpired):
            child.process.wait(max(deadline - time.monotonic(), 0))
        child.kill()
