"""Every page of the demo, for accessibility, and for staying on this server."""

import pytest

from tests.browser.test_editor_access import serious_violations
from tests.live import Instance

SECTIONS = ["", "images/", "images/5/", "copies/", "agreement/", "consensus/", "locators/", "releases/"]
SECTIONS += [
    "raters/",
    "exports/?augment=2",
    "releases/1/",
    "releases/changes/?old=1&new=1",
    "agreement/images/?point=LI4",
    "review/1/",
    "scheme/",
    "rules/",
    "live/",
    "team/",
    "jobs/",
    "jobs/1/skipped/",
    "settings/",
]
PAGES = {
    "manager": [*SECTIONS, "/", "/new/", "/account/", "/account/password/", "/account/logout/", "/api/docs/"],
    "reviewer": ["images/5/", "/demo/enter/", "/join/spent/", "/nowhere/", "team/"],
    "expert": ["", "annotate/"],
    "model_team": ["exports/", "releases/"],
}


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("demo") / "home").serve(command="demo") as server:
        yield server


def violations(page, base, paths):
    found = {}
    for path in paths:
        assert page.goto(base + path).status < 500
        page.wait_for_selector(".opblock" if path == "/api/docs/" else "h1", state="attached")
        found[path] = serious_violations(page)
    return {path: rules for path, rules in found.items() if rules}


@pytest.mark.parametrize("role", PAGES)
def test_axe_finds_nothing_serious_and_no_request_leaves_the_server(demo, new_page, role):
    page, requested = new_page(), []
    page.on("request", lambda request: requested.append(request.url))
    assert violations(page, demo.url, ["/"]) == {}
    page.click(f"button[value={role}]")
    paths = [path if path.startswith("/") else f"/projects/demo/{path}" for path in PAGES[role]]
    assert violations(page, demo.url, paths) == {}
    assert [url for url in requested if not url.startswith((demo.url, "data:", "blob:"))] == []


def test_empty_pages_and_the_invitation(live, new_page):
    project = live.project("hand")
    sections = [section for section in SECTIONS if not any(map(str.isdigit, section))]
    assert violations(new_page(live.admin), project.url, sections) == {}
    assert violations(new_page(live.admin), live.url, ["/webhooks/"]) == {}
    link = live.admin.call("POST", f"{project.api}invitations/", role="expert")["url"]
    assert violations(new_page(), "", [link]) == {}


def test_the_browser_chooses_the_language_and_the_user_can_change_it(demo, new_page):
    page = new_page(locale="zh-CN")
    page.goto(demo.url)
    page.click("button[value=manager]")
    assert page.get_attribute("html", "lang") == "zh-hans"
    assert "Overview" not in page.inner_text("nav")
    page.get_by_role("button", name="English").click()
    page.get_by_role("link", name="Overview").wait_for()
    assert page.url.endswith("/projects/demo/")
