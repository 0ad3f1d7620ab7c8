import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotate.models import Annotation, Prediction
from datasets.models import UploadedFile
from projects import storage
from projects.models.images import opaque_name
from tests.pictures import jpeg
from tests.server.imported import causes, stored
from tests.server.lab import table


def test_bad_input_is_named_and_the_rest_goes_in(lab):
    rows = [
        ("a.jpg", "hegu", 1, 2),
        ("a.jpg", "XX9", 1, 2),
        ("a.jpg", "TE3", 201, 2),
        ("gone.jpg", "LI4", 1, 2),
    ]
    files = {
        "a.jpg": jpeg(1),
        "cut.jpg": jpeg(2)[:1500],
        "notes.pdf": b"%PDF",
        "p.csv": table("image,point,x,y", rows),
    }
    result = lab.add(files | {"Thumbs.db": b"x", ".DS_Store": b"x", "README.txt": b"x"}, rater="wang")
    assert (result["images"], result["annotations"]) == (1, 1)
    expected = [("cut.jpg", None, "corrupt"), ("notes.pdf", None, "not read"), ("p.csv", 3, "XX9")]
    expected += [("p.csv", 4, "outside the image"), ("p.csv", 5, "gone.jpg")]
    for (file, row, cause), wanted in zip(causes(result), expected, strict=True):
        assert (file, row) == wanted[:2]
        assert wanted[2] in cause
    assert stored(lab) == {("a.jpg", "1", "wang"): [[1, 2, 2], [0, 0, 0], [0, 0, 0]]}


def test_importing_again_changes_nothing_and_a_correction_is_a_new_revision(lab):
    first = {"a.jpg": jpeg(1), "p.csv": "image,rater,point,x,y\na.jpg,Wang,LI4,1,2\na.jpg,Wang,TE3,3,4"}
    lab.add(first)
    assert lab.add({"p.csv": "image,rater,point,x,y\na.jpg,wang,LI4,5,6"})["revised"] == 1
    again = lab.add(first)
    assert (again["images"], again["annotations"], again["skipped"]) == (0, 0, [])
    assert stored(lab) == {("a.jpg", "1", "Wang"): [[5, 6, 2], [3, 4, 2], [0, 0, 0]]}
    assert Annotation.objects.count() == 2
    assert lab.project.targets.get().rater_count == 1


def test_two_unnamed_raters_do_not_overwrite_each_other(lab):
    lab.add({"a.jpg": jpeg(1), "p.csv": "image,point,x,y\na.jpg,LI4,1,2"})
    assert "Name this file's rater" in causes(lab.add({"p.csv": "image,point,x,y\na.jpg,LI4,9,9"}))[0][2]
    assert stored(lab)["a.jpg", "1", "unnamed"][0] == [1, 2, 2]


def test_the_first_annotations_define_the_scheme_as_written(new_lab):
    lab = new_lab(None)
    rows = [("a.jpg", "神门", 1, 2), ("b.jpg", "Tip", 1, 2), ("a.jpg", "li 4", 3, 4), ("a.jpg", "tip", 5, 6)]
    assert (
        lab.add({"a.jpg": jpeg(1), "b.jpg": jpeg(2), "p.csv": table("image,point,x,y", rows)})["skipped"]
        == []
    )
    assert lab.project.scheme.names == ("神门", "Tip", "li 4")


def test_the_same_bytes_are_one_image_that_answers_to_both_names(lab):
    assert lab.add({"a.jpg": jpeg(1), "b.jpg": jpeg(1)})["images"] == 1
    assert lab.add({"p.csv": "image,point,x,y\nB.JPG,LI4,1,2"})["annotations"] == 1
    assert storage.read(lab.project.images.get().path) == jpeg(1)
    assert lab.run("dedup")["same_bytes"] == [["a.jpg", "b.jpg"]]


