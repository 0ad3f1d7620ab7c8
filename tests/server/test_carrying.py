"""Carrying an expert's own points over from the subject's last image."""

import pytest

from annotate.models import Annotation, Task
from tests.server.lab import table
from tests.twins import are_near, as_marks, shot

pytestmark = pytest.mark.usefixtures("small_registration")

SHIFT = (9, -6)


def visits(new_lab, second=None, subjects=("P", "P"), **settings):
    lab = new_lab(keep_learning=False, **settings)
    rows = table("image,subject", zip(("1.jpg", "2.jpg"), subjects, strict=True))
    lab.add({"1.jpg": shot(), "2.jpg": second or shot(SHIFT), "s.csv": rows})
    return lab


def after_first(lab, shift=(0, 0)):
    expert = lab.member()
    expert.submit(expert.tasks()[0], as_marks(shift))
    return expert, expert.tasks()[0]


def carry(expert, task, status=200):
    return expert.send("POST", f"/api/tasks/{task['id']}/carry/", status)


def test_each_expert_gets_their_own_points_and_they_count_as_proposed(new_lab):
    lab = visits(new_lab)
    (one, task), (other, theirs) = after_first(lab), after_first(lab, (20, 10))
    newcomer = lab.member()
    for each in newcomer.tasks(2):
        assert not each["carry"]["offered"]
        carry(newcomer, each, 409)
    carry(other, task, 404)
    assert task["carry"] == {"offered": True, "points": []}
    points = carry(one, task)["points"]
    assert are_near(points, SHIFT)
    assert are_near(carry(other, theirs)["points"], (29, 4))
    assert one.tasks()[0]["carry"]["points"] == points
    points[1]["x"] += 3
    one.submit(task, points)
    assert list(bytes(Annotation.objects.latest("pk").origins)) == [2, 1, 2]
    carry(one, task, 409)
    use = lab.run("agreement")["assistance"]["proposals"]
    assert (use["points"], use["moved_mean"]) == (3, pytest.approx(3))


def test_a_photo_that_does_not_match_gets_nothing(new_lab):
    expert, task = after_first(visits(new_lab, shot(person=1)))
    assert "Nothing was placed" in carry(expert, task, 409)["detail"]
    expert.submit(task, as_marks())
    assert not bytes(Annotation.objects.latest("pk").origins)


@pytest.mark.parametrize("subjects", [("P", "Q"), ("", "")])
def test_only_within_a_subject(new_lab, subjects):
    expert, task = after_first(visits(new_lab, subjects=subjects))
    assert not task.get("carry", {}).get("offered")
    carry(expert, task, 409)


def test_a_repeat_is_like_new_work_that_gets_no_help(new_lab):
    lab = visits(new_lab, repeat_percent=100, repeat_gap_hours=0)
    expert = lab.member()
    expert.submit(expert.tasks()[0], as_marks())
    tasks = expert.tasks(2)
    assert sorted(Task.objects.filter(state="open").values_list("round", flat=True)) == [1, 2]
    assert [task["carry"] for task in tasks] == [{"offered": False, "points": []}] * 2
    assert carry(expert, tasks[0], 409) == carry(expert, tasks[1], 409)

    # Even once new work gets help, the points that wait for their repeat are not shown.
    lab.project.repeat_percent = 0
    lab.project.save()
    assert not any(task["carry"]["offered"] for task in expert.tasks(2))
    repeat = Task.objects.get(round=2)
    expert.submit({"id": repeat.pk}, as_marks((5, 5)))
    assert are_near(carry(expert, expert.tasks()[0])["points"], SHIFT)


def test_not_on_practice_nor_from_what_a_reviewer_prompted(new_lab):
    expert, task = after_first(visits(new_lab))
    Task.objects.filter(pk=task["id"]).update(practice=True)
    carry(expert, task, 409)
    Task.objects.update(practice=False)
    Annotation.objects.update(blind=False)
    carry(expert, task, 409)
