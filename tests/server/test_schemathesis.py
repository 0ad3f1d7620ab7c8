"""Schemathesis makes requests for every operation of the OpenAPI document, and judges the answers."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from random import Random

import hypothesis
import pytest
import requests
import schemathesis
from django.core.files.storage import default_storage
from django.db import transaction
from django.test import Client
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.errors import FailureGroup
from schemathesis.specs.openapi import checks

from projects.actions import tokens
from projects.models import Webhook
from tests.mutations import LENGTH, SEED
from tests.server.lab import marks
from tests.server.route_table import TABLE
from tests.server.routes import File, patterns
from tests.server.test_openapi import blanked
from tests.server.test_routes import filled
from tests.server.world import World

pytestmark = pytest.mark.once("postgresql")

ROLES = ("manager", "expert", "model team")
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
BOUNDARY_CASES, RANDOM_CASES = 12 * LENGTH, 2 * LENGTH
DOCUMENTS = ("scheme", "rules")
"""Read as their files are, in which any number or flag may be written as text."""


class Tester:
    __test__ = False

    def __init__(self, world):
        self.world, self.client, self.random = world, Client(), Random(SEED)
        self.routes = {blanked(pattern): (pattern, TABLE[name]) for name, pattern in patterns()}
        self.tokens = {}
        for role in (*ROLES, "administrator"):
            issued = tokens.create_token(world.callers[role].user, "all", None)
            self.tokens[role], world.callers[role].own["own_token"] = issued.secret, issued.token.pk
        self.faults, self.statuses = {}, defaultdict(list)

    def test(self, operation):
        pattern, uses = self.routes[blanked(operation.path)]
        use = next(use for use in uses if use.method == operation.method.upper())
        allowed = [role for role in ROLES if role in use.who] or ["administrator"]
        for role in self.tokens:
            self.check(self.known_good(operation, use, role), pattern, use, role)
        for case in [*boundary_cases(operation, self.random), *random_cases(operation)]:
            self.check(case, pattern, use, self.random.choice(allowed), mix=True)

    def values(self, role):
        return json.loads(json.dumps(self.world.values(self.world.callers[role]), default=str))

    def fields(self, pattern, use, role):
        given = {name: value for name, value in use.fields.items() if f":{name}>" not in pattern}
        return {
            name: value.content if isinstance(value, File) else filled(value, self.values(role))
            for name, value in given.items()
        }

    def known_good(self, operation, use, role):
        case = operation.Case(query=dict(part.split("=") for part in use.query.split("&") if part))
        if use.content:
            case.body, case.media_type = use.content, "image/jpeg"
        elif operation.body:
            case.body = self.fields(self.routes[blanked(operation.path)][0], use, role)
            has_file = any(isinstance(value, bytes) for value in case.body.values())
            case.media_type = "multipart/form-data" if has_file else "application/json"
            if "files" in case.body:
                case.body["files"] = [case.body["files"]]
        return case

    def check(self, case, pattern, use, role, mix=False):
        """Generated ids and names are seldom real, so most are replaced by ones that are."""
        good = self.fields(pattern, use, role)
        if not mix or self.random.random() < 0.9:
            path = World.template(pattern, use.fields).format(**self.values(role))
            parts = zip(re.split("[/.]", case.path), re.split("[/.]", path), strict=True)
            case.path_parameters = {
                name[1:-1]: int(value) if value.isdecimal() else value for name, value in parts if "{" in name
            }
        body = case.body if isinstance(getattr(case, "body", None), dict) else {}
        if mix and body and case.media_type == "application/json":
            real = {name: value for name, value in good.items() if not isinstance(value, bytes)}
            case.body = body = body | {name: real[name] for name in real if self.random.random() < 0.7}
        must_refuse = [] if may_be_taken(case, body, good) else [checks.negative_data_rejection]
        try:
            answer = self.send(case, use, role)
            self.statuses[case.operation.label].append(answer.status_code)
            case.validate_response(answer, CHECKS + must_refuse)
        except FailureGroup as group:
            for failure in group.exceptions:
                self.note(case, role, failure.title, failure.message)
        except Exception as error:
            self.note(case, role, type(error).__name__, error)

    def note(self, case, role, title, detail):
        text = f"{case.operation.label} as {role}: {title}: {str(detail)[:300]!a}\n    {case!a:.500}"
        self.faults.setdefault((case.operation.label, title), text)

    def send(self, case, use, role):
        """In this process, and in a transaction that is rolled back: no job runs, and nothing is sent out."""
        parts = case.as_transport_kwargs(base_url="http://testserver")
        request = requests.Request(**parts).prepare()
        with transaction.atomic():
            if use.given:
                getattr(self.world, use.given)(self.world.callers[role])
            answer = self.client.generic(
                request.method,
                request.path_url,
                request.body or b"",
                request.headers.get("Content-Type", ""),
                headers={"Authorization": f"Bearer {self.tokens[role]}"},
            )
            content = answer.getvalue()
            transaction.set_rollback(True)
        headers = {name: [value] for name, value in answer.items()}
        return schemathesis.Response(answer.status_code, headers, content, request, elapsed=0, verify=False)


def may_be_taken(case, body, good):
    """Where Schemathesis may call a request invalid that the server is right to take."""
    has_document = any(
        isinstance(body.get(name), dict) and body[name] != good.get(name) for name in DOCUMENTS
    )
    has_empty_field = case.media_type == "multipart/form-data" and (not body or "" in body.values())
    has_unknown_parameter = not set(case.query or ()) <= {each.name for each in case.operation.query}
    return has_document or has_empty_field or has_unknown_parameter


def boundary_cases(operation, random):
    """Schemathesis's coverage phase: each bound, type and choice of each field, met and broken."""
    modes, schema = list(GenerationMode), operation.schema
    found = schema.iter_coverage_cases(
        operation, generation_modes=modes, generation_config=schema.config.generation
    )
    cases = [case for case in found if case.method == operation.method.upper()]
    return random.sample(cases, min(len(cases), BOUNDARY_CASES))


