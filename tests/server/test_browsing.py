"""The image browser's filters, points, pages and bulk actions, on the page and in the API."""

import re
from urllib.parse import urlencode

import numpy as np
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from PIL import Image

from datasets.browsing import cards
from tests.pictures import encoded
from tests.server.lab import table


@pytest.fixture
def busy(new_lab):
    """0 is agreed on, 1 is not, 2 is begun, 3 has a prediction, and `noise` is the only sharp one."""
    lab = new_lab(raters=2)
    lab.add_images(4)
    noise = np.random.default_rng(0).integers(0, 256, (300, 400), np.uint8)
    rows = [("0.jpg", "P1", "dorsal", "1"), ("1.jpg", "P1", "掌侧", "2"), ("2.jpg", "P10", "dorsal", "2")]
    lab.add({"noise.jpg": encoded(Image.fromarray(noise)), "s.csv": table("image,subject,view,2024", rows)})
    lab.add_points([0], {"A": 0, "B": 0.5})
    lab.add_points([1], {"A": 0, "C": 30})
    lab.add_points([2], {"B": 7})
    lab.add({"p.csv": "image,point,x,y\n3.jpg,LI4,111,77"}, model="net")
    lab.run("consensus")
    lab.project.images.filter(name="0.jpg").update(split="test")
    return lab


def shown(page):
    return re.findall(r'<span class="name">(\w+)\.jpg', page)


def listed(member, **query):
    """What the page shows, which must be what the API lists."""
    results = member.send("GET", f"images/?{urlencode(query)}")["results"]
    names = shown(member.get(f"{member.lab.url}images/", query).text)
    assert names == [image["name"].removesuffix(".jpg") for image in results]
    return " ".join(names)


FILTERS = {
    "q=P1": "0 1 2", "q=NOIS": "noise", "subject=p1": "0 1", "attribute=view=掌侧": "1",
    "attribute=View=DORSAL": "0 2", "attribute=2024=2": "1 2",
    'attribute=-1"%=': "", "status=new": "3 noise", "status=started": "2", "status=finished": "0 1",
    "status=no-subject": "3 noise", "status=excluded": "", "rater=B": "0 2", "rater=nobody": "",
    "disagreement=over-10": "1", "blur=sharp": "noise", "blur=blurred": "0 1 2 3", "split=test": "0",
    "split=none&attribute=view=dorsal": "2", "status=": "0 1 2 3 noise",
}  # fmt: skip


def test_each_filter(busy):
    reviewer = busy.member("reviewer")
    found = {
        text: listed(reviewer, **dict(part.split("=", 1) for part in text.split("&"))) for text in FILTERS
    }
    assert found == FILTERS


def test_disputes_can_be_filtered(new_lab):
    lab = new_lab(raters=3)
    lab.add_images(8)
    lab.add_points(range(7), {"A": 0, "B": 1, "C": 2})
    lab.add_points([7], {"A": 0, "B": 1, "C": 60})
    lab.run("consensus")
    reviewer = lab.member("reviewer")
    assert (listed(reviewer, disagreement="disputed"), listed(reviewer, disagreement="unsettled")) == (
        "7",
        "",
    )


@pytest.mark.parametrize(
    "query", [{"status": "old"}, {"attribute": "view"}, {"q": "a" * 501}, {"group": 10**30}]
)
def test_a_wrong_filter_is_refused_and_changes_nothing(lab, query):
    lab.add_images(1)
    manager, url = lab.member("manager"), f"{lab.url}images/?{urlencode(query)}"
    manager.send("GET", f"images/?{urlencode(query)}", 400)
    assert "notice error" in manager.post(url, {"action": "exclude", "all": "true"}, follow=True).text
    assert not lab.project.images.get().excluded


def test_a_blind_manager_gets_predictions_but_nothing_of_the_raters(busy):
    manager, url = busy.member("manager"), busy.url + "images/"

    def layers():
        return re.findall(r'<path class="([a-z]+)[-\d]*" d="M(\d+ \d+)h0', manager.get(url).text)

    assert layers() == [("prediction", "111 77")]
    assert "hidden from you" in manager.get(url).text
    assert listed(manager, rater="B") == listed(manager, disagreement="over-2") == ""
    manager.post(f"{url}{busy.project.images.get(name='2.jpg').pk}/", {"unblind": "image"})
    assert layers() == [("rater", "27 30"), ("prediction", "111 77")]
    manager.send("POST", "unblind/", target=None, status=204)
    assert layers()[0] == ("consensus", "20 30")
    assert "hidden from you" not in manager.get(url).text


