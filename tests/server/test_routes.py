"""Walks every route, with every method, as every kind of caller, against `route_table.py`."""

import json
import re
from dataclasses import replace
from typing import NamedTuple

import pytest
from django.conf import settings
from django.contrib import messages
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.utils.http import urlencode

from tests.server.lab import marks
from tests.server.route_table import TABLE
from tests.server.routes import File, Use, patterns
from tests.server.world import World

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
BOOKKEEPING = re.compile(
    r'"(cache|projects_failure|projects_auditentry)"|UPDATE "django_session"|SET "last_used" ='
)
PLAIN_VALUES = {"slug", "own_slug", "size", "number", "version"}
CSRF = "c" * 32


class Outcome(NamedTuple):
    status: int
    refused: bool
    writes: list


class Walker:
    """Each request runs in a transaction that is rolled back, so that all meet the same world."""

    def __init__(self, world):
        self.world, self.client, self.faults = world, Client(enforce_csrf_checks=True), []

    def send(self, caller, pattern, use, csrf=True, **values):
        self.client.cookies.clear()
        self.client.cookies.load(
            {settings.SESSION_COOKIE_NAME: caller.session, settings.CSRF_COOKIE_NAME: CSRF}
        )
        headers = {"X-CSRFToken": CSRF * csrf, "Authorization": caller.token and f"Bearer {caller.token}"}
        values, writes = self.world.values(caller) | values, []

        def watch(execute, sql, params, many, context):
            result = execute(sql, params, many, context)
            changed = sql.startswith("INSERT") or (
                sql.startswith(("UPDATE", "DELETE")) and context["cursor"].rowcount
            )
            if changed and not BOOKKEEPING.search(sql):
                writes.append(sql[:50])
            return result

        with transaction.atomic():
            given = use.given and getattr(self.world, use.given)(caller)
            url = f"{World.template(pattern, use.fields)}?{use.query}".format(**values)
            body = {
                name: filled(value, values)
                for name, value in use.fields.items()
                if f":{name}>" not in pattern
            }
            with connection.execute_wrapper(watch):
                answer = self.request(use, url, body | (given or {}), headers)
            transaction.set_rollback(True)
        return Outcome(answer.status_code, is_refusal(answer, url), writes)

    def request(self, use, url, body, headers):
        if use.method == "GET":
            return self.client.get(f"{url}&{urlencode(body, doseq=True)}", headers=headers)
        if use.content:
            return self.client.generic(use.method, url, use.content, "image/jpeg", headers=headers)
        has_file = any(isinstance(value, SimpleUploadedFile) for value in body.values())
        if use.method == "POST" and (has_file or not url.startswith("/api/")):
            return self.client.post(url, body, headers=headers)
        return self.client.generic(
            use.method, url, json.dumps(body, default=str), "application/json", headers=headers
        )

    def expect(self, holds, *cell):
        if not holds:
            self.faults.append(" | ".join(map(str, cell)))

    def expect_refusal(self, outcome, *cell):
        self.expect(outcome.refused and not outcome.writes, "not refused", *cell, outcome)

    def cells(self, allowed):
        for name, pattern in patterns():
            for use in TABLE[name]:
                for role, caller in self.world.callers.items():
                    if may(role, pattern, use) == allowed:
                        yield caller, pattern, use, (name, use.method, list(use.fields), role)

    def denied(self):
        for caller, pattern, use, cell in self.cells(False):
            self.expect_refusal(self.send(caller, pattern, use), *cell)

    def foreign_ids(self):
        """The manager of another project sends our objects' ids to their own."""
        outsider, slug = self.world.callers["outsider"], self.world.elsewhere.project.slug
        for name, pattern in patterns():
            for use in TABLE[name]:
                blanks = re.findall(r"\{(\w+)\}", World.template(pattern, use.fields) + str(use.fields))
                if "slug" in blanks and set(blanks) - PLAIN_VALUES:
                    outcome = self.send(outsider, pattern, use, slug=slug)
                    if "ids" in use.fields:  # a selection: it comes out empty, which is no error
                        others = [sql for sql in outcome.writes if "projects_stamp" not in sql]
                        outcome = Outcome(outcome.status, True, others)
                    self.expect_refusal(outcome, name, use.method, use.fields, "own slug")

    def forged(self):
        """What another site can make a browser send: the same without a CSRF token, or as a GET."""
        caller = self.world.callers["administrator"]
        for name, pattern in patterns():
            for use in [use for use in TABLE[name] if use.method != "GET" and use.who]:
                outcome = self.send(caller, pattern, use, csrf=False)
                self.expect(
                    outcome.status == 403 and not outcome.writes, "no CSRF check", name, use.method, outcome
                )
                outcome = self.send(caller, pattern, replace(use, method="GET"))
                self.expect(not outcome.writes, "a GET writes", name, list(use.fields), outcome)

    def unlisted(self):
        """A page may answer any method as it does a GET, to those who may read it."""
        for name, pattern in patterns():
            uses = TABLE[name]
            first = uses[0] if uses else Use("GET", False, set(), {})
            for method in set(METHODS) - {use.method for use in uses}:
                for role, caller in self.world.callers.items():
                    if caller.token and not pattern.startswith("/api/"):
                        continue  # nobody, as `denied` shows
                    if method not in ("GET", "POST") and role not in ("administrator", "expert", "nobody"):
                        continue  # with no handler to reach, the most rights, few and none say it all
                    outcome = self.send(caller, pattern, replace(first, method=method))
                    if (
                        first.method == "GET"
                        and may(role, pattern, first)
                        and not pattern.startswith("/api/")
                    ):
                        self.expect(
                            outcome.status < 500 and not outcome.writes,
                            "unlisted",
                            name,
                            method,
                            role,
                            outcome,
                        )
                    else:
                        self.expect_refusal(outcome, name, method, role)

    def allowed(self):
        for caller, pattern, use, cell in self.cells(True):
            outcome = self.send(caller, pattern, use)
            self.expect(not outcome.refused and outcome.status < 400, "failed", *cell, outcome)
            if use.changes or (use.method == "GET" and not use.records):
                self.expect(bool(outcome.writes) == use.changes, "wrong effect", *cell, outcome)


