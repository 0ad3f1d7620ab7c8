import shutil

import pytest
from django.conf import settings

from projects.models.projects import scheme_of
from tests.server.lab import Lab, table


@pytest.fixture(autouse=True)
def database(db):
    scheme_of.cache_clear()  # ids come round again after each test's rollback


@pytest.fixture
def new_lab(tmp_path):
    def create(points=("LI4", "TE3", "TE5"), **settings):
        return Lab(tmp_path, points, **{"repeat_percent": 0, "unassisted_percent": 0} | settings)

    return create


@pytest.fixture
def lab(new_lab):
    return new_lab()


@pytest.fixture(autouse=True)
def empty_store():
    """Some tests damage stored files, and others search them all."""
    shutil.rmtree(settings.HOME / "files", ignore_errors=True)
    (settings.HOME / "files").mkdir()


@pytest.fixture
def finished(new_lab):
    """Twenty images of ten subjects, each with three raters."""
    lab = new_lab()
    lab.add_images(20)
    lab.add({"s.csv": table("image,subject", [(f"{n}.jpg", f"Patient{n // 2}") for n in range(20)])})
    lab.add_points(range(20), {"a": 0, "b": 1, "c": 5})
    return lab
