"""Every request here goes to a receiver that the test starts. Address rules are tested on text alone."""

import json
import re
import time
from datetime import timedelta

import pytest
import standardwebhooks
from django.utils import timezone

from acumark.errors import Refusal
from projects.actions.webhooks import add_webhook, send_test
from projects.jobs import queueing
from projects.jobs.kinds import kind
from projects.models import Delivery, Job, User, Webhook
from projects.webhooks import addresses, delivering, events, sending
from tests.pictures import jpeg
from tests.receivers import listening
from tests.server.lab import Member


@pytest.fixture
def receiver():
    with listening() as receiver:
        yield receiver


def heard(receiver, webhook):
    delivering.deliver_due()
    reference = standardwebhooks.Webhook(webhook.secret)
    return [reference.verify(request.body, dict(request.headers)) for request in receiver.requests]


def fail_a_job(lab):
    with pytest.raises(Refusal):
        lab.run("release")


def test_a_release_is_announced_signed_and_without_names(new_lab, receiver):
    lab, other = new_lab(raters=1), new_lab()
    lab.add({"zhang.jpg": jpeg(1), "p.csv": "image,subject,rater,point,x,y\nzhang.jpg,zhang,a,LI4,20,30"})
    assert not Delivery.objects.exists()
    webhook = add_webhook(f"{receiver.url}/hook?key=1", lab.project)
    fail_a_job(other)
    release = lab.run("release")
    assert receiver.requests == []  # the job does not wait for the receiver
    project, job = {"project": lab.project.slug, "path": lab.api}, lab.project.jobs.get(kind="release")
    assert [(each["type"], each["data"]) for each in heard(receiver, webhook)] == [
        ("job.finished", project | {"job": job.pk, "kind": "release", "state": "done"}),
        ("release.ready", project | {"version": 1, "checksum": release["checksum"]}),
    ]
    assert receiver.requests[0].path == "/hook?key=1"
    assert len(heard(receiver, webhook)) == 2


def test_failed_and_lost_jobs_are_announced_and_routine_ones_are_not(lab, receiver):
    webhook = add_webhook(receiver.url)
    add_webhook(receiver.url, events=["release.ready"])
    assert kind("refresh").routine
    lab.run("refresh")
    fail_a_job(lab)
    lab.project.jobs.create(kind="import", state="running", inline=True)
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    queueing.bury_the_silent()
    told = [(each["data"]["kind"], each["data"]["state"]) for each in heard(receiver, webhook)]
    assert told == [("release", "failed"), ("import", "failed")]


def test_a_fault_in_announcing_does_not_fail_the_job(lab, receiver, monkeypatch):
    add_webhook(receiver.url)
    monkeypatch.setattr(events, "message", lambda *_arguments: Delivery(webhook=None))
    lab.add_images(1)
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}


def test_retries_back_off_keep_their_id_follow_no_redirect_and_end(lab, receiver):
    add_webhook(receiver.url)
    fail_a_job(lab)
    pauses = []
    with listening() as other:
        receiver.respond = lambda request: request.answer(307, headers={"Location": other.url})
        for _round in range(12):
            delivering.deliver_due()
            delivering.deliver_due()
            if due := Delivery.objects.get().due:
                pauses.append(due - timezone.now())
                Delivery.objects.update(due=timezone.now())
    assert (len(receiver.requests), other.requests) == (8, [])
    assert pauses == sorted(pauses) and pauses[0] > timedelta(seconds=1)
    assert len({request.headers["webhook-id"] for request in receiver.requests}) == 1
    assert Delivery.objects.values_list("state", "answer").get() == ("failed", "HTTP 307")


def test_a_message_whose_worker_died_is_sent_later_and_by_one_worker(lab, receiver):
    webhook = add_webhook(receiver.url)
    fail_a_job(lab)
    first, second = Delivery.objects.get(), Delivery.objects.get()
    assert (delivering._claim(first), delivering._claim(second)) == (True, False)
    assert heard(receiver, webhook) == []
    Delivery.objects.update(due=Delivery.objects.get().due - delivering.LEASE)
    assert len(heard(receiver, webhook)) == 1


