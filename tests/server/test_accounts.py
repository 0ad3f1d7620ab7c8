from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from projects.actions import members
from projects.models import Invitation, Membership, Project, User
from tests.live import PASSWORD


def join(link, name):
    client = Client()
    return client, client.post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def test_an_invitation_works_once_and_looking_at_it_does_not_spend_it(lab):
    link = lab.member("manager").send("POST", "invitations/", 201, role="reviewer")["url"]
    assert Client().get(link).status_code == 200
    client, answer = join(link, "王医生")
    assert answer.url == lab.url
    assert client.get(lab.url + "agreement/").status_code == 200
    assert join(link, "second")[1].status_code == 404
    assert not User.objects.filter(username="second").exists()
    assert Client().post("/account/login/", {"login": "王医生", "password": PASSWORD}).url == "/"


def test_an_expired_invitation_is_dead(lab):
    link = members.invite(lab.project, "expert")
    Invitation.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert join(link, "late")[1].status_code == 404


def test_a_member_who_tries_a_link_keeps_their_role_and_the_link(lab):
    manager, link = lab.member("manager"), members.invite(lab.project, "expert")
    assert "member already" in manager.post(link, follow=True).text
    assert Membership.objects.get().role == "manager"
    assert join(link, "guest")[1].status_code == 302


def test_only_the_newest_setup_link_makes_the_administrator():
    old, new = members.invite_administrator(), members.invite_administrator()
    assert join(old, "early")[1].status_code == 404
    join(new, "admin")
    assert User.objects.get().is_superuser
    assert members.invite_administrator() is None


def test_a_project_token_works_until_its_member_is_removed(lab):
    manager = lab.member("manager")
    token = manager.send("POST", "tokens/", 201)["token"]
    program = Client(headers={"Authorization": f"Bearer {token}"})
    assert program.get(lab.api + "releases/").status_code == 200
    assert program.get(lab.api + "images/").status_code == 403
    manager.send("DELETE", f"members/{Membership.objects.get(user__is_program=True).pk}/", 204)
    assert program.get(lab.api + "releases/").status_code == 401
    assert Client(headers={"Authorization": "Bearer wrong"}).get(lab.api).status_code == 401


def test_a_removed_manager_cannot_come_back_by_their_own_links_and_tokens(lab):
    staying, leaving = lab.member("manager"), lab.member("manager")
    link = leaving.send("POST", "invitations/", 201, role="manager")["url"]
    program = Client(
        headers={"Authorization": f"Bearer {leaving.send('POST', 'tokens/', 201, role='manager')['token']}"}
    )
    second = Client(headers={"Authorization": f"Bearer {program.post(lab.api + 'tokens/').json()['token']}"})
    staying.send("DELETE", f"members/{Membership.objects.get(user=leaving.user).pk}/", 204)
    assert [
        leaving.post(link).status_code,
        program.get(lab.api).status_code,
        second.get(lab.api).status_code,
    ] == [404, 401, 401]


def test_the_last_manager_cannot_leave(lab):
    manager = lab.member("manager")
    assert (
        "needs a manager"
        in manager.send("PUT", f"members/{Membership.objects.get().pk}/", 400, role="expert")["detail"]
    )


def test_managers_create_projects_and_experts_do_not(lab):
    lab.member().send("POST", "/api/projects/", 403, name="Mine")
    created = lab.member("manager").send("POST", "/api/projects/", 201, name="手部 穴位", scheme="forearm")
    assert (created["slug"], created["raters"], created["scheme_version"]) == ("手部-穴位", 3, 1)


@pytest.mark.parametrize(
    "body",
    [
        {"raters": 0},
        {"mm_per_px": -1},
        {"slug": "a/b"},
        {"scheme": "/etc/hostname"},
        {"scheme": {"points": []}},
    ],
)
def test_bad_settings_create_nothing(lab, body):
    assert lab.member("manager").send("POST", "/api/projects/", 400, **{"name": "New"} | body)["detail"]
    assert Project.objects.count() == 1
