"""What an operator meets: the deployment check, the command for accounts, and an install without the extra."""

import pytest

from tests.live import Instance
from tests.system.helpers import Browser

OIDC = {"ACUMARK_OIDC_ISSUER": "https://id.clinic.test", "ACUMARK_OIDC_CLIENT_ID": "acumark"}


@pytest.fixture
def without_extra(tmp_path):
    """Variables under which the extra's packages cannot be found."""
    absent = ["cryptography", "fido2", "jwt", "oauthlib", "qrcode", "requests"]
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({absent}))")
    return {"PYTHONPATH": str(tmp_path)}


def test_the_deployment_check_is_clean_behind_tls(tmp_path):
    instance = Instance(tmp_path / "home", ACUMARK_PUBLIC_URL="https://acumark.clinic.test", **OIDC)
    done = instance.run("manage", "check", "--deploy", "--fail-level", "WARNING")
    assert "no issues (1 silenced)" in done.stdout


def test_settings_that_cannot_work_stop_every_command(tmp_path, without_extra):
    for variables, cause in [
        (OIDC | without_extra, 'pip install ".[sso]"'),
        ({"ACUMARK_REQUIRE_MFA": "true"} | without_extra, 'pip install ".[sso]"'),
        (OIDC | {"ACUMARK_OIDC_ISSUER": "http://id.clinic.test"}, "must begin with https://"),
        (OIDC | {"ACUMARK_OIDC_CLIENT_ID": ""}, "needs ACUMARK_OIDC_CLIENT_ID"),
    ]:
        assert cause in Instance(tmp_path / "home", **variables).run("account", status=1).stderr


def test_the_administrator_gets_back_in_by_the_command_with_no_extra(tmp_path, without_extra):
    instance = Instance(tmp_path / "home", **without_extra)
    with instance.serve("--no-worker") as server:
        assert "Two-step" not in server.admin.get("/account/").text
        made = instance.json("account", "admin", "--reset", "--remove-second-factor")
        assert [(row["name"], row["administrator"]) for row in made["accounts"]] == [("admin", True)]
        browser = Browser(server.url)
        browser.get(made["url"])
        browser.post(made["url"], data=dict.fromkeys(["new_password1", "new_password2"], "seven-star-hammer"))
        browser.log_in("admin", "seven-star-hammer")
        assert [each.get("/accounts/").status_code for each in (server.admin, browser)] == [302, 200]
