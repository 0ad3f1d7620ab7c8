"""What browsers are told, and what the templates must leave out for it to hold."""

import re

from tests.conftest import ROOT


def test_every_kind_of_answer_carries_the_policy(lab, client):
    lab.add_images(1)
    manager, picture = lab.member("manager"), f"{lab.api}images/{lab.project.images.get().pk}/preview.jpg"
    private = [manager.get(url) for url in (lab.url, lab.api + "images/", "/", "/nowhere/", "/api/docs/")]
    private += [client.get(lab.url), client.get(lab.api), client.get("/", headers={"Host": "elsewhere.test"})]
    cached = [manager.get(picture), client.get("/static/logo.svg")]
    for answer in private + cached:
        policy = answer["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert not re.search(r"unsafe|\*|http", policy)
        assert "camera=(self), microphone=()" in answer["Permissions-Policy"]
        assert ("no-store" in answer["Cache-Control"]) == (answer in private)


def test_no_template_holds_what_the_policy_forbids():
    """Also on the pages that no browser test opens. The report is a download, which needs its styles inside."""
    inline = re.compile(r"""<style|<script(?![^>]*\bsrc=)|\s(style|on[a-z]+|hx-on[\w:-]*)=["']|javascript:""")
    found = [file.name for file in (ROOT / "templates").rglob("*.html") if inline.search(file.read_text())]
    assert found == ["report.html"]