def test_a_receiver_that_trickles_is_given_up(receiver, monkeypatch):
    def trickle(request):
        request.wfile.write(b"HTTP/1.1 200 OK\r\nSlow: ")
        for _each in range(40):
            time.sleep(0.05)
            request.wfile.write(b"a")
        request.wfile.write(b"\r\n\r\n")

    monkeypatch.setattr(sending, "SECONDS", 0.2)
    receiver.respond = trickle
    assert "No answer within" in send_test(add_webhook(receiver.url)).answer


def test_gone_turns_it_off_until_a_test_arrives_and_the_log_stays_short(lab, receiver, monkeypatch):
    webhook = add_webhook(receiver.url.replace("127.0.0.1", "localhost"))
    receiver.respond = lambda request: request.answer(410)
    for _each in range(2):
        fail_a_job(lab)
        assert len(heard(receiver, webhook)) == 1
    assert not Delivery.objects.exclude(due=None).exists()
    monkeypatch.setattr(delivering, "KEPT", 1)
    receiver.respond = lambda request: request.answer(200)
    assert [send_test(webhook)] == list(Delivery.objects.all())
    assert Webhook.objects.get().active
    assert receiver.requests[-1].headers["Host"] == f"localhost:{receiver.server_port}"


def test_the_rules_hold_when_it_is_added_and_again_at_each_delivery(receiver, monkeypatch):
    url = receiver.url.replace("127.0.0.1", "localhost")
    webhook = add_webhook(url)
    monkeypatch.setattr(addresses, "LOCAL", ())  # now the test's own receiver counts as special
    with pytest.raises(Refusal, match="special address"):
        add_webhook(url)
    assert "special address" in send_test(webhook).answer
    assert receiver.requests == []


ALLOWED = (
    "10.1.2.3 172.16.0.9 192.168.1.20 100.64.0.7 127.0.0.1 ::1 fd12::1 8.8.8.8 2606:4700::1 ::ffff:10.0.0.1"
)
REFUSED = """169.254.169.254 169.254.0.1 fe80::1 fe80::1%eth0 0.0.0.0 0.1.2.3 :: 224.0.0.1 ff02::1 255.255.255.255
    240.0.0.1 192.0.2.1 198.18.0.1 192.0.0.192 2001:db8::1 fec0::1 100.100.100.200 168.63.129.16 fd00:ec2::254
    ::ffff:169.254.169.254 64:ff9b::a9fe:a9fe 2002:a9fe:a9fe::1 ::169.254.169.254"""


def test_which_addresses_are_allowed():
    addresses.check_resolved(ALLOWED.split())
    for address in REFUSED.split():
        with pytest.raises(Refusal, match="special address"):
            addresses.check_resolved(["10.0.0.1", address])


def test_which_urls_are_allowed():
    addresses.check_url("https://ci.clinic.example:8443/hook?key=1")
    for url in ["", "ci.example", "file:///x", "http://", "http://a:b@ci.example", "http://ci.example:99999"]:
        with pytest.raises(Refusal, match="The address must"):
            addresses.check_url(url)
    for url in ["http://169.254.1.1/", "https://[fe80::1]:8443"]:
        with pytest.raises(Refusal, match="special address"):
            addresses.check_url(url)


def test_the_page_is_for_administrators_and_shows_the_secret_once(lab, receiver):
    form = {"url": receiver.url, "events": ["job.finished"]}
    manager, admin = lab.member("manager"), Member(lab, User.objects.create_superuser("admin"))
    assert [manager.get("/webhooks/").status_code, manager.post("/webhooks/", form).status_code] == [403, 403]
    assert "must begin with http" in admin.post("/webhooks/", form | {"url": "nowhere"}).text
    secret = re.search(r'value="(whsec_.*?)"', admin.post("/webhooks/", form).text)[1]
    webhook = Webhook.objects.get(secret=secret)
    page = admin.post("/webhooks/", {"test": webhook.pk}, follow=True).text
    assert "was delivered" in page and "HTTP 204" in page and secret not in page
    assert json.loads(receiver.requests[0].body)["type"] == "webhook.test"
    admin.post("/webhooks/", {"remove": webhook.pk})
    assert not Delivery.objects.exists()
