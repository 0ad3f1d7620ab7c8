"""Points that follow from landmarks, and the comparison of work with and without help."""

import pytest

from acumark.points import Origin
from annotate.models import Annotation
from tests.server.lab import marks, table

SCHEME = {
    "points": ["mid", "far", {"name": "a", "landmark": True}, {"name": "b", "landmark": True}, "own"],
    "rules": {
        name: {"kind": "between", "from": "a", "to": "b", "share": share}
        for name, share in {"mid": 0.5, "far": 0.9, "own": 0.1}.items()
    },
}


def at(**places):
    return [{"name": name, "x": x, "y": 40, "visibility": 2} for name, x in places.items()]


def follow(expert, task, points, status=200):
    return expert.send("POST", f"/api/tasks/{task['id']}/follow/", status, points=points)


def test_followed_points_are_recorded_as_a_proposal(new_lab):
    lab = new_lab(SCHEME)
    lab.add_images(2)
    expert = lab.member()
    task, unhelped = expert.tasks(2)
    assert (task["anchors"], task["proposal"]) == (["a", "b"], None)
    assert follow(expert, task, at(a=0))["points"] == []
    assert follow(expert, task, at(a=0, b=100, own=7))["points"] == at(mid=50, far=90)
    assert follow(expert, task, at(a=20, b=100, own=7, far=95))["points"] == at(mid=60)
    assert expert.tasks()[0]["proposal"] == at(mid=60, far=90)
    expert.submit(task, at(a=0, b=100, own=7, far=95, mid=50))  # after an undo with no connection
    expert.submit(unhelped, at(a=0, b=100, own=7, far=95, mid=50))
    origins = [list(row.origins) for row in Annotation.objects.order_by("pk")]
    assert origins == [[Origin.ACCEPTED, Origin.MOVED, Origin.PLACED, Origin.PLACED, Origin.PLACED], []]


def test_points_follow_from_landmarks_that_a_model_proposed(new_lab):
    lab = new_lab(SCHEME)
    lab.add_images(2)
    rows = [
        (f"{image}.jpg", name, 9, 40) for image, names in enumerate(["ab", ["a", "mid"]]) for name in names
    ]
    lab.add({"p.csv": table("image,point,x,y", rows)}, model="net")
    landmarks_alone, with_points = lab.member().tasks(2)
    assert (landmarks_alone["proposal"], landmarks_alone["anchors"]) == (at(a=9, b=9), ["a", "b"])
    assert with_points["anchors"] == []


def test_unassisted_work_and_repeats_get_no_following_and_one_refusal(new_lab):
    lab = new_lab(SCHEME, raters=1, repeat_percent=100, repeat_gap_hours=0)
    lab.add_images(1)
    expert, answers = lab.member(), []
    for _round in (1, 2):
        (task,) = expert.tasks()
        answers.append((task["anchors"], follow(expert, task, at(a=0, b=100), 409)))
        expert.submit(task, at(a=0, b=100))
    assert answers[0] == answers[1]
    assert answers[0][0] == []


@pytest.mark.parametrize(("correction", "flagged"), [(3, ["hasty"]), (0, [])])
def test_a_rater_is_flagged_only_where_colleagues_correct(new_lab, correction, flagged):
    lab = new_lab(raters=2, mm_per_px=0.5)
    lab.add_images(11)
    rows = [(f"{image}.jpg", mark["name"], mark["x"], mark["y"]) for image in range(10) for mark in marks()]
    lab.add({"p.csv": table("image,point,x,y", rows)}, model="net")
    for name, shift in (("hasty", 0), ("careful", correction)):
        expert = lab.member(name=name)
        for task in expert.tasks(11):
            points = marks(shift)[:1] + marks()[1:] if task["proposal"] else marks(2 * shift)
            expert.submit(task, points, seconds=4 if task["proposal"] else 30)
    lab.run("agreement")
    manager = lab.member("manager")
    use = manager.send("GET", "assistance/")
    assert use["flagged"] == flagged
    assert ("Accepts everything" in manager.get(lab.url + "locators/").text) == bool(flagged)
    careful = next(rater for rater in use["raters"] if rater["name"] == "careful")
    assert careful["assisted"] == {"annotations": 10, "seconds": 4, "inter": pytest.approx(correction / 6)}
    assert careful["unassisted"] == {"annotations": 1, "seconds": 30, "inter": correction}
    assert careful["proposals"]["moved_median"] == (1.5 if correction else None)
    assert use["proposals"]["accepted"] == pytest.approx(5 / 6 if correction else 1)
    expert.send("GET", "assistance/", 403)
