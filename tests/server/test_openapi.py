import json
import re

import pytest
from django.core.management import call_command
from django.urls import resolve
from openapi_schema_validator import OAS31Validator
from openapi_spec_validator import validate

from datasets.api.job_results import RESULTS
from tests.server.lab import table
from tests.server.routes import patterns, urls

METHODS = ("get", "post", "put", "patch", "delete")


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    file = tmp_path_factory.mktemp("openapi") / "schema.json"
    call_command("spectacular", fail_on_warn=True, format="openapi-json", file=file)
    return json.loads(file.read_text())


def blanked(path):
    return re.sub(r"<.*?>|\{.*?\}", "*", path)


def departures(document, schema, value):
    validator = OAS31Validator({"components": document["components"], "allOf": [schema]})
    return [f"{error.json_path}: {error.message[:200]}" for error in validator.iter_errors(value)]


def test_it_is_valid_and_every_operation_is_described(document):
    validate(document)
    operations = [operation for methods in document["paths"].values() for operation in methods.values()]
    assert len({operation["operationId"] for operation in operations}) == len(operations)
    for operation in operations:
        name, answers = operation["operationId"], operation["responses"]
        assert name.isidentifier() and operation["summary"] and {"token": []} in operation["security"], name
        assert {"400", "401", "403", "404"} < answers.keys() and min(answers) < "300", name
        assert all("content" in answers[status] for status in answers.keys() - {"204", "304"}), name


def untyped(schema, place):
    """The places whose value could be anything."""
    for key in ("items", "additionalProperties"):
        if isinstance(schema.get(key), dict):
            yield from untyped(schema[key], place)
    for name, each in schema.get("properties", {}).items():
        yield from untyped(each, f"{place}.{name}")
    if not {"type", "$ref", "allOf", "anyOf", "oneOf", "enum"} & schema.keys():
        yield place


def test_only_what_has_no_fixed_shape_is_untyped(document):
    schemas = document["components"]["schemas"] | {
        operation["operationId"]: content["schema"]
        for methods in document["paths"].values()
        for operation in methods.values()
        for answer in operation["responses"].values()
        for content in answer.get("content", {}).values()
    }
    found = {place for name, schema in schemas.items() for place in untyped(schema, name)}
    assert found == {"AuditLine.details"}


def test_it_holds_every_route(document):
    routes = {blanked(path) for name, path in patterns() if name not in ("schema", "api-docs")}
    assert {path for path in routes if path.startswith("/api/")} == set(map(blanked, document["paths"]))


def test_it_names_roles_and_scopes_and_every_api_error_is_json(document, client):
    paths = document["paths"]
    exports, submit = paths["/api/projects/{slug}/exports/"]["post"], paths["/api/tasks/{id}/submit/"]["post"]
    assert exports["description"].endswith("Roles: manager, model_team. Token scope: pull.")
    assert submit["description"].endswith("Roles: manager, expert. Token scope: annotate.")
    assert "/api/docs/" in client.get("/api/nowhere/").json()["detail"]


def test_real_answers_and_job_results_keep_to_it(document, new_lab):
    lab = new_lab(raters=2)
    lab.add_images(7)
    lab.add_points(range(6), {"a": 0, "b": 2})
    manager = lab.member("manager")
    manager.tasks()
    manager.send("POST", "unblind/", 204, target=None)
    manager.send("POST", "tokens/", 201)
    for kind in ("agreement", "consensus", "release"):
        lab.run(kind)
    for kind in ("train", "preannotate"):
        lab.run(kind, locator="mean-shape")
    lab.run("compare", names=["mean-shape"])
    manager.finish(manager.send("POST", "exports/", 202))
    points = lab.new_folder(
        {"p.csv": table("image,point,x,y", [(f"{n}.jpg", "LI4", 20, 30) for n in range(6)])}
    )
    for url, fields in [("evaluations/", {"split": "train"}), ("imports/", {"dry_run": True, "model": "m"})]:
        with (points / "p.csv").open("rb") as file:
            manager.finish(
                manager.post(lab.api + url, fields | {"files" if "model" in fields else "file": file}).json()
            )

    results = {job["kind"]: job["result"] for job in manager.send("GET", "jobs/")["results"]}
    for kind, serializer in RESULTS.items():
        schema = {"$ref": f"#/components/schemas/{serializer.__name__.removesuffix('Serializer')}"}
        assert departures(document, schema, results[kind]) == [], kind

    described = {blanked(path): methods for path, methods in document["paths"].items()}
    addresses, found = urls(lab), {}
    for name, pattern in patterns():
        if methods := described.get(blanked(pattern)):
            url = addresses[name]
            assert set(methods) == {each for each in METHODS if hasattr(resolve(url).func.view_class, each)}
            if "get" in methods:
                answer = manager.get(url)
                content = methods["get"]["responses"][str(answer.status_code)]["content"]
                schema = content[answer["Content-Type"].partition(";")[0]]["schema"]
                if answer["Content-Type"] == "application/json":
                    found[name] = departures(document, schema, answer.json())
    assert not any(found.values()), str({name: faults for name, faults in found.items() if faults})
