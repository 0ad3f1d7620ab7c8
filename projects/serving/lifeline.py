import os
import signal
import threading


def end_with_supervisor() -> None:
    """In a child: the pipe on standard input closes when the supervisor dies, even by `kill -9`."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
