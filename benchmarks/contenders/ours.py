"""Acumark, as `acumark serve` runs it. Its data is made by this process, in the same home."""

import itertools
import os
import time
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path
from typing import Any

import django
from django.apps import apps
from playwright.sync_api import Page

from benchmarks import exporting
from benchmarks.contenders.base import Contender, Places, Refused, User
from tests.browser.editor import Stage
from tests.browser.editor_study import proposals_table
from tests.services import wait_for

ROOT = Path(__file__).parents[2]
SHIPPED = ["acumark", "annotate", "config", "datasets", "prescriptions", "projects", "templates", "locale"]
SHIPPED += ["frontend/dist"]
SIZE, PHOTO = (320, 240), (1600, 1200)
CSRF = "x" * 32


class Acumark(Contender):
    name, health, submit_key = "Acumark", "/healthz", "Enter"
    shown_task = "document.querySelector('#stage')?.dataset.task"

    def __init__(self, folder: Path, program: Path) -> None:
        super().__init__(folder)
        self.program = program
        self.numbers = itertools.count()

    def command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        return [self.program, "serve", "--port", str(self.port)], {"ACUMARK_HOME": str(self.folder / "home")}

    def rows(self, model: str) -> Any:
        """Django is set up only now, so that the first start finds no home."""
        if not apps.ready:
            os.environ.update(
                ACUMARK_HOME=str(self.folder / "home"), DJANGO_SETTINGS_MODULE="config.settings"
            )
            django.setup()
        return apps.get_model(model).objects

    def settle(self) -> None:
        wait_for(lambda: not self.rows("projects.Job").filter(state__in=["queued", "running"]).exists(), 300)

    def installed_bytes(self) -> int:
        """Its files and the locked libraries, which are all that locators need, with their bytecode."""
        files = {file for name in SHIPPED for file in (ROOT / name).rglob("*")}
        locked = (ROOT / "requirements/run.txt").read_text().splitlines()
        names = {line.partition("==")[0].lower() for line in locked}
        for package in metadata.distributions():
            if package.name.lower().replace("_", "-") in names:
                files |= {Path(str(file.locate())) for file in package.files or ()}
        files |= {Path(util.cache_from_source(str(file))) for file in files if file.suffix == ".py"}
        return sum(file.stat().st_size for file in files if file.is_file())

    def _new_slug(self) -> str:
        self.settle()
        return f"p{next(self.numbers)}"

    def project(self, count: int, finished: bool = False) -> str:
        slug = self._new_slug()
        if finished:
            exporting.build(slug, count, SIZE)
        else:
            from benchmarks import filling

            filling.bare_project(count, slug, raters=1, with_files=False)
        return slug

    def photo_project(self, photos: Sequence[bytes], points: Places, proposed: bool) -> str:
        (folder := self.folder / (slug := self._new_slug())).mkdir()
        from acumark import schemes
        from projects.actions.projects import create_project
        from projects.management.base import run_here

        names = [f"{number}.jpg" for number in range(len(photos))]
        for name, data in zip(names, photos, strict=True):
            (folder / name).write_bytes(data)
        settings: dict[str, Any] = {"raters": 1, "repeat_percent": 0, "unassisted_percent": 0}
        project = create_project(slug, scheme=schemes.from_names(list(points)), **settings)
        run_here(project, "import", paths=[str(folder)])
        if proposed:
            table = folder / "proposals.csv"
            table.write_text(proposals_table(dict.fromkeys(names, _in_pixels(points, PHOTO))))
            run_here(project, "import", paths=[str(table)], model="model")
        self.settle()
        return slug

    def user(self, project: str, role: str = "expert") -> User:
        from django.test import Client

        from projects.actions.members import add_member

        user = self.rows("projects.User").create_user(f"{role}-{next(self.numbers)}")
        add_member(self.rows("projects.Project").get(slug=project), user, role)
        (client := Client()).force_login(user)
        cookies = {name: cookie.value for name, cookie in client.cookies.items()}
        return User(self.port, cookies | {"acumark_csrf": CSRF}, {"X-CSRFToken": CSRF})

    def annotate(self, user: User, project: str, points: Places) -> None:
        tasks = user.call(f"/api/projects/{project}/queue/", {})["tasks"]
        if not tasks:
            raise Refused("No image is left.")
        marks = [{"name": name, "x": x, "y": y} for name, (x, y) in _in_pixels(points, SIZE).items()]
        user.call(f"/api/tasks/{tasks[0]['id']}/submit/", {"points": marks, "seconds": 30})

    def stored(self, project: str) -> list[int]:
        from acumark.points import from_bytes, placed

        rows = self.rows("annotate.Annotation").filter(target__project__slug=project)
        return [int(placed(from_bytes(data)).sum()) for data in rows.values_list("points", flat=True)]

    def page_path(self, project: str) -> str:
        return f"/projects/{project}/images/"

    def export(self, user: User, project: str) -> bytes:
        self.rows("datasets.Export").all().delete()
        job = user.call(f"/api/projects/{project}/exports/", {"format": "coco", "images": False})
        while job["state"] in ("queued", "running"):
            time.sleep(0.03)
            job = user.call(job["url"])
        return user.fetch(job["result"]["url"])

    def editor_path(self, project: str) -> str:
        return f"/projects/{project}/annotate/"

    def place(self, page: Page, points: Places) -> int:
        stage = Stage(page)
        for x, y in _in_pixels(points, PHOTO).values():
            stage.click(x, y)
        return len(points)


def _in_pixels(points: Places, size: tuple[int, int]) -> Places:
    return {name: (x * size[0], y * size[1]) for name, (x, y) in points.items()}
