"""Writing and trying rules, and locating a camera's frames."""

import csv

import pytest
from django.core.files.uploadhandler import TemporaryFileUploadHandler
from PIL import Image

from acumark import schemes
from acumark.landmarks import BODIES
from annotate import live
from projects.actions.projects import change_settings
from tests.pictures import encoded, jpeg

HAND = "Hand_0000002.jpg"
MIDDLE = {"kind": "between", "from": "LI4", "to": "TE3", "share": 0.5}


@pytest.fixture(autouse=True)
def fresh_caches():
    live._by_rules.cache_clear()  # version ids come round again
    live._track.cache_clear()


@pytest.fixture
def hands(new_lab):
    return new_lab(["LI4", "TE3", "LI1", "own"])


@pytest.fixture
def hand(shared_data, need_models):
    need_models(*BODIES["hand"].weights)
    return Image.open(shared_data / "hands/images" / HAND)


def send_frame(member, frame, query="", status=200):
    answer = member.post(f"{member.lab.api}live/frames/?{query}", frame, "image/jpeg")
    assert answer.status_code == status, answer.content
    return answer.json()


def test_own_rules_make_a_version_and_leave_the_built_in_ones_in_force(hands):
    manager = hands.member("manager")
    assert manager.send("PUT", "rules/", detector="hand", rules={})["version"] == 1
    saved = manager.send("PUT", "rules/", detector="hand", rules={"own": MIDDLE}, based_on=1)
    assert (saved["version"], saved["rules"]) == (2, {"own": MIDDLE})
    assert {"LI4", "TE3", "own"} < set(manager.send("GET", "rules/")["in_force"])
    assert schemes.parse(manager.get(f"{hands.url}scheme/2.yaml").content, "a.yaml").rules == {"own": MIDDLE}
    manager.send("PUT", "rules/", 409, detector="hand", rules={}, based_on=1)
    assert (
        "“own” builds on itself"
        in manager.send("PUT", "rules/", 400, detector="hand", rules={"own": MIDDLE | {"to": "own"}})[
            "detail"
        ]
    )
    hands.member("reviewer").send("POST", "rules/preview/", 403, detector="hand", rules={})


def test_a_preview_and_a_frame_find_the_labelled_point_in_their_own_pixels(hands, hand, shared_data):
    with (shared_data / "hands/points.csv").open() as file:
        label = next(row for row in csv.DictReader(file) if (row["image"], row["point"]) == (HAND, "LI1"))
    wanted = pytest.approx([1200 / hand.width * float(label[axis]) for axis in "xy"], abs=30)
    large = encoded(hand.resize((1200, 1200 * hand.height // hand.width)))
    hands.add({"a.jpg": large, "b.jpg": jpeg(1)})
    manager = hands.member("manager")
    preview = manager.send("POST", "rules/preview/", detector="hand", rules={})
    assert (preview["posture"], preview["drawing"]) == ("back of the hand", None)
    assert preview["points"][2]["at"] == wanted
    other = manager.send("POST", "rules/preview/", detector="hand", rules={}, image=preview["image"]["next"])
    assert "recognises nothing in b.jpg" in other["notice"]
    assert other["drawing"] and other["points"][2]["at"]

    expert = hands.member()
    for _frame in range(2):  # searched, then followed
        (found,) = send_frame(expert, large, "stream=a")["found"]
        assert [point["name"] for point in found["points"]] == ["LI4", "TE3", "LI1"]
        assert [found["points"][2]["x"], found["points"][2]["y"]] == wanted
    assert send_frame(expert, jpeg(1), "stream=a")["found"] == []


def test_a_trained_locator_follows_the_hand_from_frame_to_frame(hands, hand, monkeypatch):
    frame = encoded(hand.reduce(3))
    hands.add({"a.jpg": frame, "p.csv": "image,point,x,y\na.jpg,LI4,300,40\na.jpg,LI1,325,290"})
    change_settings(hands.project, raters=1, keep_learning=False)
    assert hands.run("train")["locator"] == "landmarks"
    manager = hands.member("manager")
    send_frame(manager, frame, "locator=trained&stream=a")
    monkeypatch.setattr("acumark.landmarks.search.Look.candidates", lambda *_: pytest.fail("searched"))
    (found,) = send_frame(manager, frame, "locator=trained&stream=a")["found"]
    assert [point["name"] for point in found["points"]] == ["LI4", "TE3", "LI1"]


def test_experts_never_get_the_locator_that_learnt_from_their_colleagues(lab):
    lab.add_images(2)
    lab.add_points([0, 1], {"a": 0, "b": 0, "c": 0})
    lab.run("train", locator="mean-shape")
    (found,) = send_frame(lab.member("reviewer"), jpeg(0), "locator=trained")["found"]
    assert (found["points"][0]["x"], found["points"][0]["y"]) == (20, 30)
    expert = lab.member()
    assert "no trained locator" in send_frame(expert, jpeg(0), "locator=trained", 400)["detail"]
    assert 'value="trained"' not in expert.get(f"{lab.url}live/").text
    team = lab.member("model_team")
    send_frame(team, jpeg(0), status=403)
    assert team.get(f"{lab.url}live/").status_code == 403


def test_bad_frames_are_refused_and_never_reach_a_file(hands, monkeypatch, tmp_path):
    expert = hands.member()
    oversized = jpeg(1) + bytes(3 * 2**20)
    for frame in (b"", b"text", oversized, jpeg(1, (2000, 10)), encoded(Image.new("L", (9, 9)), "PNG")):
        assert "must be a JPEG" in send_frame(expert, frame, status=400)["detail"]
    monkeypatch.setattr(TemporaryFileUploadHandler, "new_file", lambda *_: pytest.fail("spooled to disk"))
    (tmp_path / "frame.jpg").write_bytes(oversized)
    with (tmp_path / "frame.jpg").open("rb") as file:
        assert expert.post(f"{hands.api}live/frames/", {"frame": file}).status_code == 415


def test_a_request_never_downloads_a_missing_model(hands, monkeypatch, tmp_path):
    monkeypatch.setattr("acumark.weights.store.folder", lambda: tmp_path / "models")
    monkeypatch.setattr("acumark.weights.store._download", lambda *_: pytest.fail("downloaded"))
    hands.add_images(1, start=77)
    manager = hands.member("manager")
    assert "acumark models" in send_frame(manager, jpeg(1), status=424)["detail"]
    assert "acumark models" in manager.send("POST", "rules/preview/", detector="hand", rules={})["notice"]


def test_the_download_job_names_the_detectors_models(hands, hand):
    assert hands.run("live-models") == {"models": sorted(BODIES["hand"].weights)}
