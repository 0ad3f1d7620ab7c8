from datetime import timedelta

import pytest
from django.utils import timezone

from acumark.points import Origin
from annotate.models import Annotation, Task
from tests.server.lab import marks


def expire_leases():
    Task.objects.update(leased_until=timezone.now() - timedelta(seconds=1))


def test_each_target_goes_to_the_set_number_of_different_experts(new_lab):
    lab = new_lab(raters=2)
    lab.add_images(3)
    experts = [lab.member() for _ in range(3)]
    for _round in range(4):
        for expert, tasks in [(expert, expert.tasks()) for expert in experts]:
            for task in tasks:
                expert.submit(task)
    assert list(lab.project.targets.values_list("rater_count", flat=True)) == [2, 2, 2]
    assert Annotation.objects.count() == 6


def test_a_lease_holds_a_target_until_it_expires_and_a_late_submit_is_kept(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(1)
    slow, other = lab.member(), lab.member()
    (task,) = slow.tasks()
    assert slow.tasks(5) == [task]
    assert slow.tasks(exclude=[task["id"]]) == other.tasks() == []
    expire_leases()
    assert len(other.tasks()) == 1
    assert slow.tasks() == []
    slow.submit(task)
    assert Annotation.objects.count() == 1


def test_a_retry_stores_nothing_twice_and_a_correction_keeps_the_original(lab):
    lab.add_images(1)
    expert = lab.member()
    (task,) = expert.tasks()
    assert expert.submit(task) == expert.submit(task) == {"revision": 1}
    assert "submitted already" in expert.submit(task, marks(1), 409)["detail"]
    expert.submit(task, marks(1), revision=2)
    assert list(Annotation.objects.order_by("revision").values_list("current", flat=True)) == [False, True]
    assert expert.send("GET", "recent/")["tasks"][0]["points"] == marks(1)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([{"name": "XX9", "x": 1, "y": 1}], "XX9"),
        ([{"name": "LI4", "x": 200.5, "y": 1}], "outside the image"),
        ([{"name": "LI4", "x": "NaN", "y": 1}], "must be a number"),
        ([{"name": "LI4", "x": None, "y": 1}], "needs numbers"),
        ([{"name": "LI4", "x": float("nan"), "y": 1}], "finite"),
        ([{"name": "LI4", "x": 1, "y": 1, "visibility": 3}], "visibility"),
        ([{"name": "LI4", "x": 1, "y": 1}] * 2, "twice"),
        ([7], "needs a name"),
        ("LI4", "list of points"),
    ],
)
def test_a_bad_submit_is_refused_with_its_cause(lab, points, cause):
    lab.add_images(1)
    expert = lab.member()
    assert cause in expert.submit(expert.tasks()[0], points, 400)["detail"]
    assert not Annotation.objects.exists()


def test_a_draft_comes_back_until_the_submit(lab):
    lab.add_images(1)
    expert = lab.member()
    (task,) = expert.tasks()
    draft = f"/api/tasks/{task['id']}/draft/"
    expert.send("PUT", draft, 204, points=marks()[:1], comment="hm")
    expire_leases()
    assert expert.tasks()[0]["draft"]["points"] == marks()[:1]
    expert.submit(task)
    expert.send("PUT", draft, 204, points=marks()[:1])
    assert expert.send("GET", "recent/")["tasks"][0]["draft"] is None


def test_drafts_merge_point_by_point_and_a_stale_submit_is_refused(lab):
    lab.add_images(1)
    expert = lab.member()
    (task,) = expert.tasks()
    draft, times = f"/api/tasks/{task['id']}/draft/", {"LI4": 5, "TE3": 5, "TE5": 5, "": 5}
    expert.send("PUT", draft, points=marks(), comment="hm", edited=times)
    # This device moved LI4 and cleared TE5 later, but moved TE3 earlier.
    stale = {"LI4": 6, "TE3": 4, "TE5": 6}
    merged = expert.send("PUT", draft, points=marks(1)[:2], edited=stale)
    assert (merged["points"], merged["comment"]) == ([marks()[1], marks(1)[0]], "hm")
    assert expert.send("PUT", draft, points=marks(), comment="hm", edited=times)["edited"] == merged["edited"]
    assert "another device" in expert.submit(task, status=409, edited=stale)["detail"]
    expert.submit(task, merged["points"], edited=merged["edited"])


