"""Label Studio's open edition, in a virtual environment of its own, on loopback, and kept from calling out."""

import itertools
import shutil
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import httpx
from platformdirs import user_cache_path
from playwright.sync_api import Page

from benchmarks.contenders.base import Contender, Places, User, places

VERSION = "1.23.2"
CACHE = user_cache_path("acumark") / f"label-studio-{VERSION}"
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
}
BLOCKED_IN_BROWSER = ["*heidi-tips*"]
"""It would make the server contact GitHub."""
TOKEN, PASSWORD = "benchmark-on-loopback", "plum-blossom-needle"


def install(python: str) -> None:
    if not (found := shutil.which(python)):
        raise SystemExit(f"Label Studio needs Python 3.12, and {python} is not there. Name it with --python.")
    subprocess.run([found, "-m", "venv", "--clear", CACHE], check=True)
    subprocess.run([CACHE / "bin/pip", "install", "--quiet", f"label-studio=={VERSION}"], check=True)


class LabelStudio(Contender):
    name, health, submit_key = "Label Studio", "/health/", "Control+Enter"
    shown_task = """window.Htx && !Htx.isLoading && Htx.task
        && Htx.annotationStore.selected?.objects[0]?.currentImageEntity?.imageLoaded && Htx.task.id"""

    def __init__(self, folder: Path, environment: Path) -> None:
        super().__init__(folder)
        self.environment, self.numbers = environment, itertools.count()
        self.admin = User(self.port, {}, {"Authorization": f"Token {TOKEN}"})
        self.has_admin = False

    def command(self) -> tuple[Sequence[str | Path], dict[str, str]]:
        options = ["--no-browser", "--internal-host", "127.0.0.1", "--port", str(self.port)]
        options += ["--data-dir", str(self.folder / "data"), "--log-level", "ERROR"]
        if not self.has_admin:
            options += ["--username", "admin@example.org", "--password", PASSWORD]
            options += ["--enable-legacy-api-token", "--user-token", TOKEN]
        self.has_admin = True
        return [self.environment / "bin/label-studio", "start", *options], QUIET

    def installed_bytes(self) -> int:
        files = (file for file in (self.environment / "lib").rglob("*") if not file.is_symlink())
        return sum(file.stat().st_size for file in files if file.is_file())

    def _create(self, points: Places) -> str:
        labels = "".join(f'<Label value="{name}" model_index="{at}"/>' for at, name in enumerate(points))
        config = f"""<View><KeyPointLabels name="points" toName="image">{labels}</KeyPointLabels>
            <Image name="image" value="$image"/></View>"""
        body = {"title": f"Project {next(self.numbers)}", "label_config": config, "is_published": True}
        return str(self.admin.call("/api/projects/", body)["id"])

    def project(self, count: int, finished: bool = False) -> str:
        """Its tasks hold an image's address, which these rows of the table never fetch."""
        project = self._create(points := places(43))
        work = {"annotations": [{"result": _result(points)}]} if finished else {}
        for first in range(0, count, 500):
            numbers = range(first, min(first + 500, count))
            tasks = [{"data": {"image": f"/data/upload/{number}.jpg"}, **work} for number in numbers]
            self.admin.call(f"/api/projects/{project}/import", tasks)
        return project

    def photo_project(self, photos: Sequence[bytes], points: Places, proposed: bool) -> str:
        project = self._create(points)
        files = [(f"{number}.jpg", (f"{number}.jpg", data)) for number, data in enumerate(photos)]
        with httpx.Client(base_url=self.url, headers=self.admin.headers, trust_env=False, timeout=300) as api:
            api.post(f"/api/projects/{project}/import", files=files).raise_for_status()
            if proposed:
                for task in self.admin.call(self.page_path(project))["tasks"]:
                    guess = {"task": task["id"], "result": _result(points), "model_version": "model"}
                    self.admin.call("/api/predictions/", guess)
                api.patch(f"/api/projects/{project}/", json={"model_version": "model"}).raise_for_status()
        return project

    def user(self, project: str, role: str = "expert") -> User:
        """The open edition has no roles."""
        with httpx.Client(base_url=self.url, trust_env=False, timeout=300) as browser:
            browser.get("/user/signup/").raise_for_status()
            form = {"email": f"{role}-{next(self.numbers)}@example.org", "password": PASSWORD}
            browser.post("/user/signup/", data=form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
            return User(self.port, dict(browser.cookies), {"X-CSRFToken": browser.cookies["csrftoken"]})

    def annotate(self, user: User, project: str, points: Places) -> None:
        task = user.call(f"/api/projects/{project}/next/")
        user.call(f"/api/tasks/{task['id']}/annotations/", {"result": _result(points), "lead_time": 30})

    def stored(self, project: str) -> list[int]:
        tasks = self.admin.call(f"/api/projects/{project}/export?exportType=JSON")
        return [len(annotation["result"]) for task in tasks for annotation in task["annotations"]]

    def page_path(self, project: str) -> str:
        return f"/api/tasks?project={project}&page=1&page_size=100"

    def export(self, user: User, project: str) -> bytes:
        return user.fetch(f"/api/projects/{project}/export?exportType=COCO&download_resources=false")

    def editor_path(self, project: str) -> str:
        return f"/projects/{project}/data?labeling=1"

    def place(self, page: Page, points: Places) -> int:
        box = page.locator(".konvajs-content").first.bounding_box()
        assert box, "The image is not on show."
        for name, (x, y) in points.items():
            page.locator(".lsf-label__text").get_by_text(name, exact=True).click()
            page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])
            time.sleep(0.5)  # or two clicks would be a double click
        return 2 * len(points)


def _result(points: Places) -> list[dict[str, Any]]:
    common = {"from_name": "points", "to_name": "image", "type": "keypointlabels"}
    size = {"original_width": 1600, "original_height": 1200, "image_rotation": 0}
    return [
        {"id": name, "value": {"x": 100 * x, "y": 100 * y, "width": 0.3, "keypointlabels": [name]}}
        | common
        | size
        for name, (x, y) in points.items()
    ]
