import re
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import resolve
from django.utils import timezone

from projects.access import Can
from projects.models import Membership, Token, User
from tests.server.lab import Member
from tests.server.routes import urls

OWN = "/api/account/tokens/"
ALLOWS = {
    "pull": {Can.ENTER, Can.PULL},
    "predict": {Can.ENTER, Can.PREDICT},
    "annotate": {Can.ENTER, Can.ANNOTATE, Can.WATCH},
    "review": {Can.ENTER, Can.REVIEW, Can.WATCH},
}


class Program(Member):
    def __init__(self, lab, issued):
        Client.__init__(self, headers={"Authorization": f"Bearer {issued['token']}"})
        self.lab, self.issued = lab, issued

    def status(self, url=""):
        return self.get(url if url.startswith("/") else self.lab.api + url).status_code


def own(member, **limits):
    asked = {"name": "mine", "project": member.lab.project.slug} | limits
    return Program(member.lab, member.send("POST", OWN, 201, **asked))


def shared(member, **limits):
    return Program(member.lab, member.send("POST", "tokens/", 201, **limits))


@pytest.fixture
def released(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(2)
    lab.add_points([0], {"a": 0})
    lab.member().tasks()
    lab.run("release")
    lab.run("export", format="csv", opaque=True)
    return lab


def test_every_endpoint_holds_a_token_to_its_scope_and_its_project(released, new_lab):
    manager, elsewhere = released.member("manager"), new_lab()
    Membership.objects.create(project=elsewhere.project, user=manager.user, role="manager")
    programs = {scope: own(manager, scopes=[scope]) for scope in ALLOWS}
    stranger = own(manager, project=elsewhere.project.slug)
    checked = 0
    for url in [url for url in urls(released).values() if url.startswith((released.api, "/api/tasks/"))]:
        view = resolve(url).func.view_class
        for method in [each for each in ("get", "post", "put", "patch", "delete") if hasattr(view, each)]:
            need = getattr(view, "to_read" if method == "get" else "to_write", Can.ANNOTATE)
            assert stranger.generic(method.upper(), url).status_code == 404, (method, url)
            for scope in [scope for scope in programs if need not in ALLOWS[scope]]:
                answer = programs[scope].generic(method.upper(), url)
                assert (answer.status_code, "lacks the scope" in answer.text) == (403, True), (method, url)
                checked += 1
    assert checked > 150
    assert [programs[scope].status("releases/") for scope in ("pull", "predict")] == [200, 403]
    assert [row["slug"] for row in stranger.send("GET", "/api/projects/")["results"]] == [
        elsewhere.project.slug
    ]
    stranger.send("POST", "/api/projects/", 403, name="New")
    own(manager, project=None, scopes=["pull"]).send("POST", "/api/projects/", 403, name="New")
    assert own(manager, project=None).status(elsewhere.api) == 200
    assert stranger.status(elsewhere.url) == 302  # pages take no token


def test_a_scope_adds_nothing_to_the_role(lab):
    expert = lab.member()
    assert (
        "does not allow"
        in expert.send("POST", OWN, 400, name="x", project=lab.project.slug, scopes=["pull"])["detail"]
    )
    assert own(expert, project=None, scopes=["manage"]).status("members/") == 403
    lab.member("manager").send("POST", "tokens/", 400, role="expert", scopes=["review"])
    expert.send("POST", OWN, 400, name="It must say which project, or null")


def test_an_administrators_token_is_narrowed_too(lab, new_lab):
    program = own(Member(lab, User.objects.create_superuser("admin")), scopes=["pull"])
    assert [program.status(url) for url in ("releases/", "members/", new_lab().api)] == [200, 403, 404]


def test_pulling_with_a_narrow_token_still_unblinds_its_owner(released):
    manager = released.member("manager")
    manager.send("PATCH", "", raters=3)
    program = own(manager, scopes=["pull"])
    url = program.finish(program.send("POST", "exports/", 202))["result"]["url"]
    assert len(manager.tasks(5)) == 2
    assert (
        program.post(url.replace(".zip", "/spans/"), {"spans": [[0, 2]]}, "application/json").getvalue()
        == b"PK"
    )
    assert len(manager.tasks(5)) == 1


def test_a_narrow_token_reads_none_of_its_owners_jobs_that_can_hold_names(released):
    manager = released.member("manager")
    program, named = own(manager, scopes=["pull", "predict"]), manager.send("POST", "duplicates/", 202)
    table = SimpleUploadedFile("p.csv", b"image,point,x,y")
    sent = program.post(released.api + "imports/", {"files": table, "model": "m"}).json()
    assert [job["id"] for job in program.send("GET", "jobs/")["results"]] == [sent["id"]]
    assert own(manager, scopes=["review"]).status(named["url"]) == 200


def test_a_token_mints_none_wider_or_longer_and_takes_its_own_along(lab):
    manager = lab.member("manager")
    narrow, wide = own(manager, scopes=["pull", "predict"], days=2), own(manager, days=2)
    narrow.send("POST", OWN, 403, name="x", project=lab.project.slug, scopes=["review"])
    narrow.send("POST", OWN, 403, name="x", project=None, scopes=["pull"])
    narrow.send("POST", "tokens/", 403)
    narrow.send("DELETE", f"{OWN}{wide.issued['id']}/", 404)
    child, member = own(narrow, days=100), shared(wide, role="manager")
    assert (child.issued["scopes"], child.issued["expires"]) == (
        ["pull", "predict"],
        narrow.issued["expires"],
    )
    grandchild = shared(member)
    assert grandchild.issued["expires"] == wide.issued["expires"]
    assert len(narrow.send("GET", OWN)["results"]) == 2
    narrow.send("DELETE", f"{OWN}{narrow.issued['id']}/", 204)
    manager.send("DELETE", f"tokens/{wide.issued['id']}/", 204)
    assert [each.status() for each in (narrow, child, wide, member, grandchild)] == [401] * 5
    assert Membership.objects.get().user == manager.user


def test_expiry_and_a_last_use_that_is_seldom_written(lab):
    manager = lab.member("manager")
    program = shared(manager, days=1)
    assert program.issued["last_used"] is None
    with CaptureQueriesContext(connection) as queries:
        assert [program.status() for _each in range(3)] == [200] * 3
    assert sum(query["sql"].startswith("UPDATE") for query in queries) == 1
    (listed,) = manager.send("GET", "tokens/")["results"]
    assert listed["last_used"] and "token" not in listed
    Token.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert "expired" in program.send("GET", "", 401)["detail"]


@pytest.mark.parametrize("page", ["/account/", "team/"])
def test_a_page_makes_shows_and_revokes(lab, page):
    manager, url = lab.member("manager"), page if page.startswith("/") else lab.url + page
    form = {"token": "", "name": "<training>", "project": lab.project.pk, "days": 7}
    assert "Choose at least one" in manager.post(url, form, follow=True).text
    secret = re.search(r'value="(acumark_.*?)"', manager.post(url, form | {"scopes": "pull"}).text)[1]
    program = Program(lab, {"token": secret})
    assert (program.status("releases/"), program.post(lab.api + "imports/").status_code) == (200, 403)
    later = manager.get(url).text
    assert "&lt;training&gt;" in later and secret not in later
    manager.post(url, {"revoke": Token.objects.get().pk})
    assert program.status() == 401


def test_spans_are_the_zips_bytes_and_bad_ones_are_refused(released):
    team, url = released.member("model_team"), urls(released)["api-export-spans"]
    whole = team.get(urls(released)["api-export-file"]).getvalue()
    answer = team.post(url, {"spans": [[1, 9], [30, len(whole)]]}, "application/json")
    assert (answer.getvalue(), answer["Archive-Size"]) == (whole[1:9] + whole[30:], str(len(whole)))
    for spans in ([[5, 2]], [[0, 9], [8, 10]], [[0, len(whole) + 1]], [[-1, 2]], [[1]], [[0, 0]] * 20_000):
        team.send("POST", url, 400, spans=spans)


def test_a_token_that_expires_lets_nobody_in_for_longer(lab):
    manager, expert = lab.member("manager"), lab.member()
    lasting = shared(manager)
    for program in (own(manager, days=1), shared(manager, role="manager", days=1)):
        assert "expires" in program.send("POST", "invitations/", 403, role="manager")["detail"]
        for membership in Membership.objects.filter(
            user__username__in=[expert.user.username, lasting.issued["user"]]
        ):
            program.send("PUT", f"members/{membership.pk}/", 403, role="manager")
    assert not lab.project.invitations.exists() and lasting.status("members/") == 403


@pytest.mark.parametrize("everywhere", [False, True])
def test_a_revoked_token_takes_its_unused_invitations_along(lab, everywhere):
    manager = lab.member("manager")
    earlier = manager.send("POST", "invitations/", 201)["url"]
    program = own(manager, project=None) if everywhere else own(manager)
    narrow, link = own(manager, scopes=["pull"]), program.send("POST", "invitations/", 201)["url"]
    for revoked, statuses in [(narrow, [200, 200]), (program, [200, 404])]:
        manager.send("DELETE", f"{OWN}{revoked.issued['id']}/", 204)
        assert [Client().get(url).status_code for url in (earlier, link)] == statuses


def test_no_chain_of_tokens_grows_too_long_to_revoke(lab):
    manager = lab.member("manager")
    first = last = shared(manager, role="manager")
    for _generation in range(9):
        last = shared(last, role="manager")
    assert "at most 10" in last.send("POST", "tokens/", 400)["detail"]
    manager.send("DELETE", f"tokens/{first.issued['id']}/", 204)
    assert last.status() == 401
