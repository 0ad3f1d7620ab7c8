"""Outages, logs, metrics, readiness, the sweep and STORAGE_URL."""

import errno
import json
import logging
import os
import sqlite3
from datetime import timedelta
from pathlib import Path

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import OperationalError, connection
from django.db.migrations.recorder import MigrationRecorder
from django.test import Client
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from config.storage import backend
from datasets.models import UploadedFile
from projects import outages, storage
from projects.jobs import presence, queueing, sweeping
from projects.models import Job
from projects.serving import logs, readiness
from tests.pictures import jpeg


@pytest.fixture
def lines(caplog):
    """Call it for the log so far, as the JSON handler writes it."""
    caplog.set_level(logging.INFO, "projects.serving")
    caplog.handler.addFilter(logs.discreet)
    yield lambda: [json.loads(logs.JsonFormatter().format(record)) for record in caplog.records]
    caplog.handler.removeFilter(logs.discreet)


def failing_with(error):
    def fail(*_arguments):
        raise error

    return connection.execute_wrapper(fail)


def test_a_lost_database_is_a_503_with_a_message_on_pages_and_in_the_api(lab, lines):
    manager = lab.member("manager")
    manager.raise_request_exception = False
    with failing_with(OperationalError("connection refused")):
        api, page = manager.get(lab.api), manager.get(lab.url)
    assert (api.status_code, page.status_code, api["Retry-After"]) == (503, 503, "5")
    assert "database does not answer" in api.json()["detail"] and api.json()["detail"][-20:] in page.text
    assert not any("trace" in line for line in lines())


def test_a_faulty_query_is_no_outage_though_sqlite_calls_it_operational():
    for statement, status in (("select * from absent", None), ("create table more (a)", 507)):
        small = sqlite3.connect(":memory:")
        small.execute("pragma max_page_count = 1")
        with pytest.raises(sqlite3.OperationalError) as caught:
            small.execute(statement)
        small.close()
        wrapped = OperationalError()
        wrapped.__cause__ = wrapped.__context__ = caught.value
        assert getattr(outages.behind(wrapped), "status", None) == status


def test_an_upload_that_fills_the_disk_leaves_none_of_its_files(lab, monkeypatch):
    manager, save, saved = lab.member("manager"), storage.AtomicStorage._save, []

    def save_one(self, name, content):
        if saved:
            raise OSError(errno.ENOSPC, "No space left on device")
        saved.append(name)
        return save(self, name, content)

    monkeypatch.setattr(storage.AtomicStorage, "_save", save_one)
    manager.raise_request_exception = False
    files = [SimpleUploadedFile(f"{seed}.jpg", jpeg(seed)) for seed in range(2)]
    assert manager.post(lab.api + "uploads/", {"files": files}).status_code == 507
    assert (default_storage.exists(saved[0]), UploadedFile.objects.exists()) == (False, False)


def test_the_log_names_the_route_and_the_user_but_no_path_and_no_errors_text(lab, lines):
    manager = lab.member("manager")
    assert manager.get(lab.api, HTTP_X_REQUEST_ID="from-the-proxy")["X-Request-ID"] == "from-the-proxy"
    wanted = {
        "request_id": "from-the-proxy",
        "route": "/api/projects/<str:slug>/",
        "user_id": manager.user.pk,
    }
    assert wanted.items() <= lines()[0].items()
    with failing_with(ValueError("Zhang San.jpg")):
        answer = Client(raise_request_exception=False).get("/join/a-secret/", HTTP_X_REQUEST_ID='"\n')
    (fault,) = (line for line in lines() if line["level"] == "error")
    assert (fault["error"], fault["request_id"]) == ("ValueError", answer["X-Request-ID"])
    assert Client(enforce_csrf_checks=True).post("/join/a-secret/").status_code == 403
    assert not any(word in json.dumps(lines()) for word in ("a-secret", "Zhang", lab.project.slug))


def test_metrics_are_off_until_there_is_a_token_and_then_need_it(lab, settings):
    assert Client().get("/metrics").status_code == 404
    settings.METRICS_TOKEN = "for-the-monitor"
    assert lab.member("manager").get("/metrics", HTTP_AUTHORIZATION="Bearer wrong").status_code == 401
    queueing.start(lab.project, "dedup")
    Job.objects.update(heartbeat=timezone.now() - timedelta(hours=1))
    text = Client().get("/metrics", HTTP_AUTHORIZATION="Bearer for-the-monitor").text
    samples = (sample for family in text_string_to_metric_families(text) for sample in family.samples)
    found = {(sample.name, *sorted(sample.labels.values())): sample.value for sample in samples}
    assert found["acumark_requests_total", "/metrics", "401", "GET"] == 1
    assert (found["acumark_jobs", "dedup", "queued"], found["acumark_jobs", "dedup", "failed"]) == (1, 0)
    assert found["acumark_job_wait_seconds", "dedup"] >= 3600


def test_readiness_names_what_is_missing(monkeypatch):
    def failed():
        answer = Client().get("/readyz")
        names = [name for name, passed in answer.json()["checks"].items() if not passed]
        assert answer.status_code == (503 if names else 200)
        return names

    monkeypatch.setattr(readiness, "FRESH_SECONDS", -1)
    assert failed() == ["worker"]
    presence.report_for_work()
    assert failed() == []
    MigrationRecorder(connection).record_applied("projects", "9999_of_a_newer_version")
    assert failed() == ["migrations"]


def test_the_sweep_takes_only_old_left_overs(lab, settings):
    lab.member("manager").post(lab.api + "uploads/", {"files": SimpleUploadedFile("a.jpg", jpeg(1))})
    folder = Path(default_storage.path(f"projects/{lab.project.pk}"))
    waiting = Path(default_storage.path(UploadedFile.objects.get().path))
    left_over = [folder / "x.partial", folder / "uploads/no-row", settings.HOME / "tmp/scratch"]
    fresh = [path.with_name(f"fresh-{path.name}") for path in left_over]
    old = [*left_over, waiting, folder / "whole"]
    for path in (*old, *fresh):
        path.touch()
    for path in old:
        os.utime(path, (0, 0))
    sweeping.sweep()
    assert [path for path in (*old, *fresh) if not path.exists()] == left_over


def test_a_bucket_needs_keys_unless_the_operator_asks_for_the_machines_role(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "environ", environment := {"ACUMARK_SECRET_KEY": "shared"})
    with pytest.raises(ImproperlyConfigured, match="AWS_ACCESS_KEY_ID"):
        backend("s3://photos", tmp_path)
    assert backend("s3://photos/a/b/?credentials=machine", tmp_path)["OPTIONS"]["location"] == "a/b"
    assert "AWS_EC2_METADATA_DISABLED" not in environment
    environment |= {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}
    backend("s3://photos", tmp_path)
    assert environment["AWS_EC2_METADATA_DISABLED"] == "true"
    assert backend(tmp_path.as_uri(), Path())["OPTIONS"] == {"location": tmp_path}
    for wrong in (
        "s3://",
        "s3://id:key@photos",
        "s3://photos?endpont=x",
        "s3://a?endpoint=b",
        "file:///absent",
    ):
        with pytest.raises(ImproperlyConfigured, match="STORAGE_URL must"):
            backend(wrong, tmp_path)
