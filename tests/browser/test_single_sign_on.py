"""OpenID Connect and required second factors, on a real server, against a mock provider on loopback."""

import re

import httpx
import pytest
from oidc_provider_mock import run_server_in_thread

from tests.browser.test_editor_access import serious_violations
from tests.codes import Phone, recovery_codes
from tests.live import Instance
from tests.system.helpers import Browser, sql

pytestmark = pytest.mark.filterwarnings("ignore:get_jwt_config")  # the mock's use of Authlib


@pytest.fixture(scope="module")
def provider():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with (
            run_server_in_thread() as server,
            httpx.Client(base_url=f"http://localhost:{server.server_port}", trust_env=False) as client,
        ):
            yield client


@pytest.fixture(scope="module")
def server(provider, tmp_path_factory):
    variables = {
        "ISSUER": str(provider.base_url),
        "CLIENT_ID": "acumark",
        "CLIENT_SECRET": "$ecret",
        "NAME": "Clinic ID",
    }
    environment = {f"ACUMARK_OIDC_{name}": value for name, value in variables.items()}
    home = tmp_path_factory.mktemp("sso") / "home"
    instance = Instance(home, ACUMARK_REQUIRE_MFA="true", no_proxy="localhost", **environment)
    with instance.migrated().serve("--no-worker") as server:
        admin = server.admin
        assert admin.get("/").headers["Location"] == "/account/code/on/"
        assert admin.post("/api/projects/", json={"slug": "clinic"}).status_code == 403
        server.codes = enrol(admin)
        admin.call("POST", "/api/projects/", slug="clinic")
        sql(instance, "UPDATE projects_user SET email = 'admin@clinic.test'")
        yield server


def enrol(client):
    code = Phone(client.get("/account/code/on/").text).code()
    return recovery_codes(client.post("/account/code/on/", data={"code": code}, follow_redirects=True).text)


def invitation(server):
    return server.admin.call("POST", "/api/projects/clinic/invitations/", role="expert")["url"]


def visit_provider(client, provider, answer, link="//"):
    """Gives the address to which the provider sends the visitor back."""
    client.get("/account/login/")
    onward = client.post("/account/sso/", data={"invitation": link.split("/")[-2]}).headers["Refresh"]
    assert "code_challenge=" in onward
    return provider.post(onward.partition("url=")[2], data=answer).headers["Location"]


def sign_on(server, provider, sub, link="//", client=None):
    client = client or Browser(server.url)
    return client, client.get(visit_provider(client, provider, {"sub": sub}, link))


def names(server):
    return {name for (name,) in sql(server.instance, "SELECT username FROM projects_user")}


def test_a_namesake_gets_nothing_and_with_an_invitation_an_account_of_their_own(server, provider):
    claims = {"preferred_username": "Admin", "email": "admin@clinic.test", "email_verified": True}
    provider.put("/users/namesake", json=claims).raise_for_status()
    before, link = names(server), invitation(server)
    client, answer = sign_on(server, provider, "namesake")
    assert (answer.status_code, client.get("/api/projects/").status_code, names(server)) == (403, 401, before)

    client, _answer = sign_on(server, provider, "namesake", link)
    enrol(client)
    assert names(server) - before == {"Admin-2"}
    statuses = [
        client.get(url).status_code for url in ("/projects/clinic/", "/accounts/", "/account/password/")
    ]
    assert statuses == [200, 403, 403]
    assert sign_on(server, provider, "latecomer", link)[1].status_code == 403

    server.instance.run("account", "Admin-2", "--off")
    assert sign_on(server, provider, "namesake")[1].headers["Location"] == "/account/inactive/"


def test_a_user_links_their_account_and_still_gives_their_code(server, provider):
    sign_on(server, provider, "chief", client=server.admin)
    client, answer = sign_on(server, provider, "chief")
    assert (answer.headers["Location"], client.get("/api/projects/").status_code) == ("/account/code/", 401)
    client.post("/account/code/", data={"code": server.codes[0]})
    assert client.get("/accounts/").status_code == 200

    other = server.client().join(invitation(server), "other")
    enrol(other)
    sign_on(server, provider, "chief", client=other)
    assert "different account" in other.get("/account/").text
    assert other.get("/accounts/").status_code == 403


def test_an_answer_meant_for_another_browser_and_a_refusal_log_nobody_in(server, provider):
    link, client, other = invitation(server), Browser(server.url), Browser(server.url)
    assert other.get(visit_provider(client, provider, {"sub": "lost"}, link)).status_code == 403
    assert client.get(visit_provider(client, provider, {"action": "deny"}, link)).status_code == 403
    forged = re.sub(r"code=[^&]+", "code=forged", visit_provider(client, provider, {"sub": "lost"}, link))
    assert client.get(forged).status_code == 403
    assert client.get(link).status_code == 200


def test_an_invited_expert_signs_on_and_sets_up_a_second_factor_in_chinese(server, provider, new_page):
    provider.put("/users/7", json={"preferred_username": "王 医生"}).raise_for_status()
    page = new_page(locale="zh-CN")
    page.route(
        lambda url: not url.startswith((server.url, str(provider.base_url))), lambda route: route.abort()
    )

    def sign_on_as_seven():
        assert not serious_violations(page)
        page.click(".single-sign-on button")
        page.fill("input[name=sub]:not([type=hidden])", "7")
        page.keyboard.press("Enter")
        page.wait_for_selector("#id_code")
        assert not serious_violations(page)

    page.goto(invitation(server))
    sign_on_as_seven()
    assert page.evaluate("document.querySelector('.pairing img').naturalWidth")
    phone = Phone(page.content())
    page.fill("#id_code", phone.code())
    page.keyboard.press("Enter")
    page.wait_for_selector(".recovery-codes")
    assert not serious_violations(page)

    page.context.clear_cookies()
    page.goto(f"{server.url}/account/")
    sign_on_as_seven()
    page.fill("#id_code", "wrong")
    page.keyboard.press("Enter")
    assert re.search("[一-鿿]", page.inner_text(".field-error"))
    page.fill("#id_code", phone.code(1))
    page.keyboard.press("Enter")
    page.wait_for_selector(".ways-in")
    assert "王-医生" in page.inner_text("header")
    assert not serious_violations(page)
