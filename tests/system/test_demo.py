import pytest

from tests.live import Instance
from tests.services import free_port
from tests.system.helpers import enter_demo, sql


@pytest.fixture(scope="module")
def demo(tmp_path_factory, with_demo):
    """Started by someone whose environment points at a real server's data."""
    home = tmp_path_factory.mktemp("demo") / "home"
    Instance(home).migrated().run("create", "real")
    nowhere = f"127.0.0.1:{free_port()}"
    variables = {"DATABASE_URL": f"postgres://{nowhere}/real", "ACUMARK_PUBLIC_URL": "https://clinic.test"}
    variables |= dict.fromkeys(["BROKER_URL", "CELERY_BROKER_URL"], f"redis://{nowhere}")
    with with_demo(Instance(home, **variables)).serve(command="demo") as server:
        yield server


def test_the_demo_keeps_to_its_own_home_database_and_broker(demo):
    assert demo.url.startswith("http://127.0.0.1:")
    assert "/join/" not in demo.process.log.read_text()
    assert sql(demo.instance, "select slug from projects_project") == [("real",)]
    assert sql(Instance(demo.instance.home / "demo"), "select slug from projects_project") == [("demo",)]
    manager, _answer = enter_demo(demo, "manager")
    assert manager.job("/api/projects/demo/duplicates/")["groups"]


def test_the_demo_says_what_it_is_made_of_and_ranks_its_locators(demo):
    team, _answer = enter_demo(demo, "model_team")
    card = team.get("/api/projects/demo/releases/1/").json()["card"]
    assert "hands are drawn by a program and the raters are simulated" in card
    board = team.get("/api/projects/demo/evaluations/").json()["results"]
    assert {(row["name"], row["flagged"]) for row in board} == {("sift", False), ("mean-shape", False)}


@pytest.mark.parametrize("role", ["manager", "expert", "reviewer", "model_team"])
def test_one_click_enters_as_each_role(demo, role):
    client, answer = enter_demo(demo, role)
    assert f'value="{role}"' in demo.client().get("/account/login/").text
    assert client.get(answer.headers["Location"], follow_redirects=True).status_code == 200
    assert f"demo-{role}".replace("_", "-") in client.get("/account/").text
    assert client.get("/projects/demo/team/").status_code == (200 if role == "manager" else 403)


def test_no_one_enters_through_a_proxy_or_under_another_name(demo):
    assert demo.client().get("/demo/enter/").status_code == 200
    assert demo.client().get("/demo/enter/", headers={"X-Forwarded-For": "127.0.0.9"}).status_code == 404
    assert demo.client().get("/demo/enter/", headers={"Host": "elsewhere.test"}).status_code == 400
