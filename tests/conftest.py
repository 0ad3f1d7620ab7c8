import os
import shutil
from pathlib import Path

import pytest
from django.conf import settings as django_settings
from django.utils import translation
from filelock import FileLock
from hypothesis import settings

from acumark import weights
from tests import services
from tests.live import Instance
from tests.system.helpers import sql

ROOT = Path(__file__).parent.parent
FIRST = (
    "tests/system/test_install.py",
    "tests/system/",
    "tests/browser/",
    "tests/server/test_routes.py",
    "tests/server/test_schemathesis.py",
    "tests/server/",
)
"""Long files go first, so that workers end together. A folder stays in one piece, to keep its fixtures."""
UNFINISHED = "select 1 from projects_job where state in ('queued', 'running')"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--postgresql", action="store_true", help="Run the database tests on PostgreSQL.")
    parser.addoption("--once", action="store_true", help="Leave out what is marked for the other engine.")


def pytest_configure(config):
    config.addinivalue_line("markers", "once(engine): `make test` runs it on this database engine alone")


def is_for_the_other_engine(item):
    if not (mark := item.get_closest_marker("once")):
        return False
    wants_postgresql = mark.args == ("postgresql",) and bool(services.initdb())
    return wants_postgresql != item.config.getoption("--postgresql")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if config.getoption("--once"):
        items[:] = [item for item in items if not is_for_the_other_engine(item)]
    items.sort(key=lambda item: [not item.nodeid.startswith(start) for start in FIRST])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so there a skip means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("ACUMARK_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipped, which CI does not allow: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def english():
    """A test client's request leaves its language active."""
    translation.deactivate()


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(os.environ.get("ACUMARK_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the real test data is absent: set ACUMARK_TEST_DATA to its folder")
    return folder.resolve()


@pytest.fixture(scope="session")
def need_models():
    """Call it with names from `acumark.weights`. It fetches them, or skips the test where it cannot."""

    def need(*names):
        try:
            return [weights.path(name) for name in names]
        except weights.Unavailable as refusal:
            pytest.skip(str(refusal))

    return need


@pytest.fixture(scope="session")
def postgresql():
    with services.postgresql() as port:
        yield port


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    if request.config.getoption("--postgresql"):
        from django.db import connections

        port = request.getfixturevalue("postgresql")
        database = django_settings.DATABASES["default"]
        database.update(ENGINE="django.db.backends.postgresql", NAME="postgres", USER="acumark", OPTIONS={})
        database.update(HOST="127.0.0.1", PORT=port, TEST=database["TEST"] | {"NAME": None})
        connections["default"] = connections.create_connection("default")


@pytest.fixture
def unused(tmp_path):
    """A home that does not exist yet."""
    return Instance(tmp_path / "home")


@pytest.fixture
def instance(unused):
    """A home with an empty database, and no server running."""
    return unused.migrated()


@pytest.fixture(scope="session")
def with_demo(tmp_path_factory, worker_id):
    """Call it with an instance. The first one of a run draws the demo, which is slow, and the others get a copy."""
    own = tmp_path_factory.getbasetemp()
    drawn = (own if worker_id == "master" else own.parent) / "drawn-demo"

    def give(instance):
        with FileLock(drawn.with_suffix(".lock")):
            if drawn.exists():
                shutil.copytree(drawn, instance.home / "demo")
            else:
                # Its first start leaves jobs to the worker, and a page reloads when one of them ends.
                with instance.serve(command="demo"):
                    services.wait_for(lambda: not sql(Instance(instance.home / "demo"), UNFINISHED), 300)
                shutil.copytree(instance.home / "demo", drawn)
        return instance

    return give


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    """`acumark serve`, with a real worker, shared by the tests. Each makes a project of its own."""
    with Instance(tmp_path_factory.mktemp("live") / "home").migrated().serve() as server:
        yield server


@pytest.fixture
def small_registration(monkeypatch):
    """At half the working size, which costs a quarter. The photos of `tests.twins` hold no more detail."""
    from acumark.registration import classical, maps, stickers

    for module, name in ((maps, "SIDE"), (stickers, "LARGEST"), (classical, "TOLERANCE")):
        monkeypatch.setattr(module, name, getattr(module, name) // 2)