@pytest.mark.parametrize("of_project", [None, 0.1])
def test_an_expert_sets_a_scale_only_where_there_is_none(new_lab, of_project):
    lab = new_lab(mm_per_px=of_project)
    lab.add_images(1)
    expert, manager = lab.member(), lab.member("manager")
    url = f"/api/tasks/{expert.tasks()[0]['id']}/scale/"
    expert.send("PUT", url, 409 if of_project else 204, mm_per_px=0.1)
    assert "Only a manager" in expert.send("PUT", url, 409, mm_per_px=15)["detail"]
    expert.send("PUT", url, 403, mm_per_px=15, scope="project")
    assert lab.project.images.get().mm_per_px == (0.1, 0.1)
    manager.send("PUT", f"/api/tasks/{manager.tasks()[0]['id']}/scale/", 204, mm_per_px=0.2)
    assert lab.project.images.get().mm_per_px == (0.2, 0.2)


def test_a_skipped_target_goes_to_others_and_the_reason_to_the_manager(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(1)
    expert = lab.member()
    expert.send("POST", f"/api/tasks/{expert.tasks()[0]['id']}/skip/", 204, reason="<b>blurred</b>")
    assert expert.tasks() == []
    assert len(lab.member().tasks()) == 1
    assert "&lt;b&gt;blurred" in lab.member("manager").get(lab.url).text


def test_a_save_lands_on_the_scheme_version_that_it_was_made_with(new_lab):
    lab = new_lab(raters=1)
    lab.add_images(1)
    expert = lab.member()
    (task,) = expert.tasks()
    lab.member("manager").send("POST", "schemes/", 201, scheme={"points": ["TE5", "LI11", "LI4"]})
    expert.get(lab.url + "annotate/")
    assert expert.tasks(refresh=True, begun=[task["id"]])[0]["scheme"] == 1
    assert expert.tasks(refresh=True)[0]["scheme"] == 2
    expert.submit(task, scheme=task["scheme"])
    assert Annotation.objects.get().scheme_version.number == 1
    assert lab.coco(source="consensus")["annotations"][0]["keypoints"] == [100, 90, 2, 0, 0, 0, 20, 30, 2]


def test_a_proposal_and_its_correction_are_both_kept(lab):
    lab.add_images(1)
    lab.add({"p.csv": "image,point,x,y\n0.jpg,LI4,20,30\n0.jpg,TE3,61,60"}, model="net")
    expert = lab.member()
    (task,) = expert.tasks()
    assert [mark["x"] for mark in task["proposal"]] == [20, 61]  # the third is left to the expert
    expert.submit(task)
    assert list(Annotation.objects.get().origins) == [Origin.ACCEPTED, Origin.MOVED, Origin.PLACED]
    assert lab.coco(source="predictions")["annotations"][0]["keypoints"][3] == 61
    assert lab.project.targets.get().rater_count == 1


def test_a_model_can_say_that_a_point_is_absent_and_sending_again_adds_nothing(lab):
    lab.add_images(1)
    files = {"p.csv": "image,point,x,y,visibility\n0.jpg,LI4,20,30,2\n0.jpg,TE5,,,0"}
    assert [lab.add(files, model="net")["predictions"] for _time in range(2)] == [1, 0]
    (task,) = lab.member().tasks()
    assert [(mark["name"], mark["visibility"]) for mark in task["proposal"]] == [("LI4", 2), ("TE5", 0)]


def test_a_hidden_repeat_looks_like_new_work_and_measures_intra(new_lab):
    lab = new_lab(raters=1, repeat_percent=100, repeat_gap_hours=0)
    lab.add_images(1)
    expert = lab.member()
    (first,) = expert.tasks()
    expert.submit(first)
    (repeat,) = expert.tasks()
    assert {key for key in first if first[key] != repeat[key]} == {"id", "preview_url", "full_url"}
    assert expert.send("GET", "recent/")["tasks"] == []
    assert expert.get(first["preview_url"]).status_code == 404
    expert.submit(first, marks(1), 409, revision=2)
    expert.submit(repeat, marks(2))
    assert expert.tasks() == []
    assert lab.run("agreement")["intra"]["mean"] == 2


def test_the_default_shares_of_repeats_and_of_work_with_no_proposal(new_lab):
    lab = new_lab(raters=1, repeat_percent=10, unassisted_percent=20)
    lab.add_images(50)
    lab.add(
        {"p.csv": "image,point,x,y\n" + "".join(f"{image}.jpg,LI4,20,30\n" for image in range(50))},
        model="net",
    )
    expert = lab.member()
    tasks = expert.tasks(50)
    for task in tasks:
        expert.submit(task)
    repeated = Task.objects.filter(round=1, target__tasks__round=2)
    assert 8 <= sum(task["proposal"] is None for task in tasks) <= 12
    assert 3 <= repeated.count() == repeated.filter(proposal=None).count() <= 7


def test_a_repeat_waits_for_its_gap(new_lab):
    lab = new_lab(repeat_percent=100)
    lab.add_images(1)
    expert = lab.member()
    expert.submit(expert.tasks()[0])
    assert expert.tasks() == []
    assert Task.objects.filter(state="waiting").count() == 1


def test_nobody_is_given_what_they_annotated_in_a_file_or_what_is_excluded(lab):
    lab.add_images(2)
    lab.add_points([0], {"Wang": 0})
    image = lab.project.images.get(name="1.jpg")
    lab.member("manager").send("PATCH", f"images/{image.pk}/", excluded=True)
    assert lab.member(name="wang").tasks(5) == []
    assert len(lab.member().tasks(5)) == 1


def test_the_managers_boxes_become_tasks(lab):
    lab.add_images(1)
    manager, target = lab.member("manager"), lab.project.targets.get()
    url = f"images/{target.image_id}/targets/"
    boxes = [
        {"id": target.pk, "box": [-5, 0, 90, 100], "side": "left"},
        {"box": [100, 0, 500, 100], "side": "right"},
    ]
    manager.send("PUT", url, targets=boxes)
    expert = lab.member()
    tasks = expert.tasks(5)
    assert [(task["box"], task["side"]) for task in tasks] == [
        ([0, 0, 85, 100], "left"),
        ([100, 0, 100, 100], "right"),
    ]
    expert.submit(tasks[1])
    assert "has annotations" in manager.send("PUT", url, 400, targets=boxes[:1])["detail"]


@pytest.mark.parametrize(("method", "path"), [("PUT", "draft"), ("POST", "submit")])
def test_work_on_a_whole_image_goes_with_the_box_that_holds_it(lab, method, path):
    lab.add_images(1)
    expert, target = lab.member(), lab.project.targets.get()
    url = f"/api/tasks/{expert.tasks()[0]['id']}/{path}/"
    expert.send(method, url, points=marks()[:2], edited={})
    boxes = [
        {"id": target.pk, "box": [100, 0, 100, 100], "side": "right"},
        {"box": [0, 0, 90, 100], "side": "left"},
    ]
    lab.member("manager").send("PUT", f"images/{target.image_id}/targets/", targets=boxes)
    assert list(lab.project.targets.order_by("pk").values_list("side", flat=True)) == ["left", "right"]


def test_a_submit_for_a_removed_target_is_told_why(lab):
    lab.add_images(1)
    expert, target = lab.member(), lab.project.targets.get()
    (task,) = expert.tasks()
    lab.member("manager").send("PUT", f"images/{target.image_id}/targets/", targets=[{"box": [0, 0, 90, 90]}])
    assert "may have removed" in expert.submit(task, status=404)["detail"]
