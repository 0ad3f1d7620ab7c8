"""docker-compose.yml: checked by docker-compose, and its commands run as plain processes."""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager

import pytest
import yaml

from tests import services
from tests.live import Instance, Server
from tests.pictures import jpeg
from tests.services import free_port, wait_for
from tests.system.helpers import ROOT

FILE = ROOT / "docker-compose.yml"
SECRET = "p@ss/word #1"


def compose_config(**variables):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not on the PATH")
    command = ["docker-compose", "--file", FILE, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, env={"PATH": os.environ["PATH"]} | variables, capture_output=True, text=True
    )


def test_the_file_is_valid_and_publishes_the_web_server_alone():
    done = compose_config(POSTGRES_PASSWORD=SECRET)
    assert (done.returncode, done.stderr) == (0, "")
    found = json.loads(done.stdout)["services"]
    assert {name for name in found if "healthcheck" in found[name]} == {"web", "worker", "database", "broker"}
    published = {
        name: [port["host_ip"] for port in found[name]["ports"]] for name in found if "ports" in found[name]
    }
    assert published == {"web": ["127.0.0.1"]}
    assert found["web"]["volumes"] == found["worker"]["volumes"] != found["database"]["volumes"]
    assert found["worker"]["environment"]["PGPASSWORD"] == SECRET
    assert found["database"]["environment"]["POSTGRES_PASSWORD"] == SECRET


@pytest.mark.parametrize("variables", [{}, {"POSTGRES_PASSWORD": ""}])
def test_the_file_is_refused_without_its_secret(variables):
    done = compose_config(**variables)
    assert done.returncode != 0
    assert "POSTGRES_PASSWORD" in done.stderr


def on_this_machine(replacements):
    """The file's services, with the variables filled in and the containers' addresses replaced."""
    text = re.sub(r"\$\{\w+:\?.*?\}", f"'{SECRET}'", FILE.read_text())
    text = re.sub(r"\$\{\w+:-(.*?)\}", lambda found: found[1] or "''", text)
    text = re.sub("|".join(map(re.escape, replacements)), lambda found: replacements[found[0]], text)
    return yaml.safe_load(text)["services"]


def is_healthy(service):
    _cmd, _python, *arguments = service["healthcheck"]["test"]
    return subprocess.run([sys.executable, *arguments], capture_output=True).returncode == 0


@contextmanager
def running(service, home):
    assert not is_healthy(service)
    instance = Instance(home, **service["environment"])
    with instance.start(*service["command"][1:]) as process:
        wait_for(lambda: is_healthy(service))
        yield Server(instance, process, service["environment"]["ACUMARK_PUBLIC_URL"])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder, broker_port = tmp_path_factory.mktemp("cluster"), free_port()
    with services.postgresql("acumark", SECRET) as database_port, ExitStack() as broker:
        broker.enter_context(services.redis(broker_port))
        found = on_this_machine(
            {
                "database:5432": f"127.0.0.1:{database_port}",
                "broker:6379": f"127.0.0.1:{broker_port}",
                "0.0.0.0": "127.0.0.1",
                "8000": str(free_port()),
                "/tmp/pulse": str(folder / "pulse"),
            }
        )
        with running(found["web"], folder / "home") as server, running(found["worker"], folder / "home"):
            server.stop_broker = broker.close
            server.start_broker = lambda: broker.enter_context(services.redis(broker_port))
            yield server


def test_the_loop_runs_on_postgresql_and_redis(cluster):
    names = ["LI4", "TE3", "TE5", "LI10", "LI11"]
    project = cluster.project({"points": names}, {"a.jpg": jpeg(1), "b.jpg": jpeg(2)}, raters=2)
    for shift in (0, 1):
        expert = project.member()
        points = [{"name": name, "x": 30 * index + 10 + shift, "y": 50} for index, name in enumerate(names)]
        for task in expert.call("POST", f"{project.api}queue/", count=2)["tasks"]:
            assert expert.get(task["preview_url"]).headers["Content-Type"] == "image/jpeg"
            expert.call("POST", f"/api/tasks/{task['id']}/submit/", points=points)
    assert cluster.admin.job(f"{project.api}consensus/")["targets"] == 2
    assert cluster.admin.job(f"{project.api}releases/")["version"] == 1

    team = cluster.client(cluster.instance.json("token", project.slug)["token"])
    archive = zipfile.ZipFile(
        io.BytesIO(team.get(team.job(f"{project.api}exports/", format="coco")["url"]).content)
    )
    files = [json.loads(archive.read(name)) for name in archive.namelist() if "annotations/" in name]
    exported = [annotation["keypoints"][::3] for file in files for annotation in file["annotations"]]
    assert exported == [[10.5, 40.5, 70.5, 100.5, 130.5]] * 2
    home = cluster.instance.home
    assert [*(home / "database").iterdir(), *(home / "broker").iterdir()] == []


def test_a_job_started_while_redis_is_down_runs_all_the_same(cluster):
    project = cluster.project("forearm")
    cluster.stop_broker()
    started = cluster.admin.post(f"{project.api}duplicates/", timeout=20)
    assert cluster.admin.finish(started)["groups"] == []
    answer = cluster.admin.get("/readyz")
    assert (answer.status_code, answer.json()["checks"]["broker"]) == (503, False)
    assert cluster.admin.get("/readyz?skip=broker").status_code == 200
    cluster.start_broker()
    wait_for(lambda: cluster.admin.get("/readyz").status_code == 200)
