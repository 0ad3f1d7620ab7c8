"""Whose hand is whose: targets are matched by position."""

import itertools

import pytest

from annotate.models import Prediction
from tests import foreign
from tests.foreign import HAND, moved, rows
from tests.pictures import jpeg
from tests.server.imported import causes, counts, stored
from tests.server.lab import table

HANDS = [HAND, moved(HAND, 60), moved(HAND, 120)]


def by_target(lab):
    """The x of each rater's first point, for each target."""
    found = {}
    for (_image, target, rater), points in stored(lab).items():
        found.setdefault(target, {})[rater] = round(points[0][0])
    return sorted(found.values(), key=lambda raters: min(raters.values()))


@pytest.fixture
def lab(lab):
    lab.add({"a.jpg": jpeg(1)})
    return lab


@pytest.mark.parametrize(
    ("first", "second"), list(itertools.permutations(["coco", "labelme", "deeplabcut"], 2))
)
def test_raters_in_separate_imports_and_in_any_order(lab, first, second):
    imports = {
        "wang": foreign.files(first, HANDS[0], HANDS[1]),
        "li": foreign.files(second, moved(HANDS[2], 2), moved(HANDS[1], 2)),
        "zhao": foreign.files("coco", moved(HANDS[2], -3)),
    }
    for rater, files in imports.items():
        assert lab.add(files, rater=rater)["skipped"] == []
    for rater, files in imports.items():
        assert counts(lab.add(files, rater=rater)) == (0, 0, 0, 0)
    assert by_target(lab) == [{"wang": 20}, {"wang": 80, "li": 82}, {"li": 142, "zhao": 137}]
    assert lab.project.targets.count() == 3


def test_two_raters_who_numbered_the_hands_differently(lab):
    lines = [
        ("a.jpg", rater, label, name, x + shift, y)
        for rater, labels, shift in (("wang", "12", 0), ("li", "21", 2))
        for label, hand in zip(labels, HANDS, strict=False)
        for name, (x, y) in hand.items()
    ]
    lab.add({"p.csv": table("image,rater,target,point,x,y", lines)})
    assert by_target(lab) == [{"wang": 20, "li": 22}, {"wang": 80, "li": 82}]


@pytest.mark.parametrize(("kind", "targets"), [("coco", 2), ("labelme", 1)])
def test_one_target_each_is_the_same_unless_their_boxes_are_apart(lab, kind, targets):
    for rater, hand in (("wang", HANDS[0]), ("li", HANDS[2])):
        lab.add(foreign.files(kind, hand), rater=rater)
    assert len(by_target(lab)) == targets


def test_a_correction_revises_its_own_target(lab):
    lab.add(foreign.files("coco", *HANDS[:2]), rater="wang")
    result = lab.add(foreign.files("coco", moved(HANDS[1], 4), HANDS[0]), rater="wang")
    assert (result["revised"], by_target(lab)) == (1, [{"wang": 20}, {"wang": 84}])


def test_points_go_to_the_boxes_that_a_manager_drew(lab):
    first = lab.project.targets.get()
    lab.project.targets.update(box=[130, 0, 70, 150])
    lab.project.targets.create(image=first.image, label="2", box=[0, 0, 70, 150])
    lab.add(foreign.files("labelme", HANDS[0], HANDS[2]), rater="wang")
    assert stored(lab) == {("a.jpg", "2", "wang"): rows(HANDS[0]), ("a.jpg", "1", "wang"): rows(HANDS[2])}
    assert lab.project.targets.get(label="1").box == [130, 0, 70, 150]


def test_two_hands_with_no_groups_are_never_mixed(lab):
    shapes = [foreign.point(name, *xy) for hand in HANDS[:2] for name, xy in hand.items()]
    result = lab.add({"a.json": foreign.labelme(shapes=shapes)})
    assert (["placed 2 times" in cause for *_place, cause in causes(result)], stored(lab)) == ([True] * 3, {})


def test_two_files_of_one_rater_cannot_disagree(lab):
    result = lab.add(
        {"1.json": foreign.coco(HAND), "2.json": foreign.coco(moved(HAND, 2)), "3.json": foreign.coco(HAND)}
    )
    assert [(file, "1.json has other points" in cause) for file, _row, cause in causes(result)] == [
        ("2.json", True)
    ]
    assert list(stored(lab).values()) == [rows(HAND)]


@pytest.mark.parametrize("predictions_only", [True, False])
def test_a_model_is_matched_to_the_raters_targets_and_adds_none(lab, predictions_only):
    lab.add(foreign.files("coco", *HANDS[:2]), rater="wang")
    before = list(lab.project.targets.values_list("label", "box"))
    files = foreign.files("coco", *(moved(hand, 3) for hand in HANDS[::-1]))
    assert counts(lab.add(files, model="net", predictions_only=predictions_only)) == (0, 0, 2, 1)
    found = {row.target.label: row.array(lab.project.scheme)[0, 0] for row in Prediction.objects.all()}
    assert (found, list(lab.project.targets.values_list("label", "box"))) == ({"1": 23, "2": 83}, before)


@pytest.mark.parametrize(("predictions_only", "targets"), [(True, 1), (False, 2)])
def test_only_a_managers_model_may_draw_the_targets_of_a_new_image(lab, predictions_only, targets):
    result = lab.add(foreign.files("coco", *HANDS[:2]), model="net", predictions_only=predictions_only)
    assert result["predictions"] == lab.project.targets.count() == targets
    assert lab.project.targets.filter(box__isnull=False).count() == (0 if predictions_only else 2)
