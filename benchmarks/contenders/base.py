"""What the side-by-side benchmark asks of a server, and how it starts, stops and calls one."""

import json
import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import psutil
from playwright.sync_api import Page

from tests.services import free_port

Places = Mapping[str, tuple[float, float]]
"""Points by name, as shares of the image's width and height."""


def places(count: int) -> Places:
    return {f"P{n}": (0.15 + 0.1 * (n % 7), 0.15 + 0.1 * (n // 7)) for n in range(count)}


class Refused(Exception):
    pass


@dataclass
class User:
    """Logged in by cookie, as in a browser. The standard library's client leaves the cores to the servers."""

    port: int
    cookies: dict[str, str]
    headers: dict[str, str]

    def fetch(self, path: str, body: object = None) -> bytes:
        cookie = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers = self.headers | {"Cookie": cookie, "Content-Type": "application/json"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            method, data = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
            connection.request(method, path, data, headers)
            content = (answer := connection.getresponse()).read()
        if answer.status >= 300:
            raise Refused(f"{path} answered {answer.status}: {content[:300]!r}")
        return content

    def call(self, path: str, body: object = None) -> Any:
        return json.loads(self.fetch(path, body))


class Contender(ABC):
    name: str
    health: str
    shown_task: str
    """JavaScript: the id of the task whose image can be worked on, or nothing."""
    submit_key: str

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        folder.mkdir(parents=True)

    def start(self) -> float:
        """Seconds from the command until the server answers."""
        command, environment = self.command()
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        started, log = time.perf_counter(), self.folder / "server.log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                command, env=inherited | environment, cwd=self.folder, stdout=output, stderr=output
            )
        while self.process.poll() is None:
            with suppress(OSError, HTTPException, Refused):
                User(self.port, {}, {}).fetch(self.health)
                return time.perf_counter() - started
            time.sleep(0.02)
        raise SystemExit(f"{self.name} did not start:\n{log.read_text()[-3000:]}")

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self.process.kill()

    def cpu(self) -> float:
        """Processor seconds of all its processes, once they have done the work that waits."""
        self.settle()
        top = psutil.Process(self.process.pid if self.process else None)
        return sum(sum(process.cpu_times()[:2]) for process in (top, *top.children(recursive=True)))

    def settle(self) -> None:  # noqa: B027 - only a server with a worker has anything to wait for
        """Wait for background work."""

    @abstractmethod
    def command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        """The documented way to serve, and its environment."""

    @abstractmethod
    def installed_bytes(self) -> int: ...

    @abstractmethod
    def project(self, count: int, finished: bool = False) -> str:
        """Images that one rater each is to give 43 points, or has given them."""

    @abstractmethod
    def photo_project(self, photos: Sequence[bytes], points: Places, proposed: bool) -> str: ...

    @abstractmethod
    def user(self, project: str, role: str = "expert") -> User:
        """A new account in the project."""

    @abstractmethod
    def annotate(self, user: User, project: str, points: Places) -> None:
        """Ask for the next image, and submit these points on it."""

    @abstractmethod
    def stored(self, project: str) -> list[int]:
        """The number of points in each stored annotation."""

    @abstractmethod
    def page_path(self, project: str) -> str:
        """Of the first 100 images, with their points."""

    @abstractmethod
    def export(self, user: User, project: str) -> bytes:
        """A zip in the COCO format, without image files, and from no cache."""

    @abstractmethod
    def editor_path(self, project: str) -> str: ...

    @abstractmethod
    def place(self, page: Page, points: Places) -> int:
        """Place the points in the open editor with the fewest clicks, and give their number."""
