"""Raters, point names and columns that a file leaves open, and files that are damaged."""

import io
import json

import openpyxl
import pytest

from annotate.models import Rater
from tests import foreign
from tests.foreign import HAND, moved, rows
from tests.pictures import encoded, jpeg, picture
from tests.server.imported import causes, counts, stored
from tests.server.test_import_preview import BACK, FILES, send

pytestmark = pytest.mark.once("sqlite")


def by_rater(lab):
    return {key[2]: points for key, points in stored(lab).items()}


def own_install(hand):
    (task,) = json.loads(foreign.label_studio(hand))
    task["annotations"][0]["completed_by"] = 1
    return {"a.jpg": jpeg(1), "export.json": json.dumps([task])}


def test_two_experts_who_are_both_user_1_stay_apart(lab):
    assert lab.add(own_install(HAND))["raters"] == ["user 1"]
    assert "Name this file's rater" in causes(lab.add(own_install(moved(HAND, 6))))[0][2]
    lab.add(own_install(HAND), rater="wang")
    lab.add(own_install(moved(HAND, 6)), rater="li")
    assert {rater: round(points[0][0]) for rater, points in by_rater(lab).items()} == {"wang": 20, "li": 26}
    result = lab.add(own_install(moved(HAND, 7)), rater="li")
    assert (result["annotations"], result["revised"]) == (0, 1)


@pytest.mark.parametrize("raters", [("", "wang"), ("wang", "")])
def test_the_same_points_with_and_without_a_name_are_one_annotation(lab, raters):
    for rater in raters * 2:
        assert lab.add({"a.jpg": jpeg(1), "a.json": foreign.labelme(HAND)}, rater=rater)["skipped"] == []
    assert (by_rater(lab), lab.project.targets.get().rater_count) == ({"wang": rows(HAND)}, 1)
    assert [rater.name for rater in Rater.objects.all()] == ["wang"]


@pytest.mark.parametrize(("second", "names"), [("b", ("合谷", "中渚")), ("a", ("合谷", "LI4", "中渚"))])
def test_spellings_of_one_point_are_merged_unless_a_target_uses_both(new_lab, second, names):
    lab = new_lab(None)
    text = f"image,point,x,y\na.jpg,合谷,5,5\n{second}.jpg,LI4,6,6\nb.jpg,中渚,9,9"
    assert counts(lab.add({"a.jpg": jpeg(1), "b.jpg": jpeg(2), "p.csv": text})) == (2, 2, 0, 0)
    assert lab.project.scheme.names == names


def test_a_doubled_label_is_kept_by_position_where_no_side_is_known(new_lab):
    lab = new_lab(None)
    for added in (1, 0):
        assert counts(lab.add({name: FILES[name] for name in ("a.jpg", "a.json")})) == (added, added, 0, 0)
    assert (lab.project.scheme.names[:2], list(lab.project.scheme.all_pairs)) == (
        ("feishu.a", "feishu.b"),
        [],
    )
    assert by_rater(lab)["unnamed"][:2] == [[80, 60, 2], [120, 62, 2]]


def test_two_hands_without_groups_are_told_to_get_some(lab, new_lab):
    shapes = [foreign.point(name, *xy) for hand in (HAND, moved(HAND, 100)) for name, xy in hand.items()]
    for each in (lab, new_lab(("LI4_L", "LI4_R"))):
        result = each.add({"a.jpg": jpeg(1), "a.json": foreign.labelme(shapes=shapes)})
        assert any("in a group" in cause for *_place, cause in causes(result))


def test_a_side_column_is_the_targets_and_other_columns_are_listed(lab):
    text = "图片,医生,侧别,穴位,x,y,备注,split\na.jpg,王,左,LI4,20,60,,\na.jpg,王,Right,LI4,150,60,,"
    result = lab.add({"a.jpg": jpeg(1), "p.csv": text})
    assert (result["ignored"], result["raters"], result["skipped"]) == (["备注"], ["王"], [])
    sides = dict(lab.project.targets.values_list("label", "side"))
    assert {sides[key[1]]: points[0][0] for key, points in stored(lab).items()} == {"left": 20, "right": 150}


@pytest.mark.parametrize("midline", ["", "left"])
def test_a_side_column_is_the_points_where_the_scheme_has_both(new_lab, midline):
    lab = new_lab(BACK)
    text = f"image,side,point,x,y\na.jpg,right,feishu,3,3\na.jpg,left,feishu,2,2\na.jpg,{midline},GV14,1,1"
    assert counts(lab.add({"a.jpg": jpeg(1), "p.csv": text})) == (1, 1, 0, 0)
    assert by_rater(lab)["unnamed"] == [[1, 1, 2], [2, 2, 2], [3, 3, 2]]


def workbook(stray):
    book = openpyxl.Workbook()
    book.active.append(["image", "point", "x", "y"])
    book.active[stray] = 1
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def test_damaged_files_are_skipped_with_their_cause(lab):
    future, heic = bytearray(workbook("A2")), encoded(picture(2), "HEIF")
    future[future.index(b"PK\x01\x02") + 6] = 200  # the version needed to unpack it
    files = {
        "cut.csv": "image,point,x,y,rater\na.jpg,LI4,1,2,wang\na.jpg,TE3,10,1",
        "cut.heic": heic[:-20],
        "future.xlsx": bytes(future),
        "scan.dcm": bytes(128) + b"DICM",
        "stray.xlsx": workbook("Z1048576"),
    }
    result = lab.add(files | {"a.jpg": jpeg(1)})
    assert counts(result) == (1, 1, 0, 5)
    expected = ["middle of this row", "end is missing", "corrupt", "DICOM", "Z1048576"]
    assert [part for part, skip in zip(expected, causes(result), strict=True) if part not in skip[2]] == []


def test_yolos_lists_and_caches_are_passed_over(lab):
    extras = {"classes.txt": "hand\n", "train.txt": "./images/a.jpg\n", "labels.cache": b"\x93NUMPY\0\0\0"}
    assert counts(lab.add({"a.jpg": jpeg(1)} | foreign.files("yolo", HAND) | extras)) == (1, 1, 0, 0)


def test_the_preview_leaves_out_all_unmatched_names(new_lab):
    lab = new_lab(BACK)
    manager = lab.member("manager")
    job = send(manager, FILES, preview=True)
    page = f"{lab.url}jobs/{job['id']}/preview/"
    assert 'name="ignore-unknown"' in manager.get(page).text
    manager.post(page, {"ignore-unknown": "", "new-0": "GV14"})
    assert lab.project.jobs.latest("pk").params["mapping"] == {"neck": "GV14", "x": ""}
