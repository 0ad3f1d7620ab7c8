"""Simulated experts submit, with retries, while the server's processes are killed with SIGKILL.

    python -m benchmarks.chaos [--postgresql] [--experts 50] [--submits 10000] [--kills 30] [--seed 0]

Afterwards the database is compared with what the experts were told. The seed fixes the points, and when and
what is killed; the order in which requests meet is left to the machine. It exits with 1 if anything is amiss.
"""

import argparse
import json
import math
import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, redirect_stdout, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from tests import services
from tests.live import Instance

NAMES = ["LI4", "TE3", "TE5", "LI10", "LI11"]
RATERS = 3
API = "/api/projects/chaos/"
PATIENCE = 300
"""Seconds for which an expert keeps trying one request."""
VICTIMS = ["web process", "web process", "worker", "worker", "web server", "supervisor"]
FAULTS = ["lost", "doubled", "unasked", "overrated", "underrated", "stale_consensus", "failed_jobs", "errors"]


def set_up(targets: int, experts: int) -> None:
    """Runs inside the home. The images are rows alone, since nobody looks at them."""
    from acumark import schemes
    from projects.actions.projects import create_project
    from projects.actions.tokens import create_project_token
    from projects.models import Image, Target

    settings = {"raters": RATERS, "repeat_percent": 0, "unassisted_percent": 0}
    project = create_project("chaos", scheme=schemes.from_dict({"points": NAMES}), **settings)
    images = Image.objects.bulk_create(
        Image(project=project, name=f"{n}.jpg", sha256=f"{n:064x}", format="JPEG", width=800, height=600)
        for n in range(targets)
    )
    Target.objects.bulk_create(Target(project=project, image=image) for image in images)
    roles = ["manager", *["expert"] * experts]
    print(json.dumps([create_project_token(project, role=role).secret for role in roles]))


def read_back() -> None:
    """Runs inside the home."""
    from acumark.points import from_bytes
    from annotate.models import Annotation, Consensus, Task
    from projects.models import Job

    tasks = {(task.target_id, task.rater_id): str(task.pk) for task in Task.objects.all()}
    annotations = [
        (tasks[row.target_id, row.rater_id], row.target_id, from_bytes(row.points)[:, :2].tolist())
        for row in Annotation.objects.all()
    ]
    consensus = {row.pk: from_bytes(row.points)[:, :2].tolist() for row in Consensus.objects.all()}
    failed = Job.objects.filter(state="failed").count()
    print(json.dumps({"annotations": annotations, "consensus": consensus, "failed_jobs": failed}))


def in_home(instance: Instance, call: str) -> Any:
    code = f"import sys; sys.path.append({str(Path(__file__).parents[1])!r}); "
    code += f"from benchmarks import chaos; chaos.{call}"
    return json.loads(instance.run("manage", "shell", "--no-imports", "-c", code).stdout)


class Experts:
    def __init__(self, port: int) -> None:
        self.port = port
        self.acknowledged: dict[str, list[list[float]]] = {}
        self.retries: list[int] = []
        """The status of each failed try; 0 where there was no answer."""
        self.give_up = threading.Event()

    def call(self, token: str, path: str, body: object = None) -> Any:
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        deadline, pause = time.monotonic() + PATIENCE, 0.1
        while time.monotonic() < deadline and not self.give_up.is_set():
            status = 0
            connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
            with suppress(OSError, HTTPException), closing(connection):
                connection.request(
                    "POST" if body else "GET", path, json.dumps(body) if body else None, headers
                )
                answer = connection.getresponse()
                content, status = answer.read(), answer.status
                if status == 200:
                    return json.loads(content)
                if status < 500:
                    raise RuntimeError(f"{path} was refused with {status}: {content!r}")
            self.retries.append(status)
            time.sleep(pause := min(pause * 2, 1))
        raise RuntimeError(f"{path} got no answer")

    def work(self, token: str, chance: random.Random) -> None:
        while tasks := self.call(token, f"{API}queue/", {"count": 4})["tasks"]:
            for task in tasks:
                # Close enough that none counts as an outlier, and the consensus is the plain mean.
                places = [
                    [100 * (at + 1) + chance.random(), 300 + chance.random()] for at in range(len(NAMES))
                ]
                points = [{"name": name, "x": x, "y": y} for name, (x, y) in zip(NAMES, places, strict=True)]
                for _time in range(1 + (chance.random() < 0.05)):  # as if the answer had been lost
                    self.call(token, f"/api/tasks/{task['id']}/submit/", {"points": points})
                    self.acknowledged[task["id"]] = places