def may(role, pattern, use):
    is_page = not pattern.startswith("/api/")
    return ("nobody" if is_page and role.endswith("token") else role) in use.who


def filled(value, values):
    if isinstance(value, File):
        return SimpleUploadedFile(*value)
    if isinstance(value, list):
        return [filled(each, values) for each in value]
    if isinstance(value, dict):
        return {name: filled(each, values) for name, each in value.items()}
    return values[value[1:-1]] if isinstance(value, str) and value.startswith("{") else value


def is_refusal(answer, url):
    """Pages also refuse by a message, or by leading elsewhere."""
    onward = answer.get("Location", "")
    return (
        400 <= answer.status_code < 500
        or (
            onward.startswith("/account/login/")
            and not url.startswith(("/account/logout/", "/account/reset/"))
        )
        or (onward.endswith("/annotate/") and "/feedback/" in url)
        or (answer.get("HX-Trigger") == "job-ended" and not answer.content)
        or any(message.level == messages.ERROR for message in getattr(answer.wsgi_request, "_messages", ()))
    )


def files():
    return sorted((file, file.stat().st_mtime_ns) for file in (settings.HOME / "files").rglob("*"))


def test_every_route_has_a_line_in_the_table():
    assert sorted(name for name, _pattern in patterns()) == sorted(TABLE)


@pytest.mark.once("postgresql")
def test_everyone_gets_what_the_table_gives_them_and_nothing_else(new_lab, monkeypatch):
    monkeypatch.setattr("acumark.landmarks.detect", lambda *given, **options: [])  # it needs a download
    monkeypatch.setattr("annotate.carrying._carried", lambda *given: marks())  # these photos do not match
    walker = Walker(World(new_lab))
    before = files()
    for walk in (walker.denied, walker.foreign_ids, walker.unlisted):
        walk()
    assert files() == before
    monkeypatch.setattr(default_storage, "delete", lambda path: None)  # no rollback would bring a file back
    for walk in (walker.forged, walker.allowed):
        walk()
    assert not walker.faults, "\n".join(walker.faults)
