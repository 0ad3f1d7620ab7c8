"""Every page of the demo, for accessibility, and for staying on this server."""

import pytest

from tests.browser.test_editor_access import serious_violations
from tests.live import Instance

SECTIONS = ["", "images/", "images/5/", "copies/", "agreement/", "consensus/", "locators/", "releases/"]
SECTIONS += [
    "images/held/",
    "twins/",
    "raters/",
    "subjects/",
    "subjects/1/",
    "subjects/1/withdraw/",
    "audit/",
    "exports/?augment=2",
    "releases/1/",
    "releases/1/leaderboard/",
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
def demo(tmp_path_factory, with_demo):
    with with_demo(Instance(tmp_path_factory.mktemp("demo") / "home")).serve(command="demo") as server:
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


def test_a_locator_and_a_file_go_onto_the_leaderboard(demo, new_page):
    page = new_page()
    page.goto(demo.url)
    page.click("button[value=manager]")
    page.goto(f"{demo.url}/projects/demo/releases/1/leaderboard/?split=train")
    page.select_option("#stored", "sift")
    page.get_by_role("button", name="Score this model").click()
    page.get_by_role("link", name="sift").wait_for()
    rows = "".join(f"S{person:02}_1.jpg,LI4,600,450\n" for person in range(1, 12))
    file = {"name": "centre.csv", "mimeType": "text/csv", "buffer": f"image,point,x,y\n{rows}".encode()}
    page.set_input_files("#predictions", file)
    page.get_by_role("button", name="Score the file").click()
    page.get_by_text("has an unfair lead").wait_for()
    assert not serious_violations(page)
    page.get_by_role("link", name="centre").click()
    page.get_by_role("heading", name="By point").wait_for()
    assert not serious_violations(page)


def test_empty_pages_and_the_invitation(live, new_page):
    project = live.project("hand")
    sections = [section for section in SECTIONS if not any(map(str.isdigit, section))]
    assert violations(new_page(live.admin), project.url, sections) == {}
    assert violations(new_page(live.admin), live.url, ["/webhooks/", "/accounts/"]) == {}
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
