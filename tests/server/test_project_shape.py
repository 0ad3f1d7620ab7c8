from django.core.management import call_command


def test_the_migrations_match_the_models():
    call_command("makemigrations", check=True, dry_run=True)


def test_the_openapi_schema_is_valid_and_complete(tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=tmp_path / "schema.yaml")
    assert "/api/tasks/{id}/submit/" in (tmp_path / "schema.yaml").read_text()
