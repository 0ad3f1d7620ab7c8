import shutil

import pytest
from django.conf import settings

from projects.models.projects import scheme_of
from tests.server.lab import Lab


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
