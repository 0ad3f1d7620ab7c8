import csv
import json
from datetime import UTC, datetime

import pytest
from django.core.management import call_command
from django.db import connection, transaction
from django.http import HttpResponse
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import path

from config import urls
from projects.actions import members
from projects.audit import boundary
from projects.models import AuditEntry, Project, User
from tests.server.routes import patterns


def later_feature(request):
    if request.method == "POST":
        Project.objects.update(raters=9)
    return HttpResponse()


urlpatterns = [path("later/", later_feature, name="later"), *urls.urlpatterns]


def log(member, query=""):
    return member.send("GET", f"audit/?{query}")["results"]


def test_changes_exports_and_views_say_who_and_from_where(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(3)
    lab.add_points(range(3), {"a": 0})
    manager, image = lab.member("manager", "boss"), lab.project.images.first()
    manager.send("PATCH", "", raters=1, gold_passes=4, description="about Zhang")
    manager.send("PATCH", f"images/{image.pk}/", excluded=True, subject="Zhang")
    manager.finish(manager.send("POST", "releases/", 202))
    issued = manager.send("POST", "tokens/", 201)
    team = Client(headers={"Authorization": f"Bearer {issued['token']}"}, REMOTE_ADDR="192.0.2.7")
    url = manager.finish(team.post(lab.api + "exports/").json())["result"]["url"]
    for _again in range(3):
        assert team.get(url).getvalue() and team.get(lab.api + "images/").status_code == 403
        manager.get(f"{lab.url}images/?q=Zhang")
        manager.get(f"{lab.url}images/{image.pk}/")
    manager.send("POST", "unblind/", 204, target=None)
    manager.get(f"{lab.url}images/{image.pk}/")

    lines = log(manager)
    assert [line["action"] for line in lines if line["who"] == "boss"][::-1] == [
        "settings", "images.subject", "images.exclude", "job.start", "release", "job.end", "member", "token",
        "view.images", "view.image", "unblind", "view.points",
    ]  # fmt: skip
    by_action = {line["action"]: line for line in lines}
    assert by_action["settings"]["details"] == {"gold_passes": 4, "description": "…"}
    (download,) = [line for line in lines if line["action"] == "download"]
    assert (download["via"], download["token"], download["address"]) == ("token", issued["id"], "192.0.2.7")
    assert download["details"]["version"] == 1 and by_action["denied"]["token"] == issued["id"]
    assert by_action["job.end"]["via"] == "command" and "Zhang" not in json.dumps(lines)
    assert not any({"splits", "formats"} & line["details"].keys() for line in lines)  # these are no counts
    about = [line["action"] for line in log(manager, f"subject={lab.project.subjects.get().pk}")]
    assert about == ["view.points", "view.image", "images.exclude", "images.subject"]
    assert "Zhang" in manager.get(lab.url + "audit/").text  # from the subject's own row


def test_an_entry_shares_its_changes_fate_and_never_changes(lab):
    user, count = User.objects.create_user("wu"), AuditEntry.objects.count()
    with pytest.raises(KeyError), transaction.atomic():
        members.add_member(lab.project, user, "expert")
        assert AuditEntry.objects.count() == count + 1
        raise KeyError
    assert AuditEntry.objects.count() == count
    rows = AuditEntry.objects.all()
    for change in (rows.delete, rows[0].delete, rows[0].save, lambda: rows.update(who="")):
        with pytest.raises(TypeError, match="append-only"):
            change()


@pytest.mark.urls(__name__)
def test_a_new_route_is_logged_without_being_asked(lab):
    member = lab.member()
    member.get("/later/")
    member.post("/later/")
    assert list(AuditEntry.objects.order_by("-pk").values_list("action", "details")[:2]) == [
        ("change", {"route": "later", "tables": ["projects_project"]}),
        ("view", {"route": "later"}),
    ]
    assert boundary.OWN_ROWS | boundary.NO_PATIENT_DATA | set(boundary.VIEWS) <= {
        name for name, _ in patterns()
    }


def test_the_hot_paths_write_no_entry_and_work_betrays_no_repeat(new_lab):
    lab = new_lab(raters=1, repeat_percent=100, repeat_gap_hours=0)
    lab.add_images(2)
    manager = lab.member("manager")
    thumbnails = [f"{lab.api}images/{image.pk}/thumbnail.jpg" for image in lab.project.images.all()]
    manager.get(thumbnails[0])
    with CaptureQueriesContext(connection) as queries:
        for _round in range(3):
            (task,) = manager.tasks()
            manager.get(task["preview_url"])
            manager.submit(task)
            manager.get(thumbnails[1])
        assert queries and not [query for query in queries if "auditentry" in query["sql"]]
    manager.tasks()
    blind = log(manager, "kind=submit") + log(manager, "kind=task")
    assert [(line["image"], line["details"]) for line in blind] == [(None, {})] * 4
    assert log(manager, f"kind=submit&image={lab.project.images.first().pk}") == []
    manager.send("POST", "unblind/", 204, target=None)
    assert sorted(
        line["details"]["round"] for line in log(manager, "kind=submit") + log(manager, "kind=task")
    ) == [1, 1, 2, 2]
    first = manager.send("GET", "audit/?kind=submit&limit=2")
    assert len(manager.get(first["next"]).json()["results"]) == 1


def test_log_ins_are_for_administrators_and_tables_keep_text_as_text(lab, client, capsys):
    User.objects.create_superuser("=root", password="seven-star-hammer")
    for name, password in [("my-password", "x"), ("=root", "x"), ("=root", "seven-star-hammer")]:
        client.post("/account/login/", {"login": name, "password": password})
    rows = list(
        csv.DictReader(client.get("/api/audit.csv?kind=access").getvalue().decode("utf-8-sig").splitlines())
    )
    assert [(row["who"], row["action"]) for row in rows] == [
        ("'=root", "login"), ("'=root", "login.failed"), ("", "login.failed")
    ]  # fmt: skip
    assert "Failed to log in" in client.get("/audit/?since=2020-01-01").text
    manager = lab.member("manager")
    assert manager.get("/api/audit/").status_code == 403 and not log(manager, "who=%3Droot")

    AuditEntry.objects.all()._raw_delete("default")
    for day in (1, 2, 3):
        AuditEntry.objects.create(time=datetime(2024, 5, day, 23, tzinfo=UTC), action="view", who=str(day))
    call_command("audit", "--since", "2024-05-02", "--until", "2024-05-02", "--json")
    assert [line["who"] for line in json.loads(capsys.readouterr().out)["entries"]] == ["2"]
    call_command("consent", lab.project.slug)
    assert AuditEntry.objects.values_list("via", "project", "details").latest("pk") == (
        "command", lab.project.pk, {"command": "consent"}
    )  # fmt: skip
