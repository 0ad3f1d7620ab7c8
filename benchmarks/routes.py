"""Times every route that answers a GET, and the editor's writes, in the home that `scale` has built.

Django must be set up before this module is imported. It leaves the database as it was.
"""

import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

from django.db import transaction
from django.test import Client

from annotate.models import Consensus
from benchmarks import filling
from datasets.browsing import cards
from datasets.models import Evaluation
from projects import tallies
from projects.actions import members
from projects.models import Project, User
from tests.server.routes import patterns

RUNS = 7
WRITES = ["The editor's next", "The editor's draft", "The editor's submit"]
FILTERS = [
    "after={middle}", f"before={cards.END}", "q=nothing", "subject=S7", "attribute=view=dorsal",
    "attribute=view=nothing", "status=new", "status=started", "status=finished", "status=declined",
    "status=no-subject", "status=excluded", "rater=simulated-0", "disagreement=disputed",
    "disagreement=unsettled", "disagreement=over-10", "blur=blurred", "split=test", "split=none", "group={group}",
]  # fmt: skip
QUERIES = {
    "images": ["", *FILTERS],
    "api-images": ["", "status=finished&rater=simulated-0"],
    "compare-copies": ["with={copy}"],
    "duplicates": ["", "page=9999", "mixed"],
    "consensus": ["", "page=9999", "state=sent_back", "state=decided"],
    "agreement-images": ["", "point=P1", "rater=simulated-0", "page=9999"],
    "subjects": ["", "page=9999", "q=nothing", "consent=refused"],
    "export-preview": ["format=coco"],
}
"""By route, if it is not just asked for plainly."""

Timing = dict[str, float]


def log_in(project: Project, role: str) -> Client:
    user = User.objects.create_user(role, is_superuser=role == "manager")
    members.add_member(project, user, role)
    if role == "manager":
        members.unblind(project, user, None)
    client = Client(headers={"Host": "localhost"}, raise_request_exception=False)
    client.force_login(user)
    return client


def blanks(project: Project, task: str) -> dict[str, object]:
    """An id goes by the word before it in the address."""
    image, copy = project.images.exclude(copy_group=None).order_by("pk")[:2]
    first, second = Evaluation.objects.order_by("pk").values_list("pk", flat=True)[:2]
    return {
        "slug": project.slug, "size": "preview", "number": 1, "version": 2, "images": image.pk, "copy": copy.pk,
        "group": image.copy_group_id, "subjects": image.subject_id, "tasks": task, "evaluations": first,
        "other": second, "middle": image.pk + project.images.count() // 2,
        "review": Consensus.objects.filter(to_review=True).earliest("pk").pk,
        "jobs": project.jobs.earliest("pk").pk, "exports": project.exports.earliest("pk").pk,
    }  # fmt: skip


def addresses(values: dict[str, object]) -> Iterator[tuple[str, str]]:
    """Each one's label and URL."""

    def fill(found: re.Match[str]) -> str:
        before, name = found[1] or "", found[2]
        return before + str(values.get(before.rstrip("/") if name == "pk" else name, 1))

    for name, pattern in patterns():
        label = re.sub(r"<\w+:(\w+)>", lambda found: found[1].upper(), pattern).replace(
            "/projects/SLUG", "/…"
        )
        for query in QUERIES.get(name, [""]):
            ending = f"?{query}" if query else ""
            yield label + ending, re.sub(r"(\w+/)?<\w+:(\w+)>", fill, pattern) + ending.format(**values)


def milliseconds(send: Callable[[], Any]) -> tuple[float, int]:
    started = time.thread_time()
    answer = send()
    answer.getvalue()
    return 1000 * (time.thread_time() - started), answer.status_code


def measure(project: Project, send: Callable[[], Any]) -> Timing:
    """`first` finds nothing kept, and each of the runs behind `usual` follows a submit."""
    tallies.stamp_project(project.pk)
    (first, status), times = milliseconds(send), []
    if status >= 300:
        return {"status": status}
    for _run in range(RUNS if first < 500 else 3):
        tallies.stamp_targets([project.targets.earliest("pk").pk])
        times.append(milliseconds(send)[0])
    return {"usual": statistics.median(times), "first": first}


class Visit:
    """A manager and an expert in the project. All that they change lies in a transaction that is never committed."""

    def __init__(self) -> None:
        transaction.atomic().__enter__()
        self.project = Project.objects.get(slug=filling.SLUG)
        self.manager, self.expert = log_in(self.project, "manager"), log_in(self.project, "expert")
        self.ask = partial(self.expert.post, f"/api/projects/{filling.SLUG}/queue/", {}, "application/json")
        self.urls = dict(addresses(blanks(self.project, self.ask().json()["tasks"][0]["id"])))

    def read(self, label: str) -> Timing:
        client = self.expert if re.search(r"/tasks/|/annotate/|/recent/", label) else self.manager
        return measure(self.project, partial(client.get, self.urls[label]))

    def write(self, label: str) -> Timing:
        work = {
            "points": [{"name": name, "x": 50 + at, "y": 60 + at} for at, name in enumerate(filling.NAMES)]
        }
        times = []
        for _round in range(2 * RUNS):
            spent = [milliseconds(self.ask)]
            task = f"/api/tasks/{self.ask().json()['tasks'][0]['id']}"
            for method, name in ((self.expert.put, "draft"), (self.expert.post, "submit")):
                spent.append(milliseconds(partial(method, f"{task}/{name}/", work, "application/json")))
            assert all(status < 300 for _time, status in spent)
            times.append(spent[WRITES.index(label)][0])
        return {"usual": statistics.median(times)}


visit = cache(Visit)


def labels() -> list[str]:
    return [*visit().urls, *WRITES]


def timing(label: str) -> Timing:
    return visit().write(label) if label in WRITES else visit().read(label)
