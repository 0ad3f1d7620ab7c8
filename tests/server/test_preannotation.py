"""Locators in the loop: what is proposed, which locator is in use, what runs by itself, and the queue's order."""

import pytest
from django.core.files.storage import default_storage

from acumark.errors import Refusal
from annotate import learning, locating
from annotate.models import Prediction, Task
from datasets.models import Comparison
from projects.actions.images import set_targets
from projects.actions.projects import change_settings
from tests.server import spots
from tests.server.lab import marks, table

NAMES = ("A", "B", "C")
SQUARE = (50, 60, 100, 255)


@pytest.fixture
def lab(new_lab, monkeypatch):
    spots.install(monkeypatch)
    # The photos are all alike, and copies are not the subject here.
    monkeypatch.setattr("datasets.duplicates.find_copies", lambda project, progress: {})
    return new_lab(NAMES, raters=1)


def label(lab, numbers, shift=3, raters=("r",)):
    """Finished images, a subject each. Each further rater lies 4 pixels lower."""
    squares = {n: (40 + 7 * n, 30 + 3 * n, 100, 255) for n in numbers}
    rows = [
        (f"{n}.png", f"s{n}", rater, name, x + shift, y + 4 * at)
        for n, square in squares.items()
        for at, rater in enumerate(raters)
        for name, (x, y) in zip(NAMES, spots.corners(*square), strict=True)
    ]
    files = {f"{n}.png": spots.photo(n, square) for n, square in squares.items()}
    lab.add(files | {"p.csv": table("image,subject,rater,point,x,y", rows)})


def add(lab, **photos):
    start = lab.project.images.count() + 100
    lab.add({f"{name}.png": spots.photo(start + at, *each) for at, (name, each) in enumerate(photos.items())})


def target(lab, name):
    return lab.project.targets.get(image__name=f"{name}.png")


def proposed(lab, name):
    """The first point of each target's proposal."""
    rows = Prediction.objects.filter(target__image__name=f"{name}.png", predictor=standing(lab).shown)
    return [row.array(lab.project.scheme)[0, :2].round().tolist() for row in rows.order_by("target")]


def standing(lab):
    return locating.standing(lab.project)


def test_with_nothing_to_go_by_it_says_so_and_with_labels_it_trains_first(lab):
    add(lab, new=[SQUARE], empty=[], lost=[SQUARE])
    with pytest.raises(Refusal, match="about five images annotated"):
        lab.run("preannotate")
    label(lab, range(3))
    assert not lab.project.predictors.exists()
    default_storage.delete(target(lab, "lost").image.path)
    result = lab.run("preannotate")
    assert (result["predicted"], result["failed"]) == (1, 2)
    assert [skip["file"] for skip in result["skipped"]] == ["lost.png"]
    assert proposed(lab, "new") == [[53, 60]]
    listed = lab.member("manager").send("GET", "images/?status=declined")["results"]
    assert [image["name"] for image in listed] == ["empty.png"]
    default_storage.delete(target(lab, "empty").image.path)  # it would be missed, if it were tried again
    assert lab.run("preannotate") == result


def test_several_limbs_get_a_target_each_unless_someone_has_begun(lab):
    label(lab, range(2))
    pair, speck = [SQUARE, (250, 100, 90, 255)], (300, 20, 20, 255)
    add(lab, begun=pair)
    lab.member().tasks()
    add(lab, pair=pair, boxed=pair, one=[SQUARE, speck], faint=[(50, 60, 100, 100)])
    boxed = target(lab, "boxed")
    set_targets(boxed.image, [{"id": boxed.pk, "box": [130, 50, 240, 180], "side": ""}])
    result = lab.run("preannotate")
    assert (result["predicted"], result["failed"], result["new_targets"]) == (5, 1, 1)
    shapes = lab.project.targets.filter(image__name="pair.png").order_by("pk").values_list("box", "side")
    assert list(shapes) == [([50, 60, 100, 100], "left"), ([250, 100, 90, 90], "right")]
    assert proposed(lab, "pair") == [[53, 60], [253, 100]]
    assert (proposed(lab, "boxed"), proposed(lab, "begun")) == ([[253, 100]], [])
    sides = {name: target(lab, name).side for name in ("begun", "boxed", "one", "faint")}
    assert sides == {"begun": "", "boxed": "", "one": "left", "faint": ""}

    begun = target(lab, "begun")
    set_targets(begun.image, [{"id": begun.pk, "box": [40, 50, 120, 120], "side": ""}])
    lab.work_off()
    assert proposed(lab, "begun") == [[53, 60]]


