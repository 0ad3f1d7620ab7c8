import re
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import psutil

from tests.live import PASSWORD, Client

ROOT = Path(__file__).parents[2]


class Browser(Client):
    """Sends `Origin`, as browsers do: over TLS, Django refuses a form without it."""

    def __init__(self, url, **headers):
        super().__init__(url)
        self.headers.update({"Origin": url} | headers)

    def log_in(self, username, password=PASSWORD):
        self.get("/account/login/").raise_for_status()
        return self.post("/account/login/", data={"login": username, "password": password})


def enter_demo(server, role):
    client = server.client()
    client.get("/account/login/")
    return client, client.post("/demo/enter/", data={"role": role})


def sql(instance, statement):
    with (
        closing(sqlite3.connect(instance.home / "database/acumark.sqlite3", timeout=30)) as database,
        database,
    ):
        return database.execute(statement).fetchall()


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def child(server, word):
    """The supervisor's own child that has this word in its command line."""
    for process in psutil.Process(server.process.pid).children():
        with suppress(psutil.Error):
            if word in process.cmdline():
                return process
    return None


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def invitation_in(page):
    return re.search(r"https?://[^\s\"<>]+/join/[\w-]+/", page.text)[0]


def shell(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
