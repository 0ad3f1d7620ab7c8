"""A server's first start, its home, and what it refuses."""

import socket
import stat
import subprocess
import sys

import pytest

from tests.live import PASSWORD, Instance
from tests.services import free_port
from tests.system.helpers import ROOT, Browser, enter_demo, shell, sql


def test_the_first_start_prints_a_link_that_makes_one_administrator(unused):
    instance = unused
    with instance.serve() as server:
        assert server.client().get("/healthz").json() == {"status": "ok"}
        assert sql(instance, "select * from projects_user") == []
        link, admin = server.setup_link, server.admin
        assert server.client().get(link).status_code == 404
        again = admin.post(link, data={"username": "second", "password1": PASSWORD, "password2": PASSWORD})
        assert again.status_code == 404
        assert sql(instance, "select username, is_superuser from projects_user") == [("admin", 1)]
    key = (instance.home / "secret_key").read_text()
    assert len(key) >= 50
    private = [instance.home, *(instance.home / name for name in ("secret_key", "database", "files"))]
    assert [stat.S_IMODE(path.stat().st_mode) for path in private] == [0o700, 0o600, 0o700, 0o700]

    with instance.serve() as server:
        assert (instance.home / "secret_key").read_text() == key
        assert admin.get(f"{server.url}/api/projects/").status_code == 200  # the session outlives the restart
    assert "/join/" not in server.process.log.read_text()


def test_each_home_has_a_key_of_its_own(live, unused):
    unused.run("manage", "version")
    assert (unused.home / "secret_key").read_text() != (live.instance.home / "secret_key").read_text()


def test_a_plain_server_has_no_debug_pages_and_no_one_click_entry(tmp_path):
    with Instance(tmp_path / "home", DEBUG="1", ACUMARK_DEMO="1").migrated().serve() as server:
        missing = server.admin.get("/nowhere/")
        assert (missing.status_code, "URLconf" in missing.text) == (404, False)
        assert "/demo/enter/" not in server.client().get("/account/login/").text
        assert server.client().get("/demo/enter/").status_code == 404
        assert enter_demo(server, "manager")[1].status_code == 404


def test_a_forgotten_password_is_reset_by_command(live):
    name, new = live.project("forearm").member().username, "seven-star-needle"
    # With no terminal of its own, the command reads the password from standard input.
    options = {"env": live.instance.environment, "input": f"{new}\n{new}\n", "start_new_session": True}
    shell(live.instance.command, "manage", "changepassword", name, **options)
    assert Browser(live.url).log_in(name).status_code == 200
    assert Browser(live.url).log_in(name, new).status_code == 302


def test_a_busy_port_is_refused(live):
    port = live.client().base_url.port
    assert f"Cannot listen on 127.0.0.1:{port}" in live.instance.run("serve", "--port", port, status=1).stderr


def test_a_port_that_another_program_would_share_is_refused(live):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        refused = live.instance.run("serve", "--port", other.getsockname()[1], status=1)
    assert "already in use" in refused.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--public-url", "https://example.org/acumark"], "with no path"),
        (["--host", "no..name"], "unknown host"),
        (["--tls-key", __file__], "needs both"),
        (["--tls-key", __file__, "--tls-certificate", __file__], "PEM certificate"),
    ],
)
def test_bad_options_are_refused_with_their_cause(live, options, cause):
    assert cause in live.instance.run("serve", "--port", free_port(), *options, status=1).stderr


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("ACUMARK_HOME", f"{__file__}/home", "home folder"),
        ("DATABASE_URL", "acumark", "postgres://"),
        ("BROKER_URL", "localhost", "redis://"),
        ("DATABASE_URL", f"postgres://acumark@127.0.0.1:{free_port()}/acumark", "database cannot be used"),
    ],
    ids=["home", "database", "broker", "database-down"],
)
def test_a_bad_environment_is_refused_with_its_cause(tmp_path, variable, value, cause):
    assert cause in Instance(tmp_path / "home", **{variable: value}).run("serve", status=1).stderr


@pytest.mark.parametrize(
    "arguments", ["agreement {} --json", "dedup no-such-project", "export {} --format pdf"]
)
def test_manage_py_is_the_same_command(live, arguments):
    arguments = arguments.format(live.project("forearm").slug).split()
    ours, theirs = (
        subprocess.run([*command, *arguments], env=live.instance.environment, capture_output=True)
        for command in ([live.instance.command], [sys.executable, ROOT / "manage.py"])
    )
    assert ours.stdout or ours.stderr
    assert (ours.returncode, ours.stdout, ours.stderr) == (theirs.returncode, theirs.stdout, theirs.stderr)
