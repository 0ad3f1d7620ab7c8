"""Stopping, and processes that die."""

import signal
from contextlib import suppress

import httpx
import pytest

from tests.pictures import jpeg
from tests.services import wait_for
from tests.system.helpers import child, family, is_alive, sql


@pytest.mark.parametrize(
    ("number", "status"), [(signal.SIGINT, 0), (signal.SIGTERM, 0), (signal.SIGKILL, -signal.SIGKILL)]
)
def test_no_process_outlives_the_supervisor_and_none_says_a_word(instance, number, status):
    with instance.serve() as server:
        server.project("forearm", {"a.jpg": jpeg(1)})
        processes, greeting = family(server.process), server.process.log.read_text()
        assert len(processes) >= 3
        server.process.send_signal(number)
        assert server.process.wait(20) == status
        wait_for(lambda: not any(map(is_alive, processes)), 10)
    assert server.process.log.read_text() == greeting
    assert len(greeting.splitlines()) == 5


def test_a_killed_web_server_comes_back(instance):
    def answers():
        with suppress(httpx.TransportError):
            return server.client().get("/healthz").is_success

    with instance.serve() as server:
        web = child(server, "projects.serving.web")
        old = [web, *family(web)]
        web.kill()
        wait_for(lambda: not any(map(is_alive, old)), 10)
        wait_for(answers)
    assert "The web process stopped" in server.process.log.read_text()


def begin_long_import(server):
    project = server.project("forearm")
    files = [("files", (f"{seed}.jpg", jpeg(seed, (1200, 900)))) for seed in range(100)]
    started = server.admin.post(f"{project.api}imports/", files=files)
    wait_for(lambda: import_row(server.instance) == ("running", 1))
    return project, started


def import_row(instance):
    return sql(instance, "select state, attempts from projects_job where kind = 'import'")[0]


def test_a_killed_worker_comes_back_and_runs_its_job_again(instance):
    with instance.serve() as server:
        project, started = begin_long_import(server)
        worker = child(server, "worker")
        worker.kill()
        wait_for(lambda: not is_alive(worker))
        assert import_row(instance) == ("running", 1)
        # A heartbeat that never grows old: only the knowledge that its process died can free the job.
        sql(instance, "update projects_job set heartbeat = '2999-01-01 00:00:00'")
        assert server.admin.finish(started)["skipped"] == []
        assert import_row(instance) == ("done", 2)
        assert len(server.admin.call("GET", f"{project.api}images/?limit=1000")["results"]) == 100


def test_a_job_that_ctrl_c_interrupts_goes_on_after_the_next_start(instance):
    with instance.serve() as server:
        begin_long_import(server)
    assert import_row(instance) == ("queued", 0)
    with instance.serve():
        wait_for(lambda: import_row(instance) == ("done", 1))
    assert sql(instance, "select count(*) from projects_image") == [(100,)]
