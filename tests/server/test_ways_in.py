"""Limits on guessing, password resets, switching accounts off, and second factors."""

import re
from datetime import timedelta

import pytest
from allauth.mfa.models import Authenticator
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from acumark.errors import Refusal
from projects.actions import accounts, members, tokens
from projects.models import Failure, PasswordReset, User
from projects.security import extra
from tests.codes import Phone, recovery_codes
from tests.live import PASSWORD
from tests.server.lab import Member

NEW = {"new_password1": "seven-star-hammer", "new_password2": "seven-star-hammer"}


@pytest.fixture
def user():
    return User.objects.create_user("wang", password=PASSWORD)


@pytest.fixture
def admin():
    return Member(None, User.objects.create_superuser("admin"))


def log_in(client, password=PASSWORD, name="wang", address="10.0.0.1"):
    return client.post("/account/login/", {"login": name, "password": password}, REMOTE_ADDR=address)


def logged_in(password=PASSWORD):
    log_in(client := Client(), password)
    return client


def is_in(client):
    return client.get("/account/").status_code == 200


def bearer(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def enrol(client):
    phone = Phone(client.get("/account/code/on/").text)
    page = client.post("/account/code/on/", {"code": phone.code()}, follow=True)
    return phone, recovery_codes(page.text)


def test_one_address_cannot_guess_on_nor_shut_the_account_for_others(user, client):
    for name in ("wang", "WANG", "Wang", "wanG", "wAng"):
        assert "Too many" not in log_in(client, "wrong", name).text
    written = Failure.objects.count()
    assert "Too many" in log_in(client).text
    assert "Too many" in log_in(client, "wrong").text
    assert Failure.objects.count() == written
    assert log_in(Client(), address="10.0.0.2").status_code == 302
    Failure.objects.update(expires=timezone.now())
    assert log_in(client).status_code == 302


def test_many_addresses_cannot_guess_on_nor_shut_out_a_known_browser(user, client):
    tablet = logged_in()
    tablet.post("/account/logout/")
    for number in range(30):
        log_in(client, "wrong", address=f"10.0.1.{number}")
    assert "Too many" in log_in(client, address="10.0.2.1").text
    assert log_in(tablet).status_code == 302


def test_a_stranger_on_the_clinics_address_does_not_shut_out_its_tablets(user, client):
    User.objects.create_user("stranger", password=PASSWORD)
    log_in(client, name="stranger")  # which makes the browser known for that account alone
    tablet = logged_in()
    for each in (client, tablet):
        each.post("/account/logout/")
    for number in range(10):
        log_in(client, "wrong", f"guess{number}")
    assert "Too many" in log_in(client).text
    assert log_in(tablet).status_code == 302


def test_a_known_browser_has_a_limit_too(user):
    tablet = logged_in()
    tablet.post("/account/logout/")
    for _attempt in range(10):
        log_in(tablet, "wrong")
    assert "Too many" in log_in(tablet).text


def test_wrong_links_and_tokens_are_limited_and_right_ones_cost_no_write(lab, user, client):
    token, links = tokens.create_token(user, "mine", None).secret, [members.invite(lab.project, "expert")]
    links.append(accounts.start_reset(user))
    right, wrong = bearer(token), bearer("wrong")
    right.get("/api/projects/")

    def guesses():
        answers = client.get("/join/wrong/"), client.get("/account/reset/wrong/"), wrong.get("/api/projects/")
        return [answer.status_code for answer in answers]

    assert [guesses() for _round in range(8)][::7] == [[404, 404, 401], [429, 429, 429]]
    with CaptureQueriesContext(connection) as queries:
        assert right.get("/api/projects/").status_code == 200
        assert {query["sql"].split()[0] for query in queries} == {"SELECT"}
    assert [client.get(link).status_code for link in links] == [200, 200]


def test_a_name_that_would_be_another_users_rater_is_taken(lab, client):
    lab.member(name="Élise")
    fields = {"username": "élise", "password1": PASSWORD, "password2": PASSWORD}
    assert "already exists" in client.post(members.invite(lab.project, "expert"), fields).text


def test_a_reset_link_works_once_ends_sessions_and_lifts_the_limit(user, admin, client):
    before = logged_in()
    for _attempt in range(5):
        log_in(client, "wrong")
    pages = [admin.post("/accounts/", {"reset": user.pk}).text for _twice in range(2)]
    old, link = (re.search(r'/account/reset/[^"]+', page)[0] for page in pages)
    assert link.split("/")[3] not in str(PasswordReset.objects.values().get())
    assert [client.get(old).status_code, client.get(link).status_code, is_in(before)] == [404, 200, True]
    assert "too common" in client.post(link, dict.fromkeys(NEW, "password")).text
    assert client.post(link, NEW).url == "/account/login/"
    assert [is_in(client), is_in(before), client.post(link, NEW).status_code] == [False, False, 404]
    assert [is_in(logged_in()), is_in(logged_in(NEW["new_password1"]))] == [False, True]


def test_a_reset_link_expires(user, client):
    link = accounts.start_reset(user)
    PasswordReset.objects.update(expires=timezone.now() - timedelta(seconds=1))
    assert client.post(link, NEW).status_code == 404


def test_switching_off_ends_every_way_in_for_good(lab, user, admin):
    members.add_member(lab.project, user, "manager")
    session, idle = logged_in(), logged_in()
    made = tokens.create_token(user, "own", None), tokens.create_project_token(lab.project, maker=user)
    kept = tokens.create_project_token(lab.project, maker=admin.user)
    programs = [bearer(issued.secret) for issued in (*made, kept)]
    links = [members.invite(lab.project, "manager", user), accounts.start_reset(user)]

    admin.post("/accounts/", {"off": user.pk})
    assert not is_in(session)
    assert log_in(Client()).url == "/account/inactive/"
    assert "Switch it on first" in admin.post("/accounts/", {"reset": user.pk}, follow=True).text

    admin.post("/accounts/", {"on": user.pk})
    assert not is_in(idle)
    assert [program.get(lab.api).status_code for program in programs] == [401, 401, 200]
    assert [Client().get(link).status_code for link in links] == [404, 404]
    assert logged_in().get(lab.url).status_code == 200


def test_the_only_administrator_stays(admin):
    with pytest.raises(Refusal, match="only administrator"):
        accounts.switch_off(admin.user)


def test_a_second_factor_is_asked_for_and_each_code_works_once(user):
    elsewhere, client = logged_in(), logged_in()
    phone, codes = enrol(client)
    assert [is_in(client), is_in(elsewhere), len(set(codes))] == [True, False, 10]
    assert phone.key not in str(list(Authenticator.objects.values()))
    for code in (phone.code(1), codes[0]):
        for works in (True, False):
            client = logged_in()
            assert not is_in(client)
            assert client.get("/api/projects/").status_code == 401
            assert client.post("/account/code/").status_code == 302
            client.post("/account/code/", {"code": code})
            assert is_in(client) == works


def test_wrong_codes_are_limited_across_log_ins(user):
    phone, _codes = enrol(logged_in())
    for _attempt in range(5):
        logged_in().post("/account/code/", {"code": "wrong"})
    assert "Too many" in logged_in().post("/account/code/", {"code": phone.code(1)}).text


def test_only_an_administrator_takes_a_second_factor_away(user, admin, client, settings, monkeypatch):
    phone, codes = enrol(logged_in())
    client.post(accounts.start_reset(user), dict.fromkeys(NEW, PASSWORD))
    assert not is_in(logged_in())
    with monkeypatch.context() as lost:
        lost.setattr(extra, "is_installed", lambda: False)
        assert "install it" in logged_in().post("/account/code/", {"code": codes[0]}).text
    admin.post("/accounts/", {"remove_second_factor": user.pk})
    assert is_in(logged_in())

    phone, _codes = enrol(logged_in())
    settings.SECRET_KEY = "another"
    assert "Incorrect code" in logged_in().post("/account/code/", {"code": phone.code(1)}).text


def test_an_old_session_confirms_before_it_changes_the_second_factor(user):
    client = Member(None, user)
    confirm = client.get("/account/code/on/").url
    assert confirm.startswith("/account/confirm/")
    assert client.post(confirm, {"password": "wrong"}).status_code == 200
    assert client.post(confirm, {"password": PASSWORD}).url == "/account/code/on/"
    enrol(client)
    assert Member(None, user).post("/account/code/off/").url.startswith("/account/confirm/")
    assert client.post("/account/code/off/").url == "/account/"
    assert not Authenticator.objects.exists()