class Server:
    """`acumark serve`, and with PostgreSQL a second worker. What has no supervisor is started again here."""

    def __init__(self, instance: Instance, port: int, workers: int, stack: ExitStack) -> None:
        self.instance, self.stack = instance, stack
        self.commands = [("serve", "--port", str(port)), *[("worker",)] * (workers - 1)]
        self.processes = [stack.enter_context(instance.start(*command)) for command in self.commands]

    def revive(self) -> None:
        for at, process in enumerate(self.processes):
            if process.poll() is not None:
                self.processes[at] = self.stack.enter_context(self.instance.start(*self.commands[at]))

    def by_role(self) -> dict[str, list[psutil.Process]]:
        found = defaultdict(list)
        for started in self.processes:
            with suppress(psutil.Error):
                root = psutil.Process(started.pid)
                for process in [root, *root.children(recursive=True)]:
                    found[_role(process)].append(process)
        return found

    def kill(self, role: str, which: float) -> bool:
        with suppress(psutil.Error):
            if candidates := self.by_role()[role]:
                candidates[int(which * len(candidates))].kill()
                return True
        return False


def _role(process: psutil.Process) -> str:
    words = process.cmdline()
    if "worker" in words:
        return "worker"
    if "serve" in words:
        return "supervisor"
    parent = process.parent()
    if parent and "projects.serving.web" in parent.cmdline():
        return "helper" if "resource_tracker" in " ".join(words) else "web process"
    return "web server" if "projects.serving.web" in words else "helper"


def judge(acknowledged: dict[str, Any], stored: dict[str, Any], targets: int) -> dict[str, int]:
    by_task, by_target = defaultdict(list), defaultdict(list)
    for task, target, points in stored["annotations"]:
        by_task[task].append(points)
        by_target[target].append(points)

    def is_same(first: Any, second: Any) -> bool:
        return first is not None and np.allclose(first, second, rtol=0, atol=1e-3)

    return {
        "lost": sum(
            not any(is_same(sent, one) for one in by_task[task]) for task, sent in acknowledged.items()
        ),
        "doubled": sum(len(rows) > 1 for rows in by_task.values()),
        "unasked": len(by_task.keys() - acknowledged.keys()),
        "overrated": sum(len(rows) > RATERS for rows in by_target.values()),
        "underrated": targets - sum(len(rows) >= RATERS for rows in by_target.values()),
        "stale_consensus": sum(
            not is_same(stored["consensus"].get(str(target)), np.mean(rows, axis=0))
            for target, rows in by_target.items()
        ),
        "failed_jobs": stored["failed_jobs"],
    }


def run(
    instance: Instance, experts: int, submits: int, victims: list[str], seed: int, workers: int = 1
) -> dict[str, Any]:
    chance, targets, port = random.Random(seed), math.ceil(submits / RATERS), services.free_port()
    instance.run("jobs")  # creates the database
    manager, *tokens = in_home(instance, f"set_up({targets}, {experts})")
    # By the count of submits, so that a slow machine gets as far between kills as a fast one.
    plan = sorted((chance.randrange(1, submits), role, chance.random()) for role in victims)
    crowd, killed = Experts(port), Counter[str]()
    with ExitStack() as stack:
        server = Server(instance, port, workers, stack)
        pool = stack.enter_context(ThreadPoolExecutor(experts))
        stack.callback(crowd.give_up.set)
        crowd.call(manager, API)
        began = time.monotonic()
        crowd.retries.clear()
        work = [pool.submit(crowd.work, token, random.Random(chance.random())) for token in tokens]
        while not all(one.done() for one in work):
            if plan and len(crowd.acknowledged) >= plan[0][0] and server.kill(*plan[0][1:]):
                killed[plan.pop(0)[1]] += 1
            time.sleep(0.02)
            server.revive()
        for one in work:
            one.result()
        ended, retries = time.monotonic(), len(crowd.retries)

        def has_caught_up() -> bool:
            server.revive()
            jobs = crowd.call(manager, f"{API}jobs/")["results"]
            return not any(job["state"] in ("queued", "running") for job in jobs)

        services.wait_for(has_caught_up, PATIENCE)
        caught_up = time.monotonic()
    return {
        "acknowledged": len(crowd.acknowledged),
        "killed": dict(killed),
        "retries": retries,
        "seconds": round(ended - began),
        "seconds_to_catch_up": round(caught_up - ended, 1),
        **judge(crowd.acknowledged, in_home(instance, "read_back()"), targets),
        "errors": crowd.retries.count(500),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgresql", action="store_true", help="With Redis and a second worker.")
    for name, default in (("experts", 50), ("submits", 10_000), ("kills", 30), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    asked = parser.parse_args()
    victims = random.Random(asked.seed).choices(VICTIMS, k=asked.kills)
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack, redirect_stdout(sys.stderr):
        urls = {"DATABASE_URL": "", "BROKER_URL": "", "STORAGE_URL": ""}
        if asked.postgresql:
            database = stack.enter_context(services.postgresql("acumark"))
            urls["DATABASE_URL"] = f"postgres://acumark@127.0.0.1:{database}/acumark"
            urls["BROKER_URL"] = f"redis://127.0.0.1:{stack.enter_context(services.redis())}/0"
        instance = Instance(Path(folder, "home"), **urls)
        found = run(instance, asked.experts, asked.submits, victims, asked.seed, 1 + asked.postgresql)
    print(json.dumps(found, indent=1))
    sys.exit(any(found[fault] for fault in FAULTS))


if __name__ == "__main__":
    main()
