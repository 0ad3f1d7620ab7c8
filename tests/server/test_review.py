import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotate import consensus
from annotate.models import Annotation, Consensus, Rater
from projects.jobs.progress import Progress
from projects.models import Job
from tests.server.lab import marks


class Dispute:
    """Six calm images, and a seventh on which the last of the project's experts clicks LI4 far off."""

    def __init__(self, lab):
        self.lab, count = lab, lab.project.raters
        lab.add_images(7)
        lab.add_points(range(6), {f"imported{shift}": shift for shift in range(count)})
        self.experts, self.reviewer = [lab.member() for _ in range(count)], lab.member("reviewer")
        for shift, expert in enumerate(self.experts):
            far = [{"name": "LI4", "x": 150, "y": 30}] if shift == count - 1 else marks(shift)[:1]
            expert.submit(expert.tasks()[0], far + marks(shift)[1:])
        lab.work_off()
        self.url = f"review/{lab.project.targets.latest('pk').pk}/"
        self.ids = [Rater.objects.get(user=expert.user).pk for expert in self.experts]

    def case(self):
        return self.reviewer.send("GET", self.url)

    def do(self, what="decisions", status=200, **body):
        body = {"basis": self.case()["basis"], "points": ["LI4"]} | body
        return self.reviewer.send("POST", f"{self.url}{what}/", status, **body)

    def released_x(self):
        self.lab.run("release", split="1/0/0")
        content = self.lab.coco("train")
        return next((row["keypoints"][0] for row in content["annotations"][6:]), None)

    def listed(self, state="open"):
        return [row["image"] for row in self.reviewer.send("GET", f"review/?state={state}")]


@pytest.fixture
def trio(new_lab):
    return Dispute(new_lab())


@pytest.fixture
def duo(new_lab):
    return Dispute(new_lab(raters=2))


def test_submits_refresh_the_consensus_and_record_who_went_into_it(trio):
    row = trio.reviewer.send("GET", "consensus/")["results"][-1]
    names = [expert.user.username for expert in trio.experts]
    assert row["points"][0]["x"] == 20.5
    assert row["provenance"]["LI4"] == {"used": names[:2], "left_out": {names[2]: "blunder"}}
    assert row["provenance"]["TE3"] == {"used": names, "left_out": {}}
    assert trio.listed() == ["6.jpg"]
    assert not Job.objects.filter(kind="refresh").exists()


def test_names_are_hidden_until_asked_for(trio):
    assert [rater["name"] for rater in trio.case()["raters"]] == [None] * 3
    assert all(rater["name"] for rater in trio.reviewer.send("GET", trio.url + "?names=true")["raters"])


@pytest.mark.parametrize(
    ("action", "raters", "x"),
    [("accept", [], 20.5), ("pick", [2], 150), ("drop", [0], 85.5), ("place", [], 33.25)],
)
def test_a_decision_survives_recomputation_and_alters_no_annotation(trio, action, raters, x):
    before = list(Annotation.objects.order_by("pk").values())
    trio.do(action=action, raters=[trio.ids[at] for at in raters], mark={"x": 33.25, "y": 5})
    trio.lab.run("consensus", method="median")
    assert (trio.released_x(), trio.listed(), trio.listed("decided")) == (x, [], ["6.jpg"])
    assert list(Annotation.objects.order_by("pk").values()) == before
    assert trio.do(action="undo")["to_review"]


def test_a_decision_is_flagged_when_new_marks_arrive_and_a_stale_one_is_refused(trio):
    basis = trio.do(action="pick", raters=trio.ids[:1])["basis"]
    trio.lab.add_points([6], {"late": 3})
    assert "have changed" in trio.do(action="accept", basis=basis, status=409)["detail"]
    assert trio.released_x() == 20
    assert (trio.case()["disputes"]["LI4"]["outdated"], trio.listed()) == (True, ["6.jpg"])


