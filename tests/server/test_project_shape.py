from django.core.management import call_command


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True)


def test_the_openapi_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/tasks/{id}/submit/" in (tmp_path / "schema.yaml").read_text()


def test_the_schema_names_the_roles_and_every_api_error_is_json(client):
    paths = client.get("/api/schema/").json()["paths"]
    assert paths["/api/projects/{slug}/exports/"]["post"]["description"] == "Roles: manager, model_team."
    assert paths["/api/tasks/{id}/submit/"]["post"]["description"] == "Roles: manager, expert."
    assert "/api/docs/" in client.get("/api/nowhere/").json()["detail"]