def test_no_proposal_comes_from_a_locator_that_learned_the_image_or_its_copy(lab):
    label(lab, range(2))
    add(lab, copy=[SQUARE], other=[SQUARE])
    lab.run("preannotate")
    for name in ("0", "copy"):  # as the search for copies finds later
        Comparison.objects.create(image=target(lab, name).image, copy_set=1)
    change_settings(lab.project, raters=2)
    assert [task["proposal"] is not None for task in lab.member().tasks(9)] == [False, False, False, True]
    result = lab.run("preannotate")
    assert (result["predicted"], result["withheld"]) == (1, 3)


def test_only_a_better_locator_takes_over_and_losers_go(lab, django_capture_on_commit_callbacks):
    change_settings(lab.project, keep_learning=False)
    label(lab, range(4), raters="rs")
    add(lab, new=[SQUARE], empty=[])
    assert lab.run("preannotate", locator="mean-shape")["predicted"] == 2
    label(lab, range(4, 8), raters="rs")
    won = lab.run("train")
    assert (won["locator"], won["in_use"], won["subjects"], won["unit"]) == ("sift", True, 8, "px")
    assert [point["between_raters"] for point in won["points"]] == [4, 4, 4]
    assert won["held_out_error"] < 0.001 < won["incumbent_error"]
    assert lab.run("preannotate")["failed"] == 1
    assert [task["proposal"] is None for task in lab.member().tasks(2)] == [True, False]

    best, baseline = standing(lab).locator, locating.best_locator(lab.project, "mean-shape")
    label(lab, range(8, 12), raters="rs")
    with django_capture_on_commit_callbacks(execute=True):
        assert not lab.run("train", locator="mean-shape")["in_use"]
    assert standing(lab).locator == best
    assert best.subjects.count() == 8
    assert not default_storage.exists(baseline.file)
    assert lab.project.predictors.count() == 2
    assert lab.run("preannotate", locator="mean-shape")["predicted"] == 2
    assert "“mean-shape”, by a manager" in lab.member("reviewer").get(lab.url + "locators/").text


def test_work_that_began_from_the_locator_in_use_does_not_defend_it(lab):
    change_settings(lab.project, keep_learning=False)
    label(lab, range(2), shift=0)
    add(lab, **{f"led{number}": [SQUARE] for number in range(12)})
    lab.run("preannotate")
    expert = lab.member()
    for task in expert.tasks(12):
        expert.submit(task, task["proposal"])
    label(lab, range(2, 10), shift=10)
    result = lab.run("train")
    assert result["in_use"]
    assert result["incumbent_error"] == pytest.approx(10 / 100 / 2**0.5)


def test_accepted_proposals_are_no_measure_of_a_locator(lab):
    change_settings(lab.project, keep_learning=False)
    label(lab, [0], shift=0)
    add(lab, **{f"led{n}": [(50 + 60 * n, 60, 100, 255)] for n in range(3)})
    lab.run("preannotate")
    expert = lab.member()
    for task in expert.tasks(3):
        first, *rest = task["proposal"]
        expert.submit(task, [first | {"x": first["x"] + 8}, *rest])
    lab.project.images.filter(name="0.png").update(excluded=True)
    errors = [point["error"] for point in lab.run("train")["points"]]
    assert errors == [pytest.approx(8 * 2 / 3), None, None]


def test_a_burst_without_subjects_is_one_person_and_a_lost_file_is_passed_over(lab):
    squares = {"a": SQUARE, "b": SQUARE, "c": SQUARE, "lost": (250, 150, 90, 255)}
    add(lab, **{name: [square] for name, square in squares.items()})
    rows = [
        (f"{image}.png", name, *place)
        for image, square in squares.items()
        for name, place in zip(NAMES, spots.corners(*square), strict=True)
    ]
    lab.add({"p.csv": table("image,point,x,y", rows)})
    assert "no subject" in lab.run("train")["why"]
    default_storage.delete(target(lab, "lost").image.path)
    result = lab.run("train")
    assert (result["examples"], result["held_out"], result["skipped"][0]["file"]) == (3, 0, "lost.png")
    assert "lost" not in str(standing(lab).locator.training)


def test_the_test_split_is_left_out_and_errors_are_in_millimetres_where_known(lab):
    change_settings(lab.project, mm_per_px=0.5)
    label(lab, range(8), raters="rs")
    lab.project.subjects.filter(code="s0").update(split="test")  # as a release does
    lab.project.images.filter(name__in=["0.png", "1.png"]).update(copy_group=lab.project.copy_groups.create())
    result = lab.run("train")
    assert (result["examples"], result["left_out_for_test"], result["unit"]) == (6, 2, "mm")
    assert result["points"][0]["between_raters"] == 2
    assert not standing(lab).locator.subjects.filter(code__in=["s0", "s1"]).exists()