@pytest.mark.parametrize(
    "body",
    [
        {"action": "pick"},
        {"action": "pick", "raters": [0]},
        {"action": "accept", "points": ["XX"]},
        {"action": "place"},
        {"action": "place", "mark": {"x": 999, "y": 1}},
    ],
)
def test_a_bad_decision_is_refused(trio, body):
    assert trio.do(status=400, **body)["detail"]
    assert trio.case()["to_review"]


def test_a_tie_stays_out_of_releases_until_it_is_settled(duo):
    assert duo.released_x() is None
    assert duo.lab.project.releases.get().facts["unsettled"] == 1
    duo.do(action="drop", raters=duo.ids[1:])
    assert duo.released_x() == 20


def test_sent_back_it_returns_to_its_rater_and_agreement_keeps_the_blind_points(duo):
    before, expert = duo.lab.run("agreement")["inter"]["mean"], duo.experts[1]
    duo.do("send-back", raters=duo.ids[1:], note="Which finger?")
    assert (duo.listed(), duo.listed("sent_back"), duo.experts[0].tasks()) == ([], ["6.jpg"], [])
    (task,) = expert.tasks()
    assert (task["request"], task["points"][0]["x"]) == ({"points": ["LI4"], "note": "Which finger?"}, 150)
    expert.submit(task, marks(1), revision=task["revision"] + 1)
    assert expert.tasks() == []
    assert duo.released_x() == 20.5
    assert duo.lab.run("agreement")["inter"]["mean"] == before


def test_a_rater_may_stand_by_their_points(duo):
    duo.do("send-back", raters=duo.ids[1:])
    duo.experts[1].send(
        "POST", f"/api/tasks/{duo.experts[1].tasks()[0]['id']}/skip/", 204, reason="I am sure"
    )
    duo.lab.work_off()
    assert (duo.experts[1].tasks(), duo.listed()) == ([], ["6.jpg"])


def test_one_more_opinion_breaks_a_tie(duo):
    third = duo.lab.member()
    assert third.tasks() == []
    duo.do("send-back")
    third.submit(third.tasks()[0], marks(2))
    assert duo.lab.member().tasks() == []
    assert duo.released_x() == 21


def test_a_rater_with_no_account_cannot_get_it_back(duo):
    duo.url = f"review/{duo.lab.project.targets.earliest('pk').pk}/"
    assert "one more opinion" in duo.do("send-back", 400, raters=[duo.case()["raters"][0]["id"]])["detail"]


def test_disputes_come_worst_first(new_lab):
    lab = new_lab()
    lab.add_images(12)
    lab.add_points(range(9), {"a": 0, "b": 1, "c": 2})
    for image, shifts in ((9, (0, 1, 30)), (10, (0, 1, 90)), (11, (0, 20, 40))):
        lab.add_points([image], dict(zip("abc", shifts, strict=True)))
    lab.run("consensus")
    assert [row["image"] for row in lab.member("reviewer").send("GET", "review/")] == [
        "11.jpg",
        "10.jpg",
        "9.jpg",
    ]


def test_excluding_a_rater_is_reversible(trio):
    manager, url = trio.lab.member("manager"), f"raters/{trio.ids[2]}/"
    trio.do(action="pick", raters=trio.ids[2:])
    before = trio.lab.run("agreement")["inter"]
    manager.send("PATCH", url, excluded=True)
    assert trio.lab.run("agreement")["inter"]["mean"] < 2 < before["mean"]
    assert trio.released_x() is None
    assert "paused" in trio.experts[2].send("POST", "queue/")["stopped"]

    stand_in = trio.lab.member()
    stand_in.submit(stand_in.tasks()[0], marks(2))
    assert trio.released_x() == 21
    left_out = trio.reviewer.send("GET", "consensus/")["results"][-1]["provenance"]["LI4"]["left_out"]
    assert left_out == {trio.experts[2].user.username: "excluded"}
    manager.send("PATCH", url, excluded=False)
    assert trio.released_x() == 150


def test_a_blind_manager_can_neither_see_nor_decide(trio):
    manager = trio.lab.member("manager")
    manager.send("GET", trio.url, 403)
    manager.send(
        "POST", trio.url + "decisions/", 403, action="accept", points=["LI4"], basis=trio.case()["basis"]
    )
    assert "Points are hidden" in manager.get(trio.lab.url + trio.url).text
    manager.post(trio.lab.url + trio.url, {"unblind": "image"})
    assert manager.send("GET", trio.url)["to_review"]


