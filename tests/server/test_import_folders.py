"""Photos of different patients share file names. Labels must find their own, or none."""

import pytest

from tests import foreign
from tests.foreign import HAND, moved, rows
from tests.pictures import jpeg
from tests.server.imported import causes, counts, stored
from tests.server.test_import_preview import send

pytestmark = pytest.mark.once("sqlite")

OTHER = moved(HAND, 9)


def add(lab, files, *parts, **options):
    """Import these parts of a new folder, or all of it."""
    folder = lab.new_folder(files)
    return lab.run("import", paths=[str(folder / part) for part in parts or [""]], **options)


def subjects(lab):
    return list(lab.project.images.order_by("pk").values_list("subject__code", flat=True))


@pytest.mark.parametrize("whole", [True, False])
@pytest.mark.parametrize(("own", "other", "rater"), [("P01", "P02", "li"), ("zhang", "zhao", "wang")])
def test_labels_of_a_missing_photo_leave_its_namesake_alone(lab, whole, own, other, rater):
    first = {f"{own}/a.jpg": jpeg(1), f"{own}/a.json": foreign.labelme(HAND)}
    add(lab, first, "" if whole else own, rater="wang")
    result = add(lab, {f"{other}/a.json": foreign.labelme(OTHER)}, "" if whole else other, rater=rater)
    assert ("another folder" in causes(result)[0][2], list(stored(lab).values())) == (True, [rows(HAND)])


@pytest.mark.parametrize("write", [foreign.labelme, foreign.coco])
def test_a_folder_with_photos_of_its_own_does_not_borrow_one(lab, write):
    result = lab.add({"zhang/a.jpg": jpeg(1), "zhao/b.jpg": jpeg(2), "zhao/a.json": write(HAND)})
    assert counts(result) == (2, 0, 0, 1)


@pytest.mark.parametrize("path", ["D:\\data\\P02\\left\\a.jpg", "/zhao/a.jpg", "D:\\zhao\\left\\a.jpg"])
def test_a_path_to_another_folder_changes_no_subject(lab, path):
    lab.add({"P01/left/a.jpg": jpeg(1), "s.csv": "image,subject\na.jpg,A"})
    assert (counts(lab.add({"s.csv": f"image,subject\n{path},B"}))[3], subjects(lab)) == (1, ["A"])
    lab.add({"s.csv": "image,subject\nD:\\old\\P01\\left\\a.jpg,C"})
    assert subjects(lab) == ["C"]


def test_deeplabcut_frames_of_another_video(lab):
    add(lab, {"day/a.jpg": jpeg(1), "day/c.csv": foreign.deeplabcut(HAND, scorer="wang")}, "day")
    result = lab.add({"c.csv": foreign.deeplabcut(OTHER, scorer="wang").replace("/day/", "/night/")})
    assert (counts(result), list(stored(lab).values())) == ((0, 0, 0, 1), [rows(HAND)])


@pytest.mark.parametrize("labels", ["labels", "second look", "P01/labels", "wang/P01"])
def test_labels_in_a_folder_of_their_own_find_the_one_photo(lab, labels):
    assert counts(lab.add({"P01/a.jpg": jpeg(1), f"{labels}/a.json": foreign.labelme(HAND)})) == (1, 1, 0, 0)


def test_a_match_across_folders_is_pointed_out(lab):
    result = lab.add({"P01/a.jpg": jpeg(1), "second look/a.json": foreign.labelme(HAND)})
    assert [each["image"].partition("/")[2] for each in result["doubtful"]] == ["P01/a.jpg"]


def test_the_split_in_an_exported_path_contradicts_only_another_split(lab):
    add(lab, {"hands/a.jpg": jpeg(1), "hands/train/b.jpg": jpeg(2)}, "hands")
    result = lab.add({"p.csv": "image,point,x,y\nimages/val/a.jpg,LI4,1,2\n/val/b.jpg,LI4,1,2"}, model="net")
    assert (result["predictions"], [row for _file, row, _cause in causes(result)]) == (1, [3])


def test_a_folder_for_each_rater(lab):
    files = {"hands/a.jpg": jpeg(1), "王/a.json": foreign.labelme(HAND), "李/a.json": foreign.labelme(OTHER)}
    assert counts(lab.add(files, rater="folder")) == (1, 2, 0, 0)
    assert {key[2]: points for key, points in stored(lab).items()} == {"王": rows(HAND), "李": rows(OTHER)}
    assert lab.add({"李/a.json": foreign.labelme(moved(HAND, 5))}, rater="李")["revised"] == 1


def test_an_image_answers_to_the_folder_that_was_imported(lab):
    add(lab, {"P01/1.jpg": jpeg(1), "P02/1.jpg": jpeg(2)}, "P01", "P02", subjects="folder")
    send(lab.member("manager"), {"1.jpg": jpeg(3)}, folder="P03", subjects="folder")
    lab.add({"p.csv": "image,point,x,y\nP02/1.jpg,LI4,2,2\nP03/1.jpg,LI4,3,3"})
    images = lab.project.images
    assert (subjects(lab), images.order_by("pk")[0].name) == (["P01", "P02", "P03"], "1.jpg")
    found = {images.get(name=key[0]).subject.code: points[0][0] for key, points in stored(lab).items()}
    assert found == {"P02": 2, "P03": 3}
    assert "P0" not in str(lab.run("dedup")["same_bytes"])


def test_a_cvat_project_with_subsets_and_assignees(lab):
    tasks = images = ""
    for task, (user, subset, hand) in enumerate([("wang", "Train", HAND), ("li", "Test", OTHER)]):
        tasks += f"<task><id>{task}</id><assignee><username>{user}</username></assignee></task>"
        body = foreign.cvat(hand).partition("<image")[2].removesuffix("</annotations>\n")
        images += f'<image subset="{subset}" task_id="{task}"{body}'
    xml = f"<annotations><meta><project><tasks>{tasks}</tasks></project></meta>{images}</annotations>"
    result = lab.add({"images/Train/a.jpg": jpeg(1), "images/Test/a.jpg": jpeg(2), "annotations.xml": xml})
    assert result["formats"] == {"CVAT": 1}
    assert stored(lab) == {
        ("images/Train/a.jpg", "1", "wang"): rows(HAND),
        ("images/Test/a.jpg", "1", "li"): rows(OTHER),
    }
