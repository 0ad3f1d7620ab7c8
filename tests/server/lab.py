"""A project in the test database, worked through the functions and endpoints that users reach."""

import itertools
import json

from django.test import Client

from acumark import schemes
from projects.actions import members
from projects.actions.projects import create_project
from projects.jobs.worker import run_job
from projects.management.base import run_here
from projects.models import Job, User
from tests.pictures import jpeg

numbers = itertools.count(1)


def table(header, rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


def marks(shift=0, names=("LI4", "TE3", "TE5")):
    return [
        {"name": name, "x": 20 + 40 * at + shift, "y": 30 + 30 * at, "visibility": 2}
        for at, name in enumerate(names)
    ]


class Lab:
    def __init__(self, folder, points, **settings):
        scheme = points if isinstance(points, dict) or not points else {"points": list(points)}
        self.project = create_project(
            f"lab{next(numbers)}", scheme=scheme and schemes.from_dict(scheme), **settings
        )
        self.folder = folder
        self.api, self.url = f"/api/projects/{self.project.slug}/", f"/projects/{self.project.slug}/"

    def new_folder(self, files=()):
        folder = self.folder / f"folder{next(numbers)}"
        for name, content in dict(files).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder

    def run(self, kind, **params):
        result = run_here(self.project, kind, **params).result
        self.work_off()
        self.project.refresh_from_db()
        return result

    def work_off(self):
        """Run the waiting jobs as the worker's task does."""
        while job := Job.objects.filter(state="queued").last():
            run_job(job.pk)

    def add(self, files, **params):
        return self.run("import", paths=[str(self.new_folder(files))], **params)

    def add_images(self, count, start=0):
        assert (
            self.add({f"{number}.jpg": jpeg(number) for number in range(start, start + count)})["images"]
            == count
        )

    def add_points(self, images, shifts):
        """`shifts` maps each rater to how far right of the usual places they click."""
        rows = [
            (f"{image}.jpg", rater, mark["name"], mark["x"], mark["y"])
            for image in images
            for rater, shift in shifts.items()
            for mark in marks(shift)
        ]
        assert self.add({"points.csv": table("image,rater,point,x,y", rows)})["skipped"] == []

    def export(self, format="coco", **params):
        folder = self.new_folder()
        self.run("export", folder=str(folder), format=format, **params)
        return folder

    def coco(self, split="all", **params):
        return json.loads((self.export(**params) / f"annotations/{split}.json").read_text())

    def member(self, role="expert", name=None):
        user = User.objects.create_user(name or f"{role}{next(numbers)}")
        members.add_member(self.project, user, role)
        return Member(self, user)


class Member(Client):
    def __init__(self, lab, user):
        super().__init__()
        self.lab, self.user = lab, user
        self.force_login(user)

    def send(self, method, url, /, status=200, **body):
        url = url if url.startswith("/") else self.lab.api + url
        answer = self.generic(method, url, json.dumps(body), "application/json")
        assert answer.status_code == status, answer.content
        return answer.json() if answer.content else None

    def tasks(self, count=1, **body):
        return self.send("POST", "queue/", count=count, **body)["tasks"]

    def submit(self, task, points=None, status=200, **body):
        return self.send("POST", f"/api/tasks/{task['id']}/submit/", status, points=points or marks(), **body)

    def finish(self, started):
        """The job that this answer started, once it has run."""
        self.lab.work_off()
        return self.send("GET", started["url"])
