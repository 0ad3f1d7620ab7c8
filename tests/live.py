"""Acumark as users run it: the installed command, in a home of its own."""

import io
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import contextmanager
from functools import cache, cached_property
from pathlib import Path

import httpx

from tests.services import free_port, wait_for

COMMAND = Path(sys.executable).with_name("acumark")
PASSWORD = "plum-blossom-needle"
NO_CHANCE = {"repeat_percent": 0, "unassisted_percent": 0}


class Instance:
    def __init__(self, home, command=COMMAND, **environment):
        self.home, self.command = home, command
        inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
        self.environment = inherited | {"ACUMARK_HOME": str(home)} | environment
        home.parent.mkdir(parents=True, exist_ok=True)

    def migrated(self):
        """Copies in an empty database, which spares the seconds that making its tables takes."""
        self.home.mkdir(mode=0o700, exist_ok=True)
        (self.home / "database").mkdir(mode=0o700)
        for name, content in _empty_database().items():
            (self.home / "database" / name).write_bytes(content)
        return self

    def run(self, *arguments, status=0):
        command = [self.command, *map(str, arguments)]
        done = subprocess.run(
            command, env=self.environment, cwd=self.home.parent, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def json(self, *arguments, status=0):
        return json.loads(self.run(*arguments, "--json", status=status).stdout)

    @contextmanager
    def start(self, *arguments):
        """A command that runs until Ctrl-C. Its output is in `process.log`."""
        log = self.home.parent / f"{arguments[0]}-{uuid.uuid4().hex[:6]}.log"
        with log.open("w") as output:
            command = [self.command, *map(str, arguments)]
            options = {"env": self.environment, "cwd": self.home.parent, "stdout": output, "stderr": output}
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
        process.log = log
        try:
            yield process
        finally:
            process.send_signal(signal.SIGINT)
            try:
                process.wait(20)
            finally:
                process.kill()
                print(log.read_text())

    @contextmanager
    def serve(self, *options, command="serve"):
        port = free_port()
        with self.start(command, "--port", port, *options) as process:
            wait_for(lambda: "is running" in process.log.read_text() or process.poll() is not None, 600)
            assert process.poll() is None
            yield Server(self, process, re.search(r"running at (\S+)", process.log.read_text())[1])


class Server:
    def __init__(self, instance, process, url):
        self.instance, self.process, self.url = instance, process, url

    @property
    def setup_link(self):
        return wait_for(lambda: re.search(r"\S+/join/\S+", self.process.log.read_text()))[0]

    def client(self, token=None):
        return Client(self.url, token)

    @cached_property
    def admin(self):
        return self.client().join(self.setup_link, "admin")

    def project(self, scheme, files=None, **settings):
        """A new project with these files imported: a mapping from name to bytes or a Pillow image."""
        slug = f"p-{uuid.uuid4().hex[:8]}"
        self.admin.call("POST", "/api/projects/", slug=slug, scheme=scheme, **NO_CHANCE | settings)
        project = Project(self, slug)
        if files:
            assert project.upload(files)["skipped"] == []
        return project


class Project:
    def __init__(self, server, slug):
        self.server, self.slug, self.admin = server, slug, server.admin
        self.api, self.url = f"/api/projects/{slug}/", f"{server.url}/projects/{slug}/"

    def upload(self, files, **fields):
        parts = [("files", (name, _as_bytes(content, name))) for name, content in files.items()]
        return self.admin.finish(
            self.admin.post(f"{self.api}imports/", files=parts, data={"paths": list(files), **fields})
        )

    def member(self, role="expert"):
        """A new account in this role, as a client that is logged in."""
        link = self.admin.call("POST", f"{self.api}invitations/", role=role)["url"]
        return self.server.client().join(link, f"{role}-{uuid.uuid4().hex[:6]}")

    def annotations(self):
        """Every stored revision. This unblinds the administrator."""
        self.admin.call("POST", f"{self.api}unblind/", target=None)
        return self.admin.call("GET", f"{self.api}annotations/?limit=1000")["results"]


class Client(httpx.Client):
    def __init__(self, url, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        hooks = {"request": [self._add_csrf_token]}
        super().__init__(base_url=url, headers=headers, event_hooks=hooks, timeout=60, trust_env=False)

    def _add_csrf_token(self, request):
        request.headers["X-CSRFToken"] = self.cookies.get("acumark_csrf") or ""

    def join(self, link, username):
        self.get(link).raise_for_status()
        answer = self.post(link, data={"username": username, "password1": PASSWORD, "password2": PASSWORD})
        assert answer.status_code == 302, answer.text
        self.username = username
        return self

    def call(self, method, url, /, **body):
        answer = self.request(method, url, json=body or None)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def job(self, url, /, **body):
        return self.finish(self.post(url, json=body))

    def finish(self, started):
        """Wait for the job that this answer started, and give its result."""
        assert started.status_code == 202, started.text

        def ended():
            job = self.call("GET", started.json()["url"])
            return job if job["state"] in ("done", "failed", "cancelled") else None

        job = wait_for(ended, 120)
        assert job["state"] == "done", job["error"]
        return job["result"]


@cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        (instance := Instance(Path(folder, "home"))).run("account")
        return {file.name: file.read_bytes() for file in (instance.home / "database").iterdir()}


def _as_bytes(content, name):
    if isinstance(content, bytes):
        return content
    if isinstance(content, str):
        return content.encode()
    buffer = io.BytesIO()
    content.save(buffer, "PNG" if name.endswith(".png") else "JPEG")
    return buffer.getvalue()
