import pytest

from annotate.models import Annotation, Rater
from tests.server.lab import marks


@pytest.fixture
def school(new_lab):
    """Three gold images, of which two must be passed, and one of real work."""
    lab = new_lab(raters=1, gold_passes=2)
    lab.add_images(4)
    lab.add_points(range(3), {"teacher": 0.375})
    lab.manager = lab.member("manager")
    for image in lab.project.images.exclude(name="3.jpg"):
        lab.manager.send("PUT", f"images/{image.pk}/gold/", gold=True)
    return lab


def practise(expert, shift):
    (task,) = expert.tasks()
    assert "20.375" not in str(task) + expert.get(task["feedback_url"], follow=True).text
    assert expert.submit(task, marks(shift)) == expert.submit(task, marks(shift))
    expert.submit(task, marks(0.375), 409)
    return expert.get(task["feedback_url"]).text


def test_a_new_expert_practises_with_feedback_until_enough_are_right(school):
    expert = school.member()
    feedback = practise(expert, 30)
    assert "Not close enough" in feedback
    assert "20.375" in feedback
    assert "1 of 2" in practise(expert, 1)
    assert "practice is over" in practise(expert, 2)
    (task,) = expert.tasks(5)
    assert task["feedback_url"] is None
    assert Annotation.objects.count() == 3
    assert "2 of 3 passed" in school.manager.get(school.url + "raters/").text


def test_who_runs_out_of_gold_waits_for_the_manager(school):
    expert = school.member()
    for _trial in range(3):
        practise(expert, 30)
    assert "Ask the manager" in expert.send("POST", "queue/")["stopped"]
    school.manager.send("PATCH", f"raters/{Rater.objects.get(user=expert.user).pk}/", qualified=True)
    school.manager.send("PATCH", "", raters=2)
    assert len(expert.tasks(5)) == 1


def test_leaving_points_out_does_not_pass(school):
    expert = school.member()
    (task,) = expert.tasks()
    expert.submit(task, marks()[:1])
    assert "Not close enough" in expert.get(task["feedback_url"]).text
    assert school.member().get(task["feedback_url"]).status_code == 302


def test_managers_and_known_raters_do_not_practise(school):
    school.manager.send("PATCH", "", raters=2)
    for member in (school.manager, school.member(name="teacher")):
        assert member.tasks()[0]["feedback_url"] is None


def test_only_a_settled_image_can_be_gold(school):
    image = school.project.images.get(name="3.jpg")
    assert (
        "no settled consensus"
        in school.manager.send("PUT", f"images/{image.pk}/gold/", 400, gold=True)["detail"]
    )


@pytest.mark.parametrize("change", ["scheme", "rater"])
def test_gold_that_lost_its_footing_locks_nobody_out(school, change):
    if change == "scheme":
        school.manager.send("POST", "schemes/", 201, scheme={"points": ["LI10", "LI11"]})
    else:
        school.manager.send("PATCH", f"raters/{Rater.objects.get().pk}/", excluded=True)
    assert school.member().tasks()[0]["feedback_url"] is None