def test_a_name_must_point_at_one_image(lab):
    lab.add({"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(2), "b/2.jpg": jpeg(3)})
    rows = [(name, "LI4", 1, 2) for name in ("1.jpg", "a\\1.jpg", "2.jpg", "c/2.jpg")]
    result = lab.add({"p.csv": table("image,point,x,y", rows)})
    assert [(row, cause[:12]) for _file, row, cause in causes(result)] == [
        (2, "2 images are"),
        (5, "The project "),
    ]
    assert {key[0] for key in stored(lab)} == {"a/1.jpg", "b/2.jpg"}


def test_an_image_answers_to_the_name_that_a_model_team_knows(lab):
    lab.add({"zhang/1.JPG": jpeg(1)})
    name = opaque_name(lab.project.images.get().sha256, "1.jpg")
    assert lab.add({"p.csv": f"image,point,x,y\nimages/{name},LI4,1,2"}, model="net")["predictions"] == 1


def test_a_table_means_the_image_that_came_with_it(lab):
    for seed in (1, 2):
        lab.add({"image.jpg": jpeg(seed), "p.csv": f"image,point,x,y\nimage.jpg,LI4,{seed},2"})
    found = {
        storage.read(lab.project.images.get(name=key[0]).path): points[0][0]
        for key, points in stored(lab).items()
    }
    assert found == {jpeg(1): 1, jpeg(2): 2}


def test_targets_named_in_a_table(lab):
    rows = [("a.jpg", "left", "LI4", 1, 2), ("a.jpg", "right", "LI4", 3, 4)]
    lab.add({"a.jpg": jpeg(1), "p.csv": table("image,target,point,x,y", rows)})
    assert sorted(lab.project.targets.values_list("label", "rater_count")) == [("left", 1), ("right", 1)]
    assert "left, right" in causes(lab.add({"p.csv": "image,rater,point,x,y\na.jpg,li,LI4,99,99"}))[0][2]
    assert lab.add({"p.csv": "image,rater,point,x,y\na.jpg,li,LI4,3.5,4"})["skipped"] == []
    assert stored(lab)["a.jpg", "right", "li"][0] == [3.5, 4, 2]


def test_subjects_ignore_letter_case_and_a_contradiction_is_named(lab):
    rows = [("a.jpg", "P01", "dorsal"), ("b.jpg", "p01", "palmar"), ("b.jpg", "P02", "palmar")]
    result = lab.add({"a.jpg": jpeg(1), "b.jpg": jpeg(2), "s.csv": table("image,subject,view", rows)})
    assert [row for _file, row, _cause in causes(result)] == [4]
    images = lab.project.images.order_by("name").values_list("subject__code", "attributes")
    assert list(images) == [("P01", {"view": "dorsal"}), ("P01", {"view": "palmar"})]


def test_a_zip_from_chinese_windows_keeps_its_names_and_cannot_reach_outside(lab):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, seed in (("ABCD.jpg", 1), ("../../up.jpg", 2), ("__MACOSX/._x.jpg", 3), ("d/Thumbs.db", 4)):
            archive.writestr(name, jpeg(seed))
    result = lab.add(
        {"photos.zip": buffer.getvalue().replace(b"ABCD", "合谷".encode("gb18030")), "bad.zip": b"x"}
    )
    assert sorted(lab.project.images.values_list("name", flat=True)) == ["up.jpg", "合谷.jpg"]
    assert [file for file, _row, _cause in causes(result)] == ["bad.zip"]


def test_an_upload_in_several_requests_keeps_its_paths(lab):
    manager = lab.member("manager")
    first = manager.post(
        lab.api + "uploads/", {"files": SimpleUploadedFile("1.jpg", jpeg(1)), "paths": "a/1.jpg"}
    )
    body = {
        "upload": first.json()["upload"],
        "files": SimpleUploadedFile("1.jpg", jpeg(1, quality=60)),
        "paths": "b/1.jpg",
    }
    assert manager.finish(manager.post(lab.api + "imports/", body).json())["result"]["images"] == 2
    assert manager.send("GET", "duplicates/")["groups"] == [["a/1.jpg", "b/1.jpg"]]
    assert not UploadedFile.objects.exists()


@pytest.mark.parametrize("model", ["net", ""])
def test_a_model_team_can_send_predictions_and_nothing_else(lab, model):
    lab.add_images(1)
    team = lab.member("model_team")
    rows = b"image,subject,rater,target,point,x,y,confidence\n0.jpg,S9,wang,,LI4,1,2,0.5\n0.jpg,S9,wang,7,LI4,1,2,1"
    opaque = f"\n{lab.project.images.get().sha256[:20]}.jpg".encode()
    rows = (
        rows.replace(b"\n0.jpg", opaque) + b"\n0.jpg,S9,wang,,TE3,1,2,1"
    )  # a real name must not be confirmed
    files = [SimpleUploadedFile("p.csv", rows), SimpleUploadedFile("new.jpg", jpeg(9))]
    answer = team.post(lab.api + "imports/", {"files": files, "model": model})
    if model:
        assert team.finish(answer.json())["result"]["predictions"] == 1
        assert Prediction.objects.get().confidence == {"LI4": 0.5}
    else:
        assert answer.status_code == 400
    assert (lab.project.targets.count(), lab.project.subjects.count(), Annotation.objects.count()) == (
        1,
        0,
        0,
    )