def test_an_update_reads_one_target_and_equals_a_full_run(trio, monkeypatch):
    monkeypatch.setattr(consensus, "SETTLED_AFTER", 5)
    expert = trio.experts[0]
    expert.submit(expert.send("GET", "recent/")["tasks"][0], marks(0.5), revision=2)
    with CaptureQueriesContext(connection) as queries:
        assert consensus.refresh_consensus(trio.lab.project, Progress()) == {}
    assert len(queries) <= 26
    updated = Consensus.objects.values("points", "parts", "disputed").latest("pk")
    trio.lab.run("consensus")
    assert Consensus.objects.values("points", "parts", "disputed").latest("pk") == updated
    assert not consensus.is_outdated(trio.lab.project)


def test_the_limits_are_not_left_to_the_first_shared_target(new_lab):
    lab = new_lab(raters=2)
    lab.add_images(12)
    lab.add_points(range(12), {"first": 0})
    second = lab.member()
    for shift in [0.1] + [8] * 11:
        second.submit(second.tasks()[0], marks(shift))
        lab.work_off()
    assert consensus.counts(lab.project).items() >= {"targets": 12, "to_review": 0}.items()


def test_a_decision_whose_marks_have_moved_away_is_not_released(duo):
    duo.do(action="accept")
    assert duo.released_x() == 85
    expert = duo.experts[1]
    expert.submit(expert.send("GET", "recent/")["tasks"][0], marks(1), revision=2)
    assert (duo.released_x(), duo.listed()) == (None, ["6.jpg"])


@pytest.mark.parametrize("to_a_rater", [True, False])
def test_deciding_another_point_does_not_cancel_a_send_back(duo, to_a_rater):
    duo.do("send-back", raters=duo.ids[1:] if to_a_rater else [])
    assert duo.do(action="accept", points=["TE5"])["sent_back"]
    assert not duo.do(action="pick", raters=duo.ids[:1])["sent_back"]
    assert duo.experts[1].tasks() == duo.lab.member().tasks() == []


def test_changed_settings_reach_the_stored_consensus(trio):
    manager, basis = trio.lab.member("manager"), trio.case()["basis"]
    manager.send("PATCH", "", consensus_method="mean")
    trio.lab.work_off()
    assert trio.reviewer.send("GET", "consensus/")["results"][-1]["points"][0]["x"] == pytest.approx(191 / 3)
    manager.send("PATCH", "", raters=5)
    trio.reviewer.send("POST", trio.url + "send-back/", 409, basis=basis, points=["LI4"])
    trio.lab.work_off()
    assert trio.listed() == []


def test_a_new_scale_changes_what_a_tolerance_allows(new_lab):
    lab = new_lab({"points": [{"name": "LI4", "tolerance_mm": 1}, "TE3", "TE5"]}, raters=2)
    lab.add_images(1)
    lab.add_points([0], {"a": 0, "b": 2})
    assert lab.run("consensus")["unsettled"] == 0
    lab.member("manager").send("PATCH", f"images/{lab.project.images.get().pk}/", mm_per_px=1)
    lab.work_off()
    assert consensus.counts(lab.project)["unsettled"] == 1


def test_a_correction_adds_its_time_and_a_managers_does_not_count_as_blind(new_lab):
    lab = new_lab(raters=2)
    lab.add_images(1)
    members = [lab.member(), lab.member("manager")]
    tasks = [member.tasks()[0] for member in members]
    for revision, shifts, seconds in ((1, (0, 6), 100), (2, (1, 1), 3)):
        for member, task, shift in zip(members, tasks, shifts, strict=True):
            member.submit(task, marks(shift), revision=revision, seconds=seconds)
    report = lab.run("agreement")
    assert (report["inter"]["mean"], report["raters"][members[0].user.username]["seconds"]["mean"]) == (
        5,
        103,
    )
