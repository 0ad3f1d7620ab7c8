"""Keeps the web server and a worker running, and stops both when asked to."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from django.utils.translation import gettext as _

from acumark.errors import Refusal

GRACE_SECONDS = 6
QUICK_EXIT_SECONDS = 10
MAX_QUICK_EXITS = 5


class Child:
    """One of Acumark's own commands, started again whenever it ends."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self.arguments, self.environment = arguments, environment
        self.quick_exits = 0
        self._start()

    def _start(self) -> None:
        # -P keeps the working folder off the path. In a session of its own, a child hears of Ctrl-C from us alone.
        command = [sys.executable, "-P", "-m", "acumark", "manage", *self.arguments, "--supervised"]
        self.process = subprocess.Popen(
            command, env={**os.environ, **self.environment}, stdin=subprocess.PIPE, start_new_session=True
        )
        self.started = time.monotonic()

    def revive(self) -> None:
        if self.process.poll() is None:
            return
        self.kill()
        self.quick_exits = self.quick_exits + 1 if time.monotonic() - self.started < QUICK_EXIT_SECONDS else 0
        if self.quick_exits >= MAX_QUICK_EXITS:
            message = _("The {name} process keeps stopping. Its messages are above.")
            raise Refusal(message.format(name=self.arguments[0]))
        print(f"The {self.arguments[0]} process stopped; starting it again.", file=sys.stderr)
        self._start()

    def kill(self) -> None:
        """End the process and any that it started."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.communicate()


def supervise(
    commands: Sequence[Sequence[str]], environment: Mapping[str, str], announce: Callable[[], bool]
) -> None:
    """Run until interrupted. `announce` is called until it reports that the server is up."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # honour nohup
            signal.signal(number, lambda *_signal: stop.set())
    children = [Child(command, environment) for command in commands]
    announced = False
    try:
        while not stop.wait(0.5 if announced else 0.05):
            announced = announced or announce()
            for child in children:
                child.revive()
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


def end_with_supervisor() -> None:
    """In a child: the pipe on standard input closes when the supervisor dies, even by `kill -9`."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


def check_port(host: str, port: int) -> None:
    """Granian would share a port with another server in silence, so look first."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        message = _("Cannot listen on {host}:{port} ({detail}). Choose another --port or --host.")
        raise Refusal(message.format(host=host, port=port, detail=error.strerror)) from error


def is_listening(host: str, port: int) -> bool:
    reachable = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    with suppress(OSError), socket.create_connection((reachable, port), timeout=1):
        return True
    return False