def random_cases(operation):
    cases = []
    for mode in GenerationMode if operation.body or operation.query else ():

        @hypothesis.seed(SEED)
        @hypothesis.settings(
            max_examples=RANDOM_CASES,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(operation.as_strategy(mode))
        def collect(case):
            cases.append(case)

        with suppress(Unsatisfiable):  # nothing breaks a schema that allows any text
            collect()
    return cases


def test_no_request_gets_a_5xx_or_an_answer_that_departs_from_the_schema(new_lab, client, monkeypatch):
    monkeypatch.setenv("ACUMARK_OFFLINE", "1")
    monkeypatch.setattr("acumark.landmarks.detect", lambda *given, **options: [])  # it needs a download
    carried = [mark | {"doubtful": False} for mark in marks()]
    monkeypatch.setattr("annotate.carrying._carried", lambda *given: carried)  # these photos do not match
    tester = Tester(World(new_lab))
    Webhook.objects.all().delete()
    monkeypatch.setattr(default_storage, "delete", lambda path: None)  # no rollback would bring a file back
    document = client.get("/api/schema/").json()
    assert not any("webhook" in path for path in document["paths"]), "generated addresses must not be called"
    config = schemathesis.Config(seed=Random(SEED).randrange(2**32))
    schema = schemathesis.openapi.from_dict(document, config=config)
    schema.config.generation.update(with_security_parameters=False)
    for operation in schema.get_all_operations():
        tester.test(operation.ok())

    statuses = [status for each in tester.statuses.values() for status in each]
    print(
        f"{len(tester.statuses)} operations, {len(statuses)} requests, {sum(s < 300 for s in statuses)} accepted"
    )
    assert not (faults := list(tester.faults.values())), "\n".join(faults)
    assert [label for label, each in tester.statuses.items() if min(each) >= 300] == []
