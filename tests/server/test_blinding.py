"""Nobody who may still annotate a target can fetch another rater's points on it, or a file's name."""

import pytest

from annotate.models import Gold, Task
from projects.models import Membership
from tests.pictures import jpeg
from tests.server.lab import marks
from tests.server.routes import urls

SECRET = 0.375


@pytest.fixture
def busy(new_lab):
    """One rater's points end in .375. They are in a consensus, a release and a download."""
    lab = new_lab(raters=1)
    lab.add({"patient-zhang.jpg": jpeg(1), "s.csv": "image,subject\npatient-zhang.jpg,zhang"})
    first = lab.member()
    first.submit(first.tasks()[0], marks(SECRET))
    lab.member("manager").send("PUT", f"images/{lab.project.images.get().pk}/gold/", gold=True)
    for kind in ("agreement", "release"):
        lab.run(kind)
    lab.run("export", format="csv")
    lab.member("manager").send("PATCH", "", raters=3)
    return lab


def everything(client, lab, skip=()):
    task = Task.objects.filter(rater__user=client.user).first()
    answers = {
        name: client.get(url)
        for name, url in urls(lab, task).items()
        if name not in {"account_logout", "ready", *skip}  # no worker runs here, so it is never ready
    }
    assert not [name for name, answer in answers.items() if answer.status_code >= 500]
    return b"".join(answer.getvalue() for answer in answers.values())


@pytest.mark.parametrize("practising", [False, True])
def test_an_expert_finds_no_coordinates_and_no_names_anywhere(busy, practising):
    if not practising:
        Gold.objects.all().delete()
    expert = busy.member()
    (task,) = expert.tasks(5)
    seen = everything(expert, busy) + str(task).encode()
    assert b"20.375" not in seen
    assert b"zhang" not in seen
    assert expert.tasks(5) == [task]
    assert expert.get(urls(busy, Task.objects.get(state="submitted"))["api-task-picture"]).status_code == 404


def test_nor_does_an_expert_whose_work_was_sent_back(busy):
    Gold.objects.all().delete()
    busy.member("manager").send("PATCH", "", raters=2)
    expert, reviewer, url = busy.member(), busy.member("reviewer"), urls(busy)["api-case"]
    expert.submit(expert.tasks()[0], marks(50))
    rater = Task.objects.get(rater__user=expert.user).rater_id
    reviewer.send(
        "POST", url + "send-back/", basis=reviewer.send("GET", url)["basis"], points=["LI4"], raters=[rater]
    )
    (task,) = expert.tasks()
    seen = everything(expert, busy) + str([task, expert.submit(task, marks(9), revision=2)]).encode()
    assert not [text for text in (b"20.375", b"45.1875", b"zhang") if text in seen]


def test_a_reviewer_sees_them_and_can_never_annotate_afterwards(busy):
    reviewer = busy.member("reviewer")
    assert b"20.375" in everything(reviewer, busy)
    busy.member("manager").send(
        "PUT", f"members/{Membership.objects.get(user=reviewer.user).pk}/", role="expert"
    )
    assert reviewer.tasks() == []
    assert b"20.375" not in everything(reviewer, busy)


def test_a_manager_is_blind_until_they_choose_to_look(busy):
    manager = busy.member("manager")
    (task,) = manager.tasks()
    assert b"20.375" not in everything(manager, busy, skip={"api-export-file"})
    assert "20.375" in manager.post(urls(busy)["image"], {"unblind": "image"}, follow=True).text
    assert manager.tasks() == []
    manager.submit(task, status=409)


def test_downloading_points_counts_as_looking(busy):
    manager = busy.member("manager")
    assert manager.get(urls(busy)["api-export-file"]).getvalue()
    assert manager.tasks() == []


def test_a_picture_is_checked_again_at_each_use(busy):
    manager, url = busy.member("manager"), urls(busy)["api-image-picture"]
    first = manager.get(url)
    assert first["Cache-Control"] == "private, no-cache"
    assert manager.get(url, headers={"If-None-Match": first["ETag"]}).status_code == 304
    Membership.objects.filter(user=manager.user).delete()
    assert manager.get(url, headers={"If-None-Match": first["ETag"]}).status_code == 404
