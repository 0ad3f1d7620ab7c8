import pytest


@pytest.fixture(scope="session")
def demo_home(tmp_path_factory):
    """Shared, since drawing the demo takes longer than any test of it."""
    return tmp_path_factory.mktemp("demo") / "home"