def test_bulk_actions_reach_the_selection_or_all_that_match(busy, new_lab):
    manager, ids = busy.member("manager"), dict(busy.project.images.values_list("name", "pk"))
    other = new_lab()
    other.add_images(1)
    chosen = [ids["2.jpg"], ids["3.jpg"], other.project.images.get().pk]
    done = manager.send("POST", "images/bulk/", action="exclude", ids=chosen)
    assert (done["changed"], done["annotated"], listed(manager, status="excluded")) == (2, 1, "2 3")
    manager.post(busy.url + "images/?q=3", {"action": "include", "all": "true"})
    assert listed(manager, status="excluded") == "2"
    manager.post(
        busy.url + "images/?status=no-subject", {"action": "subject", "subject": "p1", "all": "true"}
    )
    assert listed(manager, subject="P1") == "0 1 3 noise"
    manager.post(busy.url + "images/", {"action": "scale", "mm_per_px": "0.25", "ids": [ids["1.jpg"]]})
    scales = [image["mm_per_px"] for image in manager.send("GET", "images/")["results"]]
    assert scales == [None, [0.25, 0.25], None, None, None]
    assert (
        manager.send("POST", "images/bulk/?status=finished", action="scale", mm_per_px=None, all=True)[
            "changed"
        ]
        == 2
    )
    assert not busy.project.images.exclude(mm_per_px_x=None).exists()


def test_unclear_bulk_actions_are_refused(lab):
    lab.add_images(1)
    manager = lab.member("manager")
    manager.send("POST", "images/bulk/", 400, action="exclude")
    manager.send("POST", "images/bulk/", 400, action="subject", all=True)
    manager.send("POST", "images/bulk/", 400, action="scale", mm_per_px=0, all=True)
    manager.send("POST", "images/bulk/?subject=", 400, action="exclude", all=True)
    manager.send("GET", "images/?subjct=P1", 400)
    manager.send("POST", "images/bulk/?subjct=P1", 400, action="exclude", all=True)
    lab.member("reviewer").send("POST", "images/bulk/", 403, action="exclude", all=True)
    assert (
        "notice error"
        in manager.post(lab.url + "images/", {"action": "exclude", "ids": "x"}, follow=True).text
    )
    assert not lab.project.images.get().excluded


def test_pages_follow_each_other_both_ways(lab, monkeypatch):
    monkeypatch.setattr(cards, "PAGE", 2)
    lab.add_images(5)
    reviewer = lab.member("reviewer")

    def walk(query, label):
        page = reviewer.get(f"{lab.url}images/{query}").text
        link = re.search(rf'href="(\?[^"]+)">{label}<', page)
        return [shown(page), *(walk(link[1], label) if link else [])]

    assert walk("", "Next") == [["0", "1"], ["2", "3"], ["4"]]
    assert walk(f"?before={cards.END}", "Previous") == [["3", "4"], ["1", "2"], ["0"]]
    assert walk(f"?after={cards.END}", "Previous") == walk(f"?after={10**30}", "Previous") == [["0", "1"]]


def test_a_page_takes_a_fixed_number_of_queries_and_no_offset(busy, monkeypatch):
    monkeypatch.setattr(cards, "PAGE", 20)
    reviewer = busy.member("reviewer")
    busy.add_images(40, start=10)
    for url, count in ((busy.url, 16), (busy.api, 6)):
        reviewer.get(url + "images/")  # the first visit is also written to the audit log
        with CaptureQueriesContext(connection) as queries:
            assert reviewer.get(url + "images/").status_code == 200
        assert len(queries) == count
        assert not [sql for query in queries if "OFFSET" in (sql := query["sql"])]
        assert not [sql for query in queries if "COUNT(" in (sql := query["sql"]) and "LIMIT" not in sql]