def test_it_keeps_learning_by_itself_without_downloads_until_turned_off(lab):
    assert [learning.next_step(count) for count in (0, 4, 5, 9, 10, 39, 40)] == [5, 5, 10, 10, 20, 40, 80]
    label(lab, range(2), shift=0)
    lab.run("preannotate")
    add(lab, new=[SQUARE])
    assert proposed(lab, "new") == [[50, 60]]
    spots.may_download.clear()
    label(lab, range(2, 4), shift=10)
    assert not spots.may_download
    label(lab, [4], shift=10)
    assert set(spots.may_download) == {False}
    assert proposed(lab, "new") == [[56, 60]]
    assert lab.project.predictors.count() == 1
    lab.member("manager").send("PATCH", "", keep_learning=False)
    jobs = lab.project.jobs.filter(kind__in=["train", "preannotate"])
    before = jobs.count()
    label(lab, range(5, 11))
    assert jobs.count() == before


def test_a_model_team_cannot_displace_the_managers_choice(lab):
    add(lab, new=[SQUARE])
    manager, expert = lab.member("manager"), lab.member()

    def send(model, x, team):
        lab.add({"p.csv": f"image,point,x,y\nnew.png,A,{x},60"}, model=model, predictions_only=team)

    def seen():
        return expert.tasks(refresh=True)[0]["proposal"][0]["x"]

    send("ours", 1, team=False)
    send("theirs", 2, team=True)
    with pytest.raises(Refusal, match="another name"):
        send("ours", 3, team=True)
    assert seen() == 1
    label(lab, range(2))
    lab.run("preannotate")
    send("theirs", 4, team=True)
    assert seen() == 53
    theirs = lab.project.predictors.get(name="theirs").pk
    lab.member("model_team").send("PUT", "locators/shown/", 403, predictor=theirs)
    assert lab.member("reviewer").post(lab.url + "locators/", {"show": theirs}).status_code == 403
    manager.send("PUT", "locators/shown/", 204, predictor=theirs)
    label(lab, range(2, 6))
    assert seen() == 4
    manager.post(lab.url + "locators/", {"show": ""})
    assert seen() == 53


def test_predictors_are_scored_apart_where_they_led_the_raters(lab):
    add(lab, led=[], free=[])
    rows = [(f"{image}.png", m["name"], m["x"], m["y"]) for image in ("led", "free") for m in marks(0, NAMES)]
    lab.add({"p.csv": table("image,point,x,y", rows)}, model="net")
    expert = lab.member()
    expert.submit(expert.tasks()[0], marks(0, NAMES))
    lab.member("manager").send("PATCH", "", unassisted_percent=100)
    expert.submit(expert.tasks()[0], marks(10, NAMES))
    lab.work_off()
    (row,) = lab.member("reviewer").send("GET", "locators/")["results"]
    # The points' box is 80 by 60.
    assert (row["consensus"], row["independent"]) == (
        {"error": pytest.approx(0.05), "targets": 2},
        {"error": pytest.approx(0.1), "targets": 1},
    )
    expert.send("GET", "locators/", 403)


def test_the_uncertain_come_first_and_every_target_still_gets_its_raters(lab):
    label(lab, range(2))
    lights = {"sure": 255, "faint": 100, "fair": 190, "sure2": 255}
    add(lab, **{name: [(50, 60, 100, light)] for name, light in lights.items()}, empty=[])
    lab.run("preannotate")
    change_settings(lab.project, uncertain_first=True, unassisted_percent=50)
    first, second = lab.member(), lab.member()

    def take(expert, count):
        tasks = expert.tasks(count)
        return [Task.objects.get(pk=task["id"]).target.image.name[:-4] for task in tasks], tasks

    assert take(first, 1)[0] == ["empty"]
    names, tasks = take(second, 2)
    assert names == ["faint", "fair"]
    for task in tasks:
        second.submit(task, marks(0, NAMES))
    first.send("POST", f"/api/tasks/{first.tasks()[0]['id']}/skip/", 204, reason="no")
    assert take(second, 9)[0] == ["sure", "sure2", "empty"]


def test_a_task_names_its_doubtful_points(lab):
    label(lab, range(2))
    add(lab, fair=[(50, 60, 100, 190)])
    lab.run("preannotate")
    assert lab.member().tasks()[0]["doubtful"] == ["C"]
